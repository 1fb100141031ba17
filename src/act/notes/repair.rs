use crate::git::Oid;

#[derive(Debug, Clone)]
pub enum RepairNote {
    HoldsAgain { holder: String, id: String },
    SettledAlready(Oid),
    NewItemStays { id: String },
    NothingToPutBack,
    ChangedSinceRewind { path: String },
}
