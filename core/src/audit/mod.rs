//! The audit: a branch's history replayed as pushes, to find what a server hook would have refused. A clone keeps how
//! far it has checked, and the faults that it has seen.
//!
//! Each push is judged under the settings and configuration before it, except that a file which an unsettled fault
//! changed counts as it was before that fault. So a commit cannot switch off its own audit.

mod range;
mod replay;
mod rewind;
mod spine;
mod trail;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::range::check_audited;
use self::replay::replay;
use self::rewind::{Rewind, rewind_from};
pub use self::trail::rule_files;
use self::trail::{Trail, obeying};
use crate::base::error::{ErrorKind, Result};
use crate::base::files;
use crate::git::{Ancestor, Ancestors, Graph, Oid, Repo};
use crate::judge::{Guard, Verdict, scope_under};
use crate::model::fault::{Fault, names};
use crate::model::finding::Finding;
use crate::model::rules::Rule;
use crate::snapshot::{BoardBranch, Reader, StandIns};

/// In the git directory that all work trees share. Without it, the audit starts again from the first commit.
const FILE: &str = "kanban-guard-audit";

#[derive(Clone, Serialize, Deserialize)]
struct AuditLedger {
    remote: Option<String>,
    branch: String,
    /// If false, no commit up to the trail's end has `audit: true`, and none has been judged.
    is_judged: bool,
    trail: Trail,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// From the last tip that this clone has checked, and only where the settings ask for it.
    WhatIsNew,
    /// The same where the settings ask for it, and otherwise everything.
    WhatIsUnknown,
    /// From the first commit, whatever the settings say.
    Everything,
}

#[derive(Debug, Default)]
pub struct Audit {
    /// The unsettled ones.
    pub faults: Vec<Fault>,
    /// What is refused on arrival, but puts nothing in doubt. It is complete only with [`Reach::Everything`].
    warnings: Vec<Finding>,
    stand_ins: StandIns,
    settled: Vec<String>,
    boards: Vec<String>,
    commits: usize,
}

impl Audit {
    /// Audits `branch` as it was last fetched. `former` is where it stood before that fetch.
    pub fn of(guard: &Guard<'_>, branch: &BoardBranch, former: Option<Oid>, reach: Reach) -> Result<Self> {
        let guard = &guard.obeying(StandIns::default());
        if reach == Reach::WhatIsUnknown {
            let audit = Self::of(guard, branch, former, Reach::WhatIsNew)?;
            let tree = guard.tip(branch.fetched_tip(guard.repo)?)?.tree;
            let is_on = scope_under(&audit.applied_to(guard), tree, &[])?.settings.audit;
            return if is_on { Ok(audit) } else { Self::of(guard, branch, former, Reach::Everything) };
        }
        let repo = guard.repo;
        let tip = guard.tip(branch.fetched_tip(repo)?)?;
        let stored = AuditLedger::load(repo, branch);
        let mut ledger = advance(guard, branch, stored.as_ref(), tip.commit, reach)?;

        let mut formers = branch.place(repo).overwritten_tips(&branch.name);
        formers.extend(former.into_iter().chain(stored.as_ref().map(|stored| stored.trail.checked)));
        let mut graph = Graph::new(&repo.objects);
        // Newest first: once a lost tip is a fault, the older tips that it contains are no further rewinds.
        for lost in formers.into_iter().rev() {
            let trail = &ledger.trail;
            if lost == tip.commit || !repo.objects.contains(lost) || trail.settled.iter().any(|id| names(id, lost)) {
                continue;
            }
            let known: Vec<Oid> = trail.faults.iter().filter(|fault| fault.is_rewind).map(Fault::id).collect();
            if graph.reaches(&[tip.commit], lost)? || !known.is_empty() && graph.reaches(&known, lost)? {
                continue;
            }
            let old = advance(guard, branch, stored.as_ref(), lost, Reach::WhatIsNew)?;
            let is_on = old.is_judged && obeying(guard, &old.trail.faults, guard.tip(lost)?.tree)?.1.audit;
            let is_wanted = is_on || reach == Reach::Everything;
            let rewind =
                if is_wanted { rewind_from(guard, &branch.name, &old.trail, tip.commit)? } else { Rewind::Allowed };
            match rewind {
                Rewind::Refused(fault) => {
                    if !ledger.is_judged {
                        ledger = advance(guard, branch, Some(&ledger), tip.commit, Reach::Everything)?;
                    }
                    ledger.trail.faults.insert(0, fault);
                }
                Rewind::Tolerated(fault) => {
                    ledger.trail.settled.push(lost.to_string());
                    let known: Vec<Oid> = ledger.trail.rewrites.iter().map(Fault::id).collect();
                    if known.is_empty() || !graph.reaches(&known, lost).unwrap_or(false) {
                        ledger.trail.rewrites.push(fault);
                    }
                }
                Rewind::Allowed => ledger.trail.settled.push(lost.to_string()),
            }
        }
        let Trail { faults, settled, .. } = &mut ledger.trail;
        let mut is_mended = |lost: Oid| {
            !repo.objects.contains(lost)
                || settled.iter().any(|id| names(id, lost))
                || graph.reaches(&[tip.commit], lost).unwrap_or(false)
        };
        faults.retain(|fault| !fault.is_rewind || !is_mended(fault.good));
        // The warning goes with the old tip, once git has pruned it.
        ledger.trail.rewrites.retain(|rewrite| repo.objects.contains(rewrite.good));
        ledger.save(repo, stored.as_ref());

        let Trail { faults, settled, rewrites, mut warnings, commits, .. } = ledger.trail;
        if reach == Reach::Everything || !faults.is_empty() {
            let (judge, settings) = obeying(guard, &faults, tip.tree)?;
            if reach == Reach::Everything || settings.audit {
                let boards = scope_under(&judge, tip.tree, &[])?.labels;
                warnings.extend(rewrites.iter().flat_map(Fault::warnings));
                return Ok(Self { faults, warnings, stand_ins: judge.stand_ins, settled, boards, commits });
            }
        }
        Ok(Self { settled, ..Self::default() })
    }

    /// The judge that passes over the changes to the rules which the unsettled faults made. So do its readers.
    pub fn applied_to<'a>(&self, guard: &Guard<'a>) -> Guard<'a> {
        guard.obeying(self.stand_ins.clone())
    }

    /// For a command that only reports on a clone, and has plenty to say without an audit. It starts no ledger for a
    /// board that does not ask for one.
    pub fn as_fetched(guard: &Guard<'_>, branch: Option<&BoardBranch>) -> Self {
        let reader = guard.reader(&[]);
        let asks = |tip: Oid| guard.tip(tip).and_then(|tip| is_on(guard, &reader, tip.tree)).unwrap_or(false);
        let is_wanted = |branch: &&BoardBranch| AuditLedger::path(guard.repo).exists() || branch.tip.is_some_and(asks);
        let branch = branch.filter(|_| guard.repo.work_dir().is_some()).filter(is_wanted);
        branch.and_then(|branch| Self::of(guard, branch, None, Reach::WhatIsNew).ok()).unwrap_or_default()
    }

    pub fn has_settled(&self, commit: Oid) -> bool {
        self.settled.iter().any(|id| names(id, commit))
    }

    /// The first fault that leaves the item `id` in doubt.
    pub fn doubting(&self, id: &str) -> Option<&Fault> {
        self.faults.iter().find(|fault| fault.items.iter().any(|item| item.eq_ignore_ascii_case(id)))
    }

    pub fn items_in_doubt(&self) -> impl Iterator<Item = &str> {
        self.faults.iter().flat_map(|fault| &fault.items).map(String::as_str)
    }

    pub fn verdict(self) -> Verdict {
        let findings = self.faults.iter().flat_map(Fault::findings).chain(self.warnings).collect();
        Verdict { findings, boards: self.boards, commits: Some(self.commits), items: None }
    }
}

/// The ledger at `tip`, from the one that was `stored`.
fn advance(
    guard: &Guard<'_>,
    branch: &BoardBranch,
    stored: Option<&AuditLedger>,
    tip: Oid,
    reach: Reach,
) -> Result<AuditLedger> {
    let mut graph = Graph::new(&guard.repo.objects);
    let goes_on = match stored.filter(|_| reach == Reach::WhatIsNew) {
        Some(stored) if stored.trail.checked == tip => return Ok(stored.clone()),
        Some(stored) => graph.reaches(&[tip], stored.trail.checked)?,
        None => false,
    };
    let judged = stored.filter(|stored| stored.is_judged).map(|stored| &stored.trail);
    let checked = stored.filter(|_| goes_on).map(|stored| stored.trail.checked);
    let is_judged = reach == Reach::Everything || judged.is_some() || was_ever_on(guard, &mut graph, tip, checked)?;
    let trail = if is_judged {
        replay(guard, &branch.name, tip, judged, goes_on)?
    } else {
        Trail::after(stored.map(|stored| &stored.trail), tip)
    };
    Ok(AuditLedger { remote: branch.remote.clone(), branch: branch.name.clone(), is_judged, trail })
}

fn is_on(guard: &Guard<'_>, reader: &Reader<'_>, tree: Oid) -> Result<bool> {
    let is_imposed = guard.overlay.as_ref().is_some_and(|overlay| overlay.audit);
    Ok(is_imposed || reader.settings(tree)?.as_ref().as_ref().is_ok_and(|settings| settings.audit))
}

/// Whether any commit after `checked` has `audit: true`. The tip alone cannot tell: it may have switched that off.
fn was_ever_on(guard: &Guard<'_>, graph: &mut Graph<'_>, tip: Oid, checked: Option<Oid>) -> Result<bool> {
    let objects = &guard.repo.objects;
    let reader = Reader::new(objects, &[], None);
    if is_on(guard, &reader, graph.tree(tip)?)? {
        return Ok(true);
    }
    let new = match checked.map(|checked| graph.exclusive(&[tip], &[checked])) {
        Some(Err(error)) if error.kind == ErrorKind::Shallow => None,
        new => new.transpose()?,
    };
    // A shallow or partial clone is asked only about what it has.
    let mut walk = Ancestors::of(objects, tip)?;
    while let Some(Ancestor { commit, parents }) = walk.advance()? {
        if (!objects.is_partial() || objects.contains(commit.tree)) && is_on(guard, &reader, commit.tree)? {
            return Ok(true);
        }
        walk.follow(parents.into_iter().filter(|parent| new.as_ref().is_none_or(|new| new.contains(&parent.id))));
    }
    Ok(false)
}

impl AuditLedger {
    /// One that is damaged, is for another branch or names a commit that is gone counts as none.
    fn load(repo: &Repo, branch: &BoardBranch) -> Option<Self> {
        let ledger: Self = serde_json::from_slice(&std::fs::read(Self::path(repo)).ok()?).ok()?;
        let is_own = (&ledger.remote, &ledger.branch) == (&branch.remote, &branch.name);
        let mut commits = ledger.trail.faults.iter().map(|fault| fault.obeyed).chain([ledger.trail.checked]);
        (is_own && commits.all(|commit| repo.objects.contains(commit))).then_some(ledger.clone())
    }

    /// A clone that cannot write only has more to check next time.
    fn save(&self, repo: &Repo, stored: Option<&Self>) {
        // A time that is ahead of this clock may be this clock's fault, so that commit is judged again next time.
        let is_early = |fault: &Fault| fault.breaches.iter().all(|breach| breach.rule == Rule::FutureTimestamp);
        let Ok(text) = serde_json::to_string(self) else { return };
        if self.trail.faults.iter().any(is_early)
            || stored.and_then(|it| serde_json::to_string(it).ok()) == Some(text.clone())
        {
            return;
        }
        drop(files::replace(&Self::path(repo), text.as_bytes()));
    }

    fn path(repo: &Repo) -> PathBuf {
        repo.common_dir().join(FILE)
    }
}
