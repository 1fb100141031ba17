//! The wording of a command's notes and warnings.

mod claim;
mod planning;
mod repair;
mod salvage;
pub mod work;

use crate::act::notes::Note;

pub fn lines(notes: &[Note]) -> Vec<String> {
    notes.iter().flat_map(lines_of).collect()
}

fn lines_of(note: &Note) -> Vec<String> {
    match note {
        Note::Claim(note) => vec![claim::sentence(note)],
        Note::Planning(note) => vec![planning::sentence(note)],
        Note::Repair(note) => vec![repair::sentence(note)],
        Note::Salvage(note) => salvage::lines(note),
        Note::Work(note) => vec![work::sentence(note)],
        Note::Trouble(error) => vec![error.cause.clone()],
    }
}
