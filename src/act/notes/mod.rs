//! What a command has to tell besides its ending, as data. `report::notes` words it.

mod claim;
mod planning;
mod repair;
mod salvage;
mod work;

pub use self::claim::ClaimNote;
pub use self::planning::PlanningNote;
pub use self::repair::RepairNote;
pub use self::salvage::{AdoptedWork, SalvageNote};
pub use self::work::WorkNote;
use crate::base::error::Error;

#[derive(Debug, Clone)]
pub enum Note {
    Claim(ClaimNote),
    Planning(PlanningNote),
    Repair(RepairNote),
    Salvage(SalvageNote),
    Work(WorkNote),
    /// A step failed after the change had landed.
    Trouble(Error),
}
