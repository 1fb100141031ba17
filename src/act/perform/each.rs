//! Many workers' requests in one push, where a refusal stops only the request that it is about.

use std::collections::HashMap;
use std::path::PathBuf;

use super::planning::{self, Learned};
use super::reviewing::Reviews;
use super::{Errand, Performance, Request, Target, aftermath};
use crate::act::claims::OwnClaim;
use crate::act::notes::Note;
use crate::act::review::{Verifier, WorkOptions};
use crate::act::{Draft, Ending, Landed, Options, Outcome, Plan, Session, transact};
use crate::base::error::Result;
use crate::git::Oid;
use crate::model::finding::Finding;
use crate::model::journal::Record;
use crate::model::rules::Level;

/// Whoever has the requests.
pub trait Requester {
    /// What to ask of the board as it is now. Each names its item, and may have a record for its log. A lost race makes it a new question.
    fn requests(&mut self, landed: &Landed<'_>) -> Result<Vec<(Request, Option<Record>)>>;

    /// A claim is about to be pushed. Its id is enough to know it by, if the answer never comes.
    fn propose(&mut self, claim: &OwnClaim) -> Result<()>;
}

/// Where the work under the requests' claims is done.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Workplaces {
    ThisCheckout,
    /// In work trees that the requester sees to. This one remembers nothing.
    Apart,
}

pub struct Answer {
    pub request: Request,
    pub outcome: Outcome,
    /// The one that it made.
    pub claim: Option<OwnClaim>,
}

/// A request that gets no answer was left for the next call. An error means that none is known to have landed.
pub fn perform_each(
    session: &Session,
    options: &Options,
    workplaces: Workplaces,
    requester: &mut dyn Requester,
) -> Result<Vec<Answer>> {
    let (claim_ids, refused) = (HashMap::new(), Vec::new());
    let mut batch = Batch { session, options, workplaces, claim_ids, refused, planned: Vec::new(), most: usize::MAX };
    loop {
        let outcome = transact(session, options, &mut |landed| batch.plan(landed, requester));
        match outcome.ending {
            Ending::Failed(error) | Ending::NothingToClaim(error) => return Err(error),
            Ending::Refused if !batch.planned.is_empty() => batch.drop_refused(outcome.findings),
            _ => return Ok(batch.answers(outcome)),
        }
    }
}

struct Batch<'a> {
    session: &'a Session,
    options: &'a Options,
    workplaces: Workplaces,
    /// By item and handle. They are the same in every attempt.
    claim_ids: HashMap<(String, Option<String>), String>,
    refused: Vec<Answer>,
    /// What the latest attempt pushes.
    planned: Vec<(Request, Learned)>,
    /// How many requests may share the push.
    most: usize,
}

impl Batch<'_> {
    fn plan(&mut self, landed: &Landed<'_>, requester: &mut dyn Requester) -> Result<Plan> {
        self.planned.clear();
        let mut tree = landed.tip.tree;
        let mut drafts = Vec::new();
        for (request, record) in requester.requests(landed)? {
            let is_same = |other: &Request| item_of(other) == item_of(&request) && other.action == request.action;
            if self.planned.len() == self.most || self.refused.iter().any(|answer| is_same(&answer.request)) {
                continue;
            }
            let mut progress = Learned::default();
            match self.plan_one(&request, record, landed, tree, &mut progress) {
                Ok(own) => {
                    tree = own.iter().try_fold(tree, |tree, draft| landed.tree_after(tree, draft))?;
                    drafts.extend(own);
                    if let Some(claim) = claim_of(&progress)
                        && claim.line.claim.as_ref() == Some(self.claim_id(&request))
                        && !self.options.dry_run
                    {
                        requester.propose(claim)?;
                    }
                    self.planned.push((request, progress));
                }
                Err(outcome) => self.refused.push(Answer { request, outcome: *outcome, claim: None }),
            }
        }
        Ok(Plan::Commits(drafts))
    }

    fn plan_one(
        &mut self,
        request: &Request,
        record: Option<Record>,
        landed: &Landed<'_>,
        tree: Oid,
        progress: &mut Learned,
    ) -> Result<Vec<Draft>, Box<Outcome>> {
        let claim_id = self.claim_id(request).clone();
        let work = WorkOptions { record, ..WorkOptions::default() };
        let performance = self.performance(request, claim_id, &work);
        let mut reviews = Reviews::new(&work, &performance.verifier, self.options.timeout);
        match planning::plan_on(tree, &performance, landed, progress, &mut reviews) {
            Ok(Plan::Commits(drafts) | Plan::CommitsAnd(drafts, _)) => Ok(drafts),
            Ok(Plan::AlreadySo) => Ok(Vec::new()),
            Ok(Plan::Refused(findings)) => Err(Box::new(refusal(findings))),
            Ok(Plan::NothingToClaim(error)) | Err(error) => Err(Box::new(Outcome::failed(error))),
        }
    }

    fn claim_id(&mut self, request: &Request) -> &String {
        let key = (item_of(request).to_owned(), request.handle.clone());
        self.claim_ids.entry(key).or_insert_with(|| Errand::new(request, None).claim_id)
    }

    fn performance<'r>(&'r self, request: &'r Request, claim_id: String, work: &'r WorkOptions) -> Performance<'r> {
        // Planning asks only whether there is such a work tree.
        let new_work_tree = (self.workplaces == Workplaces::Apart).then(PathBuf::new);
        let errands = vec![Errand { request, claim_id, new_work_tree }];
        Performance { session: self.session, errands, options: *self.options, work, verifier: Verifier::new(None) }
    }

    /// Takes out the first request on each item that the judge names. If it names none, the first goes alone.
    fn drop_refused(&mut self, mut findings: Vec<Finding>) {
        let is_alone = self.planned.len() == 1;
        let before = self.refused.len();
        for (request, _) in std::mem::take(&mut self.planned) {
            let is_its = |finding: &mut Finding| is_alone || finding.item.as_deref() == Some(item_of(&request));
            let own: Vec<Finding> = findings.extract_if(.., is_its).collect();
            if is_alone || own.iter().any(|finding| finding.level == Level::Error) {
                self.refused.push(Answer { request, outcome: refusal(own), claim: None });
            }
        }
        if self.refused.len() == before {
            self.most = 1;
        }
    }

    fn answers(mut self, mut whole: Outcome) -> Vec<Answer> {
        let planned = std::mem::take(&mut self.planned);
        let is_alone = planned.len() == 1;
        let mut answers = Vec::new();
        for (request, progress) in planned {
            let ending = match whole.ending {
                Ending::Landed(commit) => Ending::Landed(commit),
                Ending::WouldLand => Ending::WouldLand,
                _ => Ending::AlreadySo,
            };
            let mut outcome = Outcome { attempts: whole.attempts, tree: whole.tree, ..Outcome::of(ending) };
            outcome.findings = whole.findings.clone();
            outcome.findings.retain(|finding| is_alone || finding.item.as_deref() == Some(item_of(&request)));
            let claim = claim_of(&progress).cloned();
            // The details cost a fresh view of the repository, and only a lone worker's are shown.
            if is_alone || self.workplaces == Workplaces::ThisCheckout {
                outcome.subject = whole.subject.take();
                outcome.diff = std::mem::take(&mut whole.diff);
                let claim_id = self.claim_id(&request).clone();
                let work = WorkOptions::default();
                let performance = self.performance(&request, claim_id, &work);
                let finished = match self.workplaces {
                    Workplaces::ThisCheckout => aftermath::finish(&performance, progress, &mut outcome),
                    Workplaces::Apart => aftermath::describe(&performance, progress, &mut outcome),
                };
                outcome.warnings.extend(finished.err().map(Note::Trouble));
            }
            answers.push(Answer { request, outcome, claim });
        }
        answers.append(&mut self.refused);
        answers
    }
}

impl Answer {
    pub fn item(&self) -> &str {
        item_of(&self.request)
    }
}

fn item_of(request: &Request) -> &str {
    match &request.target {
        Target::Named(id) | Target::Salvaged(id) => id,
        _ => "",
    }
}

fn claim_of(progress: &Learned) -> Option<&OwnClaim> {
    progress.subjects.first()?.1.new_claim.as_ref()
}

fn refusal(findings: Vec<Finding>) -> Outcome {
    Outcome { findings, ..Outcome::of(Ending::Refused) }
}
