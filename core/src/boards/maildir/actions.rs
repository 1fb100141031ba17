//! The board commands as the script's verbs: a move of the file, and a line for its log.

use super::config::{Backend, Config};
use super::pipeline::{DOING, DONE, FAILED, Phase, TODO};
use super::task::{self, DEPENDENCIES, LOG, Task};
use crate::base::error::{Error, Result};
use crate::base::words::{choose, clip};
use crate::boards::{Acting, drafting};
use crate::document::Unreadable;
use crate::document::edit::{Editor, Yaml, escape};
use crate::document::time::show;
use crate::model::action::{Action, FileEdit, Proof, Proposal};
use crate::model::finding::Finding;
use crate::model::identity::same_handle;
use crate::model::planning::NewItem;
use crate::model::rules::Rule;

/// No stage, but the script's word for ending a task undone. It goes to `done`.
const CANCELLED: &str = "cancelled";
const DIVIDER: &str = "---";

pub fn act(config: &Config, acting: &Acting<'_>) -> Result<Proposal> {
    if config.backend != Backend::Git {
        return Err(Error::usage("the board commands need the `maildir-git` backend, which keeps every task in git")
            .hint("use the backlog script on this board."));
    }
    let verbs = |proof: &Proof| Verbs::on(config, acting, proof);
    let first_in_flight = config.pipeline.after(TODO).unwrap_or(DOING);
    match acting.action {
        Action::Claim => verbs(&Proof::default())?.advance("Claim", first_in_flight, true),
        Action::Reclaim => {
            let verbs = verbs(&Proof::default())?;
            verbs.propose("Reclaim", verbs.task.stage(), &[verbs.entry(&format!("rescued{}", verbs.claimer()), None)])
        }
        Action::Release => match verbs(&Proof::default())? {
            verbs if config.pipeline.phase(verbs.task.stage()) == Phase::InFlight => verbs.move_to("Release", TODO),
            _ => Ok(Proposal::AlreadySo),
        },
        Action::Note(proof) => verbs(proof)?.progress(),
        Action::Move { superseded_by: Some(_), .. } => Err(drafting::no_successors()),
        Action::Move { to, proof, .. } => {
            let mut stages = config.pipeline.stages().chain([CANCELLED]);
            verbs(proof)?.move_to("Move", stages.find(|stage| stage.eq_ignore_ascii_case(to)).unwrap_or(to))
        }
        Action::Accept => verbs(&Proof::default())?.move_to("Accept", DONE),
        Action::Reject { .. } => verbs(&Proof::default())?.retry("Send back"),
        Action::New(new) => create(config, acting, new),
        Action::Heartbeat => Err(acting.unsupported().hint("only advancing a task restarts its timeout.")),
        _ => Err(acting.unsupported()),
    }
}

struct Verbs<'a> {
    config: &'a Config,
    acting: &'a Acting<'a>,
    task: Task<'a>,
    handle: &'a str,
    note: Option<String>,
}

impl<'a> Verbs<'a> {
    fn on(config: &'a Config, acting: &'a Acting<'a>, proof: &Proof) -> Result<Self> {
        if proof.ticks.is_some() {
            return Err(Error::usage("a maildir task's text is frozen by its claim, so nothing in it is ticked")
                .hint("say what is done with `-m` or `--evidence`."));
        }
        let note = acting.recorded(drafting::note_text(acting, proof).map(|text| escape::line(&text)));
        Ok(Self { config, acting, task: Task(acting.subject()?), handle: drafting::one_word_handle(acting)?, note })
    }

    fn progress(&self) -> Result<Proposal> {
        match self.note {
            Some(_) => self.propose("Note on", self.task.stage(), &[self.entry("progress", None)]),
            None => Ok(Proposal::AlreadySo),
        }
    }

    fn move_to(&self, verb: &str, to: &str) -> Result<Proposal> {
        let (pipeline, from) = (&self.config.pipeline, self.task.stage());
        let reasoned = |kind: &str, deed: &str| self.entry(kind, Some(deed));
        // A reviewer may pass or fail what it reviews.
        let is_for_holder = to != from && (to == TODO || !pipeline.is_review(from));
        if is_for_holder && let Some(refusal) = self.others_claim() {
            return Ok(Proposal::Refused(Box::new(refusal)));
        }
        match (pipeline.phase(from), to) {
            _ if from == to => self.progress(),
            (_, FAILED) => self.propose(verb, FAILED, &[reasoned("failed", "given up")]),
            (_, CANCELLED) => self.propose(verb, DONE, &[reasoned(CANCELLED, CANCELLED)]),
            (Phase::Failed, TODO) => self.propose(verb, TODO, &[reasoned("retried", "retried")]),
            // The script has no way back but through `failed`.
            (Phase::InFlight, TODO) => self.retry(verb),
            _ if pipeline.drifts(from, to) => {
                self.propose(verb, to, self.note.as_ref().map(|_| self.entry("progress", None)).as_slice())
            }
            (phase, _) => self.advance(verb, to, phase == Phase::Open),
        }
    }

    fn retry(&self, verb: &str) -> Result<Proposal> {
        // A record counts each time that it is written.
        let note = if self.acting.records.is_empty() { self.note.clone() } else { None };
        let retried = Self { note, ..*self }.entry("retried", Some("released"));
        self.propose(verb, TODO, &[self.entry("failed", Some("released")), retried])
    }

    /// The format lets anyone move a task, but a command does not, because that takes it from under its holder's hands.
    fn others_claim(&self) -> Option<Finding> {
        let claim = self.task.state(self.config).claim.filter(|claim| claim.expires > Some(self.acting.now))?;
        (!same_handle(&claim.holder, self.handle) && !self.acting.author.is_maintainer).then(|| {
            let message = format!("{} moves {}, which {} holds", self.handle, self.task.id, clip(&claim.holder));
            let help = "leave it to its holder. Once it has timed out, `kanban-guard reclaim` takes it over.";
            self.task.finding(Rule::ClaimHeld, message, help)
        })
    }

    fn advance(&self, verb: &str, to: &str, is_claim: bool) -> Result<Proposal> {
        if self.config.pipeline.phase(to) == Phase::Unknown {
            let finding = super::content::unknown_stage(&self.config.pipeline, self.task, to);
            return Ok(Proposal::Refused(Box::new(finding)));
        }
        let claimer = if is_claim { self.claimer() } else { String::new() };
        self.propose(verb, to, &[self.entry(&format!("advanced to={to}{claimer}"), None)])
    }

    fn claimer(&self) -> String {
        let branch = drafting::one_word(self.acting.branch.unwrap_or("HEAD"));
        format!(" claimer={} branch={branch}", self.handle)
    }

    /// `deed` makes the reason, for a kind that needs one, unless the user gave any.
    fn entry(&self, words: &str, deed: Option<&str>) -> String {
        let usual = || deed.map(|deed| format!("{deed} by {}", escape::literal(self.handle)));
        let note = self.note.clone().or_else(usual).map(|note| format!(" | {note}"));
        format!("- {} {words}{}", show(self.acting.now), note.unwrap_or_default())
    }

    fn propose(&self, verb: &str, stage: &str, entries: &[String]) -> Result<Proposal> {
        let (task, path) = (self.task, format!("{stage}/{}.md", self.task.id));
        let mut editor = Editor::open(&self.acting.file(&task.path)?).map_err(|why| why.in_file(&task.path))?;
        let has_divider = editor.body().trim_end().lines().next_back() == Some(DIVIDER);
        if task.log(LOG).is_empty() && !entries.is_empty() && !has_divider {
            editor.append_to_body(DIVIDER);
        }
        entries.iter().for_each(|entry| editor.append_to_body(entry));
        let left = (path != task.path).then(|| FileEdit::delete(&task.path));
        let to = if verb == "Move" { format!(" to {}", clip(stage)) } else { String::new() };
        let edits = left.into_iter().chain([FileEdit::write(path, editor.bytes())]).collect();
        Ok(Proposal::edits(format!("{verb} {}{to}", task.id), edits))
    }
}

/// The file is named `SLUG-CATEGORY.md`, and the category is the type.
fn create(config: &Config, acting: &Acting<'_>, new: &NewItem) -> Result<Proposal> {
    drafting::require_only(new, &["--type", "--status", "--priority", "--depends-on"])?;
    let (title, former) = (drafting::title(new)?, (acting.former_paths)()?);
    let stage = new.status.as_deref().unwrap_or(TODO);
    let open = config.pipeline.stages().filter(|stage| config.pipeline.phase(stage) == Phase::Open);
    let stage = open
        .clone()
        .find(|open| open.eq_ignore_ascii_case(stage))
        .ok_or_else(|| Error::usage(format!("a task cannot start in `{}`", clip(stage))).hint(choose(stage, open)))?;
    let (words, category) = (drafting::slug(&title), drafting::slug(new.kind.as_deref().unwrap_or("plan")));
    let (mut slug, mut number) = (format!("{words}-{category}").to_lowercase(), 1);
    let was_used = |slug: &str| former.iter().any(|path| *path == format!("{}/{slug}.md", task::stage_of(path)));
    while was_used(&slug) || !acting.board.find(&slug)?.is_empty() {
        number += 1;
        slug = format!("{words}-{number}-{category}").to_lowercase();
    }
    let path = format!("{stage}/{slug}.md");
    let write = || {
        let mut editor = Editor::open(b"")?;
        if let Some(priority) = &new.priority {
            editor.set("priority", priority.parse::<i64>().map_or_else(|_| priority.into(), Yaml::from))?;
        }
        if !new.depends_on.is_empty() {
            editor.set(
                DEPENDENCIES,
                Yaml::map(new.depends_on.iter().map(|slug| (slug.as_str(), "comes first".into()))),
            )?;
        }
        let blocks = [format!("# {}", escape::line(&title))].into_iter().chain(drafting::body_blocks(new));
        blocks.chain([DIVIDER.to_owned()]).for_each(|block| editor.append_to_body(&block));
        Ok(editor.bytes())
    };
    let text = write().map_err(|why: Unreadable| why.in_file(&path))?;
    Ok(Proposal::Edits {
        edits: vec![FileEdit::write(path, text)],
        subject: format!("Add {slug}"),
        created: Some(slug),
    })
}
