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
        let finding = |help: String| Finding::new(Rule::StaleGeneration, message, help).path(&current.path).item(id);
        if state.worker().is_some_and(|worker| self.actor.author.is(worker)) {
            return match self.scope.pending {
                None => finding(format!("you hold {id} now. If the work still fits, adopt it under that claim."))
                    .remedy(Remedy::AddTrailer(state.line(id).to_string())),
                Some(_) => finding(format!(
                    "if the new claim is yours and the work still fits, adopt it and commit again:\n    kanban-guard adopt {}",
                    shell(id)
                ))
                .remedy(Remedy::None),
            };
        }
        finding(self.salvage(line, state)).remedy(Remedy::None)
    }

    fn salvage(&self, line: &ClaimLine, current: &State) -> String {
        let slug = line.item.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let heir = current.worker().map_or_else(|| "whoever claims it next".to_owned(), clip);
        let intro = format!(
            "stop working on {}. Keep the work for {heir}, who can adopt it with `git merge --squash`:",
            clip(&line.item)
        );
        let commands = match self.scope.pending {
            Some(_) => vec![
                format!("git switch -c salvage/{slug}-{}", short(self.commit.tree)),
                format!("git commit --all -m {}", shell(&format!("Unfinished work on {slug}"))),
                "git push origin HEAD".to_owned(),
            ],
            None => vec![format!("git push origin HEAD:refs/heads/salvage/{slug}-{}", short(self.commit.id))],
        };
        let restart = match &self.scope.branch {
            Some(branch) => format!("git switch -C {} {}", shell(branch), shell(&format!("origin/{branch}"))),
            None => "git switch --detach origin/HEAD".to_owned(),
        };
        format!(
            "{intro}\n    {}\nThen start afresh:\n    git fetch origin\n    {restart}\n    kanban-guard adopt --none",
            commands.join("\n    ")
        )
    }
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
