use crate::git::Oid;

#[derive(Debug, Clone)]
pub enum SalvageNote {
    Published {
        id: String,
        branch: String,
        paths: Vec<String>,
        is_dry_run: bool,
    },
    LeftOnDisk(Vec<String>),
    /// `elsewhere` is another local branch that has work on the item.
    NoWork {
        id: String,
        elsewhere: Option<String>,
        never_held: bool,
    },
    TryAgain {
        id: String,
    },
    PushedWorkStays,
    AlreadyAdopted {
        source: String,
    },
    WouldAdopt {
        source: String,
        files: usize,
    },
    Adopted {
        source: String,
        commit: Oid,
        files: usize,
    },
}
