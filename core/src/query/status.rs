//! Where the work on each board stands. The names of these fields are the keys of `status --format json`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::board::OpenBoard;
use super::cards::{Cards, Filter, Listed, Obstacle};
use super::history::waiting;
use super::sprint::SprintLoad;
use crate::audit::Audit;
use crate::base::error::Result;
use crate::boards::{Blocker, Card, Stage};
use crate::document::{Time, time};
use crate::git::{Ancestor, Ancestors, Graph, Oid, Repo, join, short};
use crate::judge::{CheckSource, Guard, load_source};
use crate::model::SETTINGS_FILE;
use crate::snapshot::{BoardBranch, Reader, same_boards};

#[derive(Default)]
pub struct Status {
    pub boards: Vec<BoardStatus>,
    pub shown: Option<Shown>,
    /// The board branch, as in `origin/main`, if it has changes to a board that the work tree lacks.
    pub behind: Option<String>,
    /// How many faults of the board branch are not settled.
    pub faults: usize,
}

/// Which copy of the boards a status is of.
#[derive(Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub place: StatusSource,
    /// Since the last commit that changed a board.
    pub seconds_old: Option<i64>,
}

#[derive(Serialize)]
#[serde(tag = "source", rename_all = "kebab-case")]
pub enum StatusSource {
    WorkTree,
    Commit {
        name: String,
    },
    BoardBranch {
        name: String,
        /// It has just been fetched, or is this clone's own.
        current: bool,
    },
}

#[derive(Default, Serialize)]
pub struct BoardStatus {
    pub format: &'static str,
    pub path: String,
    /// Why the board's items are not read, if so.
    pub note: Option<String>,
    pub columns: Vec<StatusColumn>,
    pub open_sprints: Vec<SprintLoad>,
    pub claims: Vec<HeldItem>,
    pub in_review: Vec<InReview>,
    pub blocked: Vec<Blocked>,
    /// Done, but the default branch lacks the work.
    pub unmerged: Vec<NamedItem>,
    /// The open items whose latest attempts have failed.
    pub failed: Vec<Failed>,
    /// Best first.
    pub claimable: Vec<NamedItem>,
    /// The ready items that only their dependencies keep from being claimed.
    pub waiting: Vec<Waiting>,
    pub sprints: Vec<SprintPoints>,
    /// The items that have an unsettled fault.
    pub in_doubt: Vec<NamedItem>,
    /// The files that are left out of all the rest.
    pub unreadable: Vec<String>,
}

#[derive(Serialize)]
pub struct StatusColumn {
    pub status: String,
    pub count: usize,
}

#[derive(Clone, Serialize)]
pub struct NamedItem {
    pub item: String,
    pub title: String,
    pub priority: Option<String>,
    pub points: Option<i64>,
}

#[derive(Serialize)]
pub struct HeldItem {
    #[serde(flatten)]
    pub named: NamedItem,
    pub holder: String,
    pub generation: u64,
    pub lease_until: Option<String>,
    /// Negative once the lease has run out.
    pub seconds_left: Option<i64>,
    pub expired: bool,
}

#[derive(Serialize)]
pub struct InReview {
    #[serde(flatten)]
    pub named: NamedItem,
    /// Only where acceptance is required.
    pub acceptance_owner: Option<String>,
    pub seconds_waited: Option<i64>,
}

#[derive(Serialize)]
pub struct Blocked {
    #[serde(flatten)]
    pub named: NamedItem,
    pub owner: Option<String>,
    pub action_needed: Option<String>,
    pub seconds_waited: Option<i64>,
}

#[derive(Serialize)]
pub struct Failed {
    #[serde(flatten)]
    pub named: NamedItem,
    pub failures: usize,
}

#[derive(Serialize)]
pub struct Waiting {
    #[serde(flatten)]
    pub named: NamedItem,
    pub waits_for: Vec<String>,
}

#[derive(Serialize)]
pub struct SprintPoints {
    pub sprint: String,
    pub accepted_points: i64,
}

/// The boards of the work tree or of a commit.
pub fn status(guard: &Guard<'_>, source: CheckSource) -> Result<Status> {
    // A clone whose board branch cannot be told or audited still has a work tree to show.
    let branch = BoardBranch::of_clone(guard.repo).ok().flatten();
    let audit = Audit::as_fetched(guard, branch.as_ref());
    let guard = &audit.applied_to(guard);
    let (scope, tree) = load_source(guard, source)?;
    if let Some(why) = &scope.broken_settings {
        return Err(why.as_error(SETTINGS_FILE));
    }
    let reader = guard.reader(&scope.formats);
    let shown =
        branch.as_ref().and_then(|branch| branch.tip).filter(|tip| guard.tip(*tip).is_ok_and(|tip| tip.tree == tree));
    let head = match source {
        CheckSource::Commit(commit) => {
            shown.filter(|_| branch.as_ref().is_some_and(|branch| branch.is_pointed_to)).or(Some(commit))
        }
        CheckSource::WorkTree => shown.or(guard.repo.find_ref("HEAD")?),
    };
    let place = match (&branch, source) {
        (Some(branch), _) if branch.is_pointed_to && shown.is_some() => StatusSource::of_branch(guard.repo, branch),
        (_, CheckSource::Commit(commit)) => StatusSource::Commit { name: short(commit) },
        (_, CheckSource::WorkTree) => StatusSource::WorkTree,
    };
    let shown = Some(Shown::of(guard, &reader, place, head));
    let mut status = Status { shown, faults: audit.faults.len(), ..Status::default() };
    for at in reader.boards(tree) {
        let at = at?;
        let at = head.map_or(at, |head| at.following(head));
        let Some(mut board) = OpenBoard::read(guard.repo, at, &audit)? else { continue };
        board.forget_past_claims(guard.now)?;
        status.boards.push(board_status(&board, head, guard.now)?);
    }
    if let (CheckSource::WorkTree, Some(branch), Some(head)) = (source, branch, head)
        && let Some(tip) = branch.tip
        && has_news(&reader, guard.tip(tip)?.tree, tip, head, tree)?
    {
        status.behind = Some(join(branch.remote.as_deref().unwrap_or_default(), &branch.name));
    }
    Ok(status)
}

/// Whether the board branch at `tip` has changed a board since `head` left it, to other than the work tree has.
fn has_news(reader: &Reader<'_>, tip_tree: Oid, tip: Oid, head: Oid, work_tree: Oid) -> Result<bool> {
    let folders = |tree: Oid| reader.boards(tree).map(|board| Ok(board?.tree)).collect::<Result<Vec<Oid>>>();
    let (landed, mut graph) = (folders(tip_tree)?, Graph::new(reader.objects));
    if landed == folders(work_tree)? {
        return Ok(false);
    }
    // A shallow clone may not reach the fork.
    let forks = graph.split(&[head], &[tip]).map_or_else(|_| vec![head], |split| split.bases);
    for fork in forks {
        if folders(graph.tree(fork)?)? == landed {
            return Ok(false);
        }
    }
    Ok(true)
}

/// `head` is the commit whose history says how long items have waited.
pub fn board_status(board: &OpenBoard<'_>, head: Option<Oid>, now: Time) -> Result<BoardStatus> {
    let (cards, format) = (&board.cards, board.at.format().name());
    let named = BoardStatus { format, path: board.root().to_owned(), note: board.note(), ..BoardStatus::default() };
    if named.note.is_some() {
        return Ok(named);
    }
    let column = |status: String| StatusColumn {
        count: cards.iter().filter(|item| item.summary.status.eq_ignore_ascii_case(&status)).count(),
        status,
    };
    let with_start = |holds: fn(&Card) -> bool| -> Result<Vec<(&Listed, Option<Time>)>> {
        let items: Vec<&Listed> = cards.iter().filter(|item| holds(&item.summary.card)).collect();
        let times = head.map(|head| waiting::since(board, head, &items, holds)).transpose()?.unwrap_or_default();
        Ok(items.into_iter().zip(times.into_iter().chain(std::iter::repeat(None))).collect())
    };
    let waited = |since: Option<Time>| since.map(|since| (now - since).num_seconds().max(0));
    let in_review = with_start(|card| card.stage == Stage::InReview)?.into_iter().map(|(item, since)| InReview {
        named: NamedItem::of(item),
        acceptance_owner: item.summary.card.acceptance_owner.clone(),
        seconds_waited: waited(since),
    });
    let blocked = with_start(|card| card.blocker.is_some())?.into_iter().map(|(item, committed)| {
        let Blocker { owner, action_needed, since } = item.summary.card.blocker.clone().unwrap_or_default();
        let seconds_waited = waited(blocked_since(since.as_deref(), committed));
        Blocked { named: NamedItem::of(item), owner, action_needed, seconds_waited }
    });
    let waiting = cards.best_first(&Filter::default()).into_iter().filter_map(|item| match cards.obstacle(item)? {
        Obstacle::Waiting(ids) => {
            Some(Waiting { named: NamedItem::of(item), waits_for: ids.into_iter().map(str::to_owned).collect() })
        }
        _ => None,
    });
    let broken = board.broken_config().map(|path| join(board.root(), path));
    Ok(BoardStatus {
        columns: board.statuses().into_iter().map(column).collect(),
        open_sprints: cards
            .sprints
            .iter()
            .filter(|sprint| sprint.is_open)
            .map(|sprint| SprintLoad::of(sprint, cards))
            .collect(),
        claims: cards.iter().filter_map(|item| HeldItem::of(item, now)).collect(),
        in_review: in_review.collect(),
        blocked: blocked.collect(),
        unmerged: cards.iter().filter(|item| item.is_unmerged).map(NamedItem::of).collect(),
        failed: cards.iter().filter_map(Failed::of).collect(),
        claimable: cards.claimable(&Filter::default()).into_iter().map(NamedItem::of).collect(),
        waiting: waiting.collect(),
        sprints: accepted_points(cards),
        in_doubt: cards.iter().filter(|item| item.is_in_doubt).map(NamedItem::of).collect(),
        unreadable: broken.chain(cards.unreadable.iter().cloned()).collect(),
        ..named
    })
}

/// The item's own word counts. Where that is only a date, the commit that blocked it may add the time of day.
fn blocked_since(written: Option<&str>, committed: Option<Time>) -> Option<Time> {
    let Some(day) = written.and_then(time::date_or_timestamp) else { return committed };
    written.and_then(time::timestamp).or(committed.filter(|time| time.date_naive() == day.date_naive())).or(Some(day))
}

fn accepted_points(cards: &Cards) -> Vec<SprintPoints> {
    let mut sums: BTreeMap<&str, i64> = BTreeMap::new();
    for item in cards.iter().map(|item| &*item.summary) {
        let Some(sprint) = &item.card.sprint else { continue };
        let sum = sums.entry(sprint).or_default();
        *sum = sum.saturating_add(item.card.points.filter(|_| item.is_delivered()).unwrap_or(0));
    }
    sums.into_iter()
        .map(|(sprint, accepted_points)| SprintPoints { sprint: sprint.to_owned(), accepted_points })
        .collect()
}

impl StatusSource {
    pub fn of_branch(repo: &Repo, branch: &BoardBranch) -> Self {
        let name = join(branch.remote.as_deref().unwrap_or_default(), &branch.name);
        Self::BoardBranch { name, current: branch.remote.is_none() || !repo.environment.is_offline }
    }
}

impl Shown {
    pub fn of(guard: &Guard<'_>, reader: &Reader<'_>, place: StatusSource, head: Option<Oid>) -> Self {
        let changed = head.and_then(|head| last_change(reader, head).ok()).flatten();
        Self { place, seconds_old: changed.map(|date| guard.now.timestamp().saturating_sub(date).max(0)) }
    }
}

/// The date of the newest commit up to `head` that changed a board, unless that is far back.
fn last_change(reader: &Reader<'_>, head: Oid) -> Result<Option<i64>> {
    const MOST_COMMITS: usize = 1_000;
    let mut walk = Ancestors::of(reader.objects, head)?.at_most(MOST_COMMITS);
    'commits: while let Some(Ancestor { commit, parents }) = walk.advance()? {
        for parent in parents {
            if same_boards(reader, parent.tree, commit.tree)? {
                walk.follow([parent]);
                continue 'commits;
            }
        }
        return Ok(Some(commit.date));
    }
    Ok(None)
}

impl Failed {
    fn of(item: &Listed) -> Option<Self> {
        let failures = item.summary.failures();
        (failures > 0).then(|| Self { named: NamedItem::of(item), failures })
    }
}

impl NamedItem {
    fn of(item: &Listed) -> Self {
        let card = &item.summary.card;
        let priority = card.priority.as_ref().map(|priority| priority.name.clone());
        Self { item: item.summary.id.clone(), title: card.title.clone(), priority, points: card.points }
    }
}

impl HeldItem {
    fn of(listed: &Listed, now: Time) -> Option<Self> {
        let item = &listed.summary;
        Some(Self {
            holder: item.holder.clone().filter(|_| item.in_progress)?,
            named: NamedItem::of(listed),
            generation: item.generation,
            lease_until: item.lease_until.map(time::show),
            seconds_left: item.lease_until.map(|end| (end - now).num_seconds()),
            expired: item.has_expired(now),
        })
    }
}
