//! What planning adds to an action: advice on a new item that is refused, and a look at the sprint's capacity.

use std::collections::BTreeSet;

use crate::act::notes::{Note, PlanningNote};
use crate::act::review::WorkOptions;
use crate::act::{Landed, Options, Outcome, Request, Session, perform_with};
use crate::base::error::Result;
use crate::base::words::{count, shell};
use crate::boards::Sprint;
use crate::git::{Oid, join};
use crate::model::action::Action;
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::rules::{Level, Rule};
use crate::query::board::OpenBoard;
use crate::query::cards::Cards;
use crate::query::sprint::SprintLoad;
use crate::snapshot::boards_meant;

/// Performs `request`, and says how the sprints stand that it bears on.
pub fn plan(session: &Session, request: &Request, options: &Options) -> Outcome {
    plan_with(session, request, &WorkOptions::default(), options)
}

pub fn plan_with(session: &Session, request: &Request, work: &WorkOptions, options: &Options) -> Outcome {
    let mut outcome = perform_with(session, std::slice::from_ref(request), work, options);
    if matches!(request.action, Action::New(_)) && !outcome.is_ok() {
        // The item never came to be, so the help must not send the user to change it.
        for finding in outcome.findings.iter_mut().filter(|finding| finding.rule == Rule::NotReady) {
            finding.help +=
                "\n`kanban-guard new` takes `--points` and `--criterion`. Only `--status ready` needs them.";
        }
    }
    let names: BTreeSet<String> = match &request.action {
        Action::Sprint { name, .. } => [name.clone()].into(),
        _ => outcome.items.iter().filter_map(|item| item.card.sprint.clone()).collect(),
    };
    if let Some(tree) = outcome.tree
        && outcome.is_ok()
        && !names.is_empty()
    {
        // What has landed has landed, so this is no failure.
        let looked = session
            .with_guard(|guard| Landed::with(guard, |landed| look_at(landed, tree, request, &names, &mut outcome)));
        outcome.warnings.extend(looked.err().map(Note::Trouble));
    }
    outcome
}

fn look_at(
    landed: &Landed<'_>,
    tree: Oid,
    request: &Request,
    names: &BTreeSet<String>,
    outcome: &mut Outcome,
) -> Result<()> {
    for board in boards_meant(landed.reader, tree, request.board.as_deref())? {
        let Some(OpenBoard { cards, .. }) = OpenBoard::read(landed.guard.repo, board, landed.audit)? else {
            continue;
        };
        for sprint in names.iter().filter_map(|name| named(&cards, name)) {
            let (load, name) = (SprintLoad::of(sprint, &cards), &sprint.name);
            if !sprint.is_open {
                if is_sprint_command(request) {
                    outcome.notes.push(Note::Planning(PlanningNote::Velocity(load.done_points)));
                }
                continue;
            }
            let loads = [
                (load.points, "point", sprint.capacity_points),
                (load.actions, "stakeholder action", sprint.capacity_actions),
            ];
            let amount = |number: i64, noun: &str| count(usize::try_from(number).unwrap_or(0), noun);
            if is_sprint_command(request) {
                let holds =
                    PlanningNote::SprintHolds { name: name.clone(), points: load.points, actions: load.actions };
                outcome.notes.push(Note::Planning(holds));
            }
            for (number, noun, capacity) in loads {
                let Some(capacity) = capacity.filter(|capacity| number > *capacity) else { continue };
                let message = format!("sprint {name} holds {}, over its capacity of {capacity}", amount(number, noun));
                let help = format!("`kanban-guard sprint drop {} ID` takes a story out.", shell(name));
                let path = join(board.format().root(), &format!("sprints/{name}.md"));
                let finding = Finding::new(Rule::SprintRecord, message, help).path(&path).remedy(Remedy::None);
                outcome.findings.push(Finding { level: Level::Warning, ..finding });
            }
        }
    }
    Ok(())
}

fn is_sprint_command(request: &Request) -> bool {
    matches!(request.action, Action::Sprint { .. })
}

pub fn named<'a>(cards: &'a Cards, name: &str) -> Option<&'a Sprint> {
    cards.sprints.iter().find(|sprint| sprint.name.to_lowercase() == name.to_lowercase())
}
