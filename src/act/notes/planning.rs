#[derive(Debug, Clone)]
pub enum PlanningNote {
    Velocity(i64),
    SprintHolds {
        name: String,
        points: i64,
        actions: i64,
    },
    /// The command that takes up what the user wrote in an editor.
    TextKept {
        again: String,
    },
    PagesCurrent,
}
