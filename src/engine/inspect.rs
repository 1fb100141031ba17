//! A board as it stands, without history.

use std::rc::Rc;

use super::changes::inside;
use super::fence::Sighting;
use super::items::decorate;
use super::range::within_limits;
use super::reader::{BoardAt, Reader, Setup};
use super::scope::{Scope, invalid_settings, missing_boards};
use super::verdict::{apply_levels, deduplicate};
use super::{Guard, Verdict};
use crate::boards::{Cycles, Links, Records};
use crate::error::Result;
use crate::finding::Finding;
use crate::git::{Oid, join};
use crate::settings::SETTINGS_FILE;

#[derive(Debug, Clone, Copy)]
pub enum Source {
    WorkTree,
    Commit(Oid),
}

impl Guard<'_> {
    /// Every fault of the boards at its full level. `paths`, from the top of the repository, limit what is reported.
    pub fn check(&self, source: Source, paths: &[String]) -> Result<Verdict> {
        within_limits(|| {
            let (scope, tree) = self.standing(source)?;
            let reader = Reader::new(&self.repo.objects, &scope.formats, self.threads);
            let is_asked = |path: &str| paths.is_empty() || paths.iter().any(|asked| inside(path, asked).is_some());
            let (mut findings, mut items) = (Vec::from_iter(scope.broken_settings.as_ref().map(invalid_settings)), 0);
            findings.extend(missing_boards(&scope.settings, &scope.formats));
            for board in reader.boards(tree) {
                let board = board?;
                let Some(setup) = board.setup()? else { continue };
                let mut found = Vec::new();
                items +=
                    self.check_board(board, &setup, &|path| is_asked(&join(board.format().root(), path)), &mut found)?;
                findings.extend(found.into_iter().map(|finding| board.place(finding)));
            }
            findings.retain(|finding| finding.path.as_deref().is_none_or(is_asked));
            let mut findings = apply_levels(&scope.settings, findings);
            deduplicate(&mut findings);
            Ok(Verdict { findings, boards: scope.labels, commits: None, items: Some(items) })
        })
    }

    /// The settings and boards of `source`, and a tree that holds them.
    pub(super) fn standing(&self, source: Source) -> Result<(Scope<'_>, Oid)> {
        let tree = match source {
            Source::Commit(commit) => self.tip(commit)?.tree,
            Source::WorkTree => {
                let settings = self.scope(self.repo.work_tree(&[SETTINGS_FILE])?, &[])?.settings;
                let roots = settings.boards.iter().map(|format| format.root());
                self.repo.work_tree(&roots.chain([SETTINGS_FILE]).collect::<Vec<_>>())?
            }
        };
        Ok((self.scope(tree, &[])?, tree))
    }

    /// Gives the number of items looked at.
    fn check_board(
        &self,
        board: BoardAt<'_>,
        setup: &Rc<Setup>,
        is_asked: &dyn Fn(&str) -> bool,
        out: &mut Vec<Finding>,
    ) -> Result<usize> {
        let rules = &*setup.rules.board;
        out.extend(setup.rules.faults.iter().chain(&setup.rules.remarks).cloned());
        if setup.rules.from_future || rules.not_judged().is_some() {
            return Ok(0);
        }
        let (all, cycles, mut items) = (board.emptied().changes_to(&board)?, Cycles::default(), 0);
        for file in all.items.values().flat_map(|files| &files.new).filter(|file| is_asked(&file.path)) {
            let (version, start) = (board.read(file)?, out.len());
            items += 1;
            out.extend(version.fault().or_else(|| rules.version_fault(None, version.readable())));
            if let Some(item) = version.item.as_ref().ok().filter(|_| out.len() == start) {
                rules.content(item, out);
                rules.links(&Links { old: None, new: Some(item), board: &board, now: None, cycles: &cycles }, out)?;
                out.extend(Sighting::of(item, item.path.clone(), Rc::clone(setup)).lapse(self.now));
            }
            decorate(&mut out[start..], Some(&version), Some(&version));
        }
        let changed: Vec<&str> = all.paths.iter().map(String::as_str).collect();
        rules.records(
            &Records { changed: &changed, arriving: &changed, before: &[], after: &board, standing: true },
            out,
        )?;
        Ok(items)
    }
}
