//! Which files a sparse checkout has on disk.

use gix::bstr::ByteSlice;
use gix::glob::pattern::Case;
use gix::glob::{Pattern, wildmatch};

use crate::git::{Repo, WorkPath};

pub struct Sparse(Vec<Pattern>);

impl Sparse {
    /// `None` for a full checkout.
    pub fn of(repo: &Repo) -> Option<Self> {
        if !repo.config_flag("core.sparseCheckout").unwrap_or(false) {
            return None;
        }
        let listed = std::fs::read(repo.absolute(repo.git_dir()).join("info/sparse-checkout")).ok()?;
        let lines = listed.lines().filter(|line| !line.starts_with(b"#"));
        Some(Self(lines.filter_map(Pattern::from_bytes).collect()))
    }

    /// The last pattern that matches the file decides, else the last that matches its folder, and so on outwards.
    pub fn includes(&self, path: &WorkPath) -> bool {
        let decide = |path: &WorkPath, is_folder: bool| {
            let name_at = path.0.rfind_byte(b'/').map(|slash| slash + 1);
            let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
            let matches = |pattern: &&Pattern| {
                pattern.matches_repo_relative_path(path.0.as_bstr(), name_at, Some(is_folder), Case::Sensitive, mode)
            };
            self.0.iter().rev().find(matches).map(|pattern| !pattern.is_negative())
        };
        decide(path, false).or_else(|| path.folders().rev().find_map(|folder| decide(&folder, true))).unwrap_or(false)
    }
}
