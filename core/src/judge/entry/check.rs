//! A board as it stands, without history.

use std::rc::Rc;

use super::within_limits;
use crate::base::error::Result;
use crate::boards::{Cycles, Links, Records, Values, config_at_top};
use crate::git::{Oid, Person, inside, join};
use crate::judge::commit::item::decorate;
use crate::judge::commit::unjudged::{linked_boards, passed_over};
use crate::judge::scope::{Scope, invalid_settings, missing_boards, scope_under};
use crate::judge::verdict::{apply_levels, deduplicate};
use crate::judge::{Guard, Verdict};
use crate::model::SETTINGS_FILE;
use crate::model::finding::Finding;
use crate::snapshot::{BoardAt, BoardBranch, BoardConfig, ClaimAtCommit};

#[derive(Debug, Clone, Copy)]
pub enum CheckSource {
    WorkTree,
    Commit(Oid),
}

/// Every fault of the boards at its full level. `paths`, from the top of the repository, limit what is reported.
pub fn check(guard: &Guard<'_>, source: CheckSource, paths: &[String]) -> Result<Verdict> {
    within_limits(|| {
        let (scope, tree) = load_source(guard, source)?;
        let reader = guard.reader(&scope.formats);
        let is_asked = |path: &str| paths.is_empty() || paths.iter().any(|asked| inside(path, asked).is_some());
        let (mut findings, mut items) = (Vec::from_iter(scope.broken_settings.as_ref().map(invalid_settings)), 0);
        findings.extend(missing_boards(&scope.settings, &scope.formats));
        findings.extend(linked_boards(&guard.repo.objects, &scope, tree)?);
        for board in reader.boards(tree) {
            let board = board?;
            let Some(board_config) = board.config()? else { continue };
            let mut found = Vec::new();
            items += check_board(
                &scope,
                board,
                &board_config,
                &|path| is_asked(&join(board.format().root(), path)),
                &mut found,
            )?;
            findings.extend(found.into_iter().map(|finding| board.rooted(finding)));
        }
        findings.retain(|finding| finding.path.as_deref().is_none_or(is_asked));
        let mut findings = apply_levels(&scope.settings, findings);
        deduplicate(&mut findings);
        Ok(Verdict { findings, boards: scope.labels, commits: None, items: Some(items) })
    })
}

/// The settings and boards of `source`, and a tree that holds them.
pub fn load_source<'a>(guard: &'a Guard<'_>, source: CheckSource) -> Result<(Scope<'a>, Oid)> {
    let tree = match source {
        CheckSource::Commit(commit) => guard.tip(commit)?.tree,
        CheckSource::WorkTree => {
            let settings = scope_under(guard, guard.repo.work_tree(&[SETTINGS_FILE])?, &[])?.settings;
            let roots = settings.boards.iter().map(|format| format.root());
            let configs = settings.boards.iter().filter_map(|format| config_at_top(&**format));
            guard.repo.work_tree(&roots.chain(configs).chain([SETTINGS_FILE]).collect::<Vec<_>>())?
        }
    };
    let scope = scope_under(guard, tree, &[])?;
    if scope.settings.branch.is_none() || !scope.formats.is_empty() {
        return Ok((scope, tree));
    }
    // A code branch holds only a pointer, so the board is looked at where that leads.
    let code = guard.repo.objects.commit_in_memory(tree, &[], &Person::default(), "")?;
    let Some(branch) = BoardBranch::beside(guard.repo, Some(code))? else { return Ok((scope, tree)) };
    let tree = guard.tip(branch.fetched_tip(guard.repo)?)?.tree;
    Ok((scope_under(guard, tree, &[])?, tree))
}

/// Gives the number of items looked at.
fn check_board(
    scope: &Scope<'_>,
    board: BoardAt<'_>,
    board_config: &Rc<BoardConfig>,
    is_asked: &dyn Fn(&str) -> bool,
    out: &mut Vec<Finding>,
) -> Result<usize> {
    let rules = board_config.rules();
    out.extend(board_config.meaning.faults.iter().chain(&board_config.meaning.remarks).cloned());
    if board_config.meaning.from_future || rules.not_judged().is_some() {
        return Ok(0);
    }
    let (roster, now) = (&scope.settings.roster(Vec::new()), scope.now);
    let (all, cycles, mut items) = (board.emptied().changes_to(&board)?, Cycles::default(), 0);
    for file in all.items.values().flat_map(|files| &files.new).filter(|file| is_asked(&file.path)) {
        let (version, start) = (board.read(file)?, out.len());
        items += 1;
        out.extend(version.fault().or_else(|| rules.version_fault(None, version.readable())));
        if let Some(item) = version.item.as_ref().ok().filter(|_| out.len() == start) {
            rules.content(item, out);
            rules.plausibility(&Values { old: None, new: item, board: &board, roster, author: None, now }, out)?;
            rules.links(&Links { old: None, new: Some(item), board: &board, now: None, cycles: &cycles }, out)?;
            out.extend(ClaimAtCommit::of(item, item.path.clone(), Rc::clone(board_config)).lapse(now));
        }
        decorate(&mut out[start..], Some(&version), Some(&version));
    }
    passed_over(board, rules, &all.other_additions, out);
    let changed: Vec<&str> = all.paths.iter().map(String::as_str).collect();
    rules.records(
        &Records { changed: &changed, arriving: &changed, before: &[], after: &board, is_full_check: true },
        out,
    )?;
    Ok(items)
}
