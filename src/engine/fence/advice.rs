//! What to tell someone whose work has gone stale.

use super::Sighting;
use crate::boards::State;
use crate::engine::commit::Context;
use crate::finding::{Finding, Remedy};
use crate::git::short;
use crate::message::ClaimLine;
use crate::rules::Rule;
use crate::words::{clip, shell};

impl Context<'_> {
    pub(super) fn stale_work(&self, line: &ClaimLine, current: &Sighting) -> Finding {
        let (id, state) = (&current.id, &current.state);
        let own = match &line.claim {
            Some(claim) if line.generation == state.generation => format!("claim {}", clip(claim)),
            _ => format!("generation {}", line.generation),
        };
        let message = format!("this work was done under {own} of {id}, but {}", state.whereabouts());
        let finding = |help: String| {
            Finding::new(Rule::StaleGeneration, message, help).path(&current.path).item(id).remedy(Remedy::None)
        };
        let holds_it_now = state.worker().is_some_and(|worker| self.actor.author.is(worker));
        match self.scope.pending {
            _ if !holds_it_now => self.salvage(finding(hand_over(line, state)), line),
            None => finding(format!("you hold {id} now. If the work still fits, adopt it under that claim."))
                .remedy(Remedy::AddTrailer(state.line(id).to_string())),
            Some(_) => finding("if the new claim is yours and the work still fits, adopt it and commit again:".into())
                .run(&[format!("kanban-guard adopt {}", shell(id))]),
        }
    }

    /// Only the branch in hand is reset, and only once the server has all its commits.
    fn salvage(&self, finding: Finding, line: &ClaimLine) -> Finding {
        let slug = line.item.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let keeping = match self.scope.pending {
            Some(_) => vec![
                format!("git switch -c salvage/{slug}-{}", short(self.commit.tree)),
                format!("git commit --all -m {}", shell(&format!("Unfinished work on {slug}"))),
                self.scope.push_command("HEAD"),
                "git checkout -".to_owned(),
            ],
            None => vec![self.scope.push_command(&format!("HEAD:refs/heads/salvage/{slug}-{}", short(self.commit.id)))],
        };
        let reset = format!("git reset --keep {}", self.scope.upstream());
        finding.run(&keeping).advise("Then start afresh:").run(&[
            &self.scope.fetch_command(),
            &reset,
            "kanban-guard adopt --none",
        ])
    }
}

fn hand_over(line: &ClaimLine, current: &State) -> String {
    let (id, heir) = (clip(&line.item), current.worker().map_or_else(|| "whoever claims it next".to_owned(), clip));
    format!("stop working on {id}. Keep the work for {heir}, who can adopt it with `git merge --squash`:")
}

impl State {
    /// "agent-b holds it at generation 2", or what has become of it since.
    pub fn whereabouts(&self) -> String {
        let claim =
            self.claim_id.as_deref().filter(|id| Some(*id) != self.worker()).map(|id| format!(", claim {}", clip(id)));
        let generation = format!("generation {}{}", self.generation, claim.unwrap_or_default());
        match self.worker() {
            Some(holder) => format!("{} holds it now ({generation})", clip(holder)),
            None => format!("it is now {} ({generation})", clip(&self.status)),
        }
    }
}
