//! The warnings that this work tree's hooks have shown. `pre-push` leaves them out: the user has seen them at the
//! commit, and a guarded server shows them once more.

use crate::git::{Repo, digest};
use crate::judge::Verdict;
use crate::model::finding::Finding;
use crate::model::rules::Level;

/// In the work tree's git directory, with one digest a line. If it is lost or damaged, a warning is shown again.
const FILE: &str = "kanban-guard-warned";
const MOST_KEPT: usize = 1000;

/// Notes the warnings of a commit that is about to be made.
pub fn note_warnings(repo: &Repo, verdict: &Verdict) {
    let mut shown: Vec<String> = verdict.findings.iter().filter_map(key).collect();
    if verdict.is_accepted() && !shown.is_empty() {
        shown.extend(load(repo));
        save(repo, &shown);
    }
}

/// Takes the warnings that have been shown out of the verdict on a push. Only those of this push are kept in mind.
pub fn drop_shown_warnings(repo: &Repo, verdict: &mut Verdict) {
    let (shown, mut repeated) = (load(repo), Vec::new());
    verdict
        .findings
        .retain(|finding| key(finding).filter(|key| shown.contains(key)).map(|key| repeated.push(key)).is_none());
    if repeated != shown {
        save(repo, &repeated);
    }
}

/// It leaves the commit out, which a rebase changes.
fn key(finding: &Finding) -> Option<String> {
    let Finding { rule, path, message, level, .. } = finding;
    (*level == Level::Warning).then(|| digest(format!("{} {path:?} {message}", rule.name()).as_bytes()))
}

fn load(repo: &Repo) -> Vec<String> {
    std::fs::read_to_string(repo.git_dir().join(FILE)).unwrap_or_default().lines().map(str::to_owned).collect()
}

fn save(repo: &Repo, keys: &[String]) {
    std::fs::write(repo.git_dir().join(FILE), keys[..keys.len().min(MOST_KEPT)].join("\n")).ok();
}
