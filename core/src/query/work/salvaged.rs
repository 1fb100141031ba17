//! The names of the branches that hold salvaged work.

use crate::base::words::slug;

/// What salvage keeps is for the next holder to adopt, and is never handed in as it is.
pub const SALVAGE_FOLDER: &str = "salvage/";

pub fn salvage_prefix(id: &str) -> String {
    format!("{SALVAGE_FOLDER}{}-", slug(id))
}

/// `prefix` is an item's. The branches of `login-form` are not those of `login`.
pub fn is_salvage_of(branch: &str, prefix: &str) -> bool {
    branch.strip_prefix(prefix).is_some_and(|rest| !rest.contains('-'))
}
