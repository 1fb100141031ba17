//! `status.md`: the open sprint, and what waits for someone.

use super::{Sheet, address, cell};
use crate::boards::{Sprint, Stage};
use crate::document::Time;
use crate::document::edit::escape::literal;
use crate::query::cards::{Cards, Filter, Listed};
use crate::query::sprint::SprintLoad;

pub fn write(sheet: &mut Sheet, cards: &Cards, now: Time) {
    sheet.block("# Status");
    sheet.block("As of the last change that a command made. [board.md](board.md) lists the stories.");
    let stories = cards.best_first(&Filter::default());
    let those = |wanted: &dyn Fn(&Listed) -> bool| -> Vec<&Listed> {
        stories.iter().copied().filter(|story| wanted(story)).collect()
    };
    let holder = |story: &Listed| cell(story.summary.holder.as_ref());

    let open: Vec<&Sprint> = cards.sprints.iter().filter(|sprint| sprint.is_open).collect();
    if open.is_empty() {
        sheet.block("## Sprint");
        sheet.block("None is open.");
    }
    for open in open {
        sprint(sheet, cards, open, &those(&|story| story.summary.card.sprint.as_ref() == Some(&open.name)));
    }

    sheet.block("## Blockers");
    let blocked = those(&|story| story.summary.card.stage.is_open() && story.summary.card.blocker.is_some());
    sheet.table(&blocked, ["Waits for", "Since", "Action needed"], |story| {
        let blocker = story.summary.card.blocker.clone().unwrap_or_default();
        [blocker.owner, blocker.since, blocker.action_needed].map(Option::unwrap_or_default)
    });

    sheet.block("## Stale claims");
    sheet.table(&those(&|story| story.summary.has_expired(now)), ["Holder", "Lease ran out"], |story| {
        [holder(story), cell(story.summary.lease_until.map(|end| end.format("%F %R UTC")).as_ref())]
    });

    sheet.block("## Waiting for acceptance");
    sheet.table(&those(&|story| story.summary.card.stage == Stage::InReview), ["Holder", "Waits for"], |story| {
        [holder(story), story.summary.card.acceptance_owner.clone().unwrap_or_else(|| "any reviewer".into())]
    });

    let unmerged = those(&|story| story.is_unmerged);
    if !unmerged.is_empty() {
        sheet.block("## Done, not merged");
        sheet.table(&unmerged, ["Stories that wait for it"], |story| [story.waiting_on_it.to_string()]);
    }
    let failed = those(&|story| story.summary.failures() > 0);
    if !failed.is_empty() {
        sheet.block("## Failed before");
        sheet.table(&failed, ["Failed attempts"], |story| [story.summary.failures().to_string()]);
    }
}

fn sprint(sheet: &mut Sheet, cards: &Cards, sprint: &Sprint, stories: &[&Listed]) {
    sheet.block(&format!("## Sprint [{}]({})", literal(&sprint.name), address(&format!("sprints/{}.md", sprint.name))));
    let SprintLoad { points, done_points, actions, .. } = SprintLoad::of(sprint, cards);
    let capacity = |most: Option<i64>| cell(most.map(|most| format!(", for a capacity of {most}")).as_ref());
    let facts = [
        sprint.goal.as_ref().map(|goal| format!("- Goal: {}", literal(goal))),
        sprint
            .start
            .zip(sprint.end)
            .map(|(start, end)| format!("- From {} to {}", start.format("%F"), end.format("%F"))),
        Some(format!("- Points: {done_points} accepted of {points}{}", capacity(sprint.capacity_points))),
        Some(format!("- Stakeholder actions: {actions}{}", capacity(sprint.capacity_actions))),
    ];
    sheet.block(&facts.into_iter().flatten().collect::<Vec<_>>().join("\n"));
    sheet.table(stories, ["Status", "Points", "Holder"], |story| {
        let (summary, card) = (&story.summary, &story.summary.card);
        let status = if card.superseded_by.is_some() { "superseded" } else { &summary.status };
        [status.to_owned(), cell(card.points.as_ref()), cell(summary.holder.as_ref())]
    });
}
