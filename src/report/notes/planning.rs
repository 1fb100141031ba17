use crate::act::notes::PlanningNote;
use crate::base::words::count;

pub fn sentence(note: &PlanningNote) -> String {
    let amount = |number: i64, noun: &str| count(usize::try_from(number).unwrap_or(0), noun);
    match note {
        PlanningNote::Velocity(points) => format!("Its velocity is {points}."),
        PlanningNote::SprintHolds { name, points, actions } => {
            format!("Sprint {name} holds {} and {}.", amount(*points, "point"), amount(*actions, "stakeholder action"))
        }
        PlanningNote::TextKept { again } => format!("Your text is kept. `{again}` goes on with it."),
        PlanningNote::PagesCurrent => "board.md and status.md are current.".into(),
    }
}
