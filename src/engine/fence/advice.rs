//! What to tell someone whose work has gone stale.

use super::Sighting;
use crate::boards::State;
use crate::engine::commit::Context;
use crate::error::Result;
use crate::finding::{Finding, Remedy};
use crate::git::short;
use crate::message::ClaimLine;
use crate::rules::Rule;
use crate::words::{chained, clip, shell};

impl Context<'_> {
    pub(super) fn stale_work(&self, line: &ClaimLine, current: &Sighting) -> Result<Finding> {
        let (id, state) = (&current.id, &current.state);
        let has_lost_race = line.generation > state.generation;
        let (rule, own) = match &line.claim {
            _ if has_lost_race => (Rule::ClaimRace, format!("a claim on {id} that lost the race;")),
            Some(claim) if line.generation == state.generation => {
                (Rule::StaleGeneration, format!("claim {} of {id}, but", clip(claim)))
            }
            _ => (Rule::StaleGeneration, format!("generation {} of {id}, but", line.generation)),
        };
        let message = format!("this work was done under {own} {}", state.whereabouts());
        let finding =
            |help: String| Finding::new(rule, message, help).path(&current.path).item(id).remedy(Remedy::None);
        // Agents that share a git identity are told apart by what their work trees remember.
        let is_remembered = self.scope.remembered.as_ref() == Some(&state.line(id));
        let holder = state.claim.as_ref().filter(|_| state.in_progress || self.scope.pending.is_none());
        let holds_it_now = holder.is_some_and(|claim| is_remembered || self.actor.author.is(&claim.holder));
        Ok(match self.scope.pending {
            _ if has_lost_race || !holds_it_now => self.salvage(finding(hand_over(line, state)), line)?,
            None => finding(format!("you hold {id} now. If the work still fits, adopt it under that claim."))
                .remedy(Remedy::AddTrailer(state.line(id).to_string())),
            Some(_) => finding("if the new claim is yours and the work still fits, adopt it and commit again:".into())
                .run(&[format!("kanban-guard adopt {}", shell(id))]),
        })
    }

    /// The branch in hand is reset only once the server has all its commits.
    fn salvage(&self, finding: Finding, line: &ClaimLine) -> Result<Finding> {
        let (scope, slug) = (self.scope, line.item.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
        let mut commands = match scope.pending {
            Some(_) => {
                let branch = format!("salvage/{slug}-{}", short(self.commit.tree));
                let commit = format!("git commit --all -m {}", shell(&format!("Unfinished work on {slug}")));
                vec![format!("git switch -c {branch}"), commit, scope.push_command(&branch), "git checkout -".into()]
            }
            None => {
                let head = short(self.plan.head);
                let push = scope.push_command(&format!("{head}:refs/heads/salvage/{slug}-{head}"));
                vec![push, format!("git merge-base --is-ancestor HEAD {head}")]
            }
        };
        let other = scope.landed.map(|landed| self.reader.only_claim_of(&self.actor.author, landed.tree));
        let next = other.transpose()?.flatten().map_or_else(|| "--none".into(), |other| shell(&other.item));
        let reset = format!("git reset --keep {}", scope.upstream());
        commands.extend([scope.fetch_command(), reset, format!("kanban-guard adopt {next}")]);
        Ok(finding.run(&chained(commands)))
    }
}

fn hand_over(line: &ClaimLine, current: &State) -> String {
    let (id, heir) = (clip(&line.item), current.worker().map_or_else(|| "whoever claims it next".to_owned(), clip));
    format!(
        "stop working on {id}.\nKeep the work for {heir}, who can adopt it with `git merge --squash`, and start afresh:"
    )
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
