//! Changes to the settings and to a board's configuration, which only a maintainer may make.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Context;
use super::board_move::ignored_keys;
use crate::base::error::Result;
use crate::base::words::{clip, list};
use crate::boards::{Format, Policy};
use crate::git::Oid;
use crate::judge::merge::PolicyMerge;
use crate::judge::scope::{invalid_settings, missing_boards};
use crate::model::SETTINGS_FILE;
use crate::model::finding::{ExcerptLine, Finding, Weight};
use crate::model::identity::Actor;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::settings::Settings;
use crate::snapshot::{BoardAt, BoardConfig, Reader};

const VALUES_SHOWN: usize = 6;

pub fn check_settings(context: &Context<'_>, out: &mut Vec<Finding>) -> Result<()> {
    let file = |tree: Oid| context.reader.objects.file(tree, SETTINGS_FILE);
    let (own, parents) =
        (file(context.commit.tree)?, context.job.parents.iter().map(|tree| file(*tree)).collect::<Result<Vec<_>>>()?);
    if parents.iter().all(|parent| *parent == own) && (own.is_none() || !parents.is_empty()) {
        return Ok(());
    }
    if let Some(why) =
        context.reader.settings(context.commit.tree)?.as_ref().as_ref().err().filter(|_| !parents.contains(&own))
    {
        out.push(invalid_settings(why));
        if context.roster.maintainers.is_empty() {
            return Ok(());
        }
    }
    if let Ok(settings) = context.reader.settings(context.commit.tree)?.as_ref() {
        out.extend(unguarded_boards(context, settings)?);
        out.extend(ignored_keys(settings));
    }
    let policy =
        |tree: Oid| Ok(context.reader.settings(tree)?.as_ref().as_ref().map(Settings::policy).unwrap_or_default());
    check_policy(context, SETTINGS_FILE, &policy, context.job.parents.is_empty(), out)
}

/// Warns of listed boards that do not exist, but only if this commit also unlists one that does. Then the path is
/// probably misspelt; otherwise the board may simply be yet to come.
fn unguarded_boards(context: &Context<'_>, settings: &Settings) -> Result<Vec<Finding>> {
    let earlier = context.reader.settings(context.parent)?;
    let is_listed =
        |old: &Arc<dyn Format>| settings.boards.iter().any(|new| (new.name(), new.root()) == (old.name(), old.root()));
    let unlisted: Vec<_> =
        Settings::in_force(&earlier, None).boards.iter().filter(|old| !is_listed(old)).cloned().collect();
    if boards_present(context, &unlisted)?.is_empty() {
        return Ok(Vec::new());
    }
    Ok(missing_boards(settings, &boards_present(context, &settings.boards)?))
}

fn boards_present(context: &Context<'_>, formats: &[Arc<dyn Format>]) -> Result<Vec<Arc<dyn Format>>> {
    let reader = Reader::new(context.reader.objects, formats, Some(1)).obeying(&context.reader.stand_ins);
    let mut present = Vec::new();
    for (board, format) in reader.boards(context.commit.tree).zip(formats) {
        present.extend(board?.config()?.map(|_| Arc::clone(format)));
    }
    Ok(present)
}

pub fn check_configuration(
    context: &Context<'_>,
    before: BoardAt<'_>,
    after: BoardAt<'_>,
    is_import: bool,
    out: &mut Vec<Finding>,
) -> Result<()> {
    let board_config = |tree: Oid| context.reader.board(after.id, tree)?.config();
    let own = after.config()?;
    let parents = match context.job.merge {
        Some(_) => context.job.parents.iter().map(|tree| board_config(*tree)).collect::<Result<_>>()?,
        None => vec![before.config()?],
    };
    let is_same = |parent: &Option<std::rc::Rc<BoardConfig>>| {
        parent.as_ref().map(|board_config| &board_config.files) == own.as_ref().map(|board_config| &board_config.files)
    };
    // A board with no configuration file is recognised by its items. Deleting the last one changes no rule.
    let ran_empty = own.is_none() && before.config_entries()? == after.config_entries()?;
    if parents.iter().all(is_same) || ran_empty {
        return Ok(());
    }
    if let Some(own) = own.as_ref().filter(|_| !parents.iter().any(is_same)) {
        let is_new = |remark: &&Finding| {
            !parents
                .iter()
                .flatten()
                .flat_map(|board_config| &board_config.meaning.remarks)
                .any(|old| old.is_same_fault(remark))
        };
        out.extend(own.meaning.faults.iter().chain(own.meaning.remarks.iter().filter(is_new)).cloned());
        if !own.meaning.faults.is_empty() && context.roster.maintainers.is_empty() {
            return Ok(());
        }
    }
    for path in after.format().config_paths() {
        let policy = |tree: Oid| {
            Ok(board_config(tree)?
                .and_then(|board_config| board_config.meaning.policy.get(path).cloned())
                .unwrap_or_default())
        };
        check_policy(context, path, &policy, is_import, out)?;
    }
    Ok(())
}

/// Judges the change to what the file at `path` says. `is_first` if there were no rules to change before.
fn check_policy(
    context: &Context<'_>,
    path: &str,
    policy: &dyn Fn(Oid) -> Result<Policy>,
    is_first: bool,
    out: &mut Vec<Finding>,
) -> Result<()> {
    let own = policy(context.commit.tree)?;
    let expected = match context.job.merge.as_deref().map(|merge| PolicyMerge::of(merge, &own, policy)).transpose()? {
        None => policy(context.parent)?,
        Some(PolicyMerge::Whole) => return Ok(()),
        Some(PolicyMerge::Differs(expected)) => expected,
        Some(PolicyMerge::Dropped) => {
            let help = "if that was not meant, make the merge again and keep both sides' changes.";
            out.push(
                Finding::new(Rule::MergeDropped, format!("the merge drops one side's change to {path}"), help)
                    .path(path),
            );
            return Ok(());
        }
    };
    if own != expected {
        let objection = policy_objection(context, path, is_first)?;
        out.extend(objection.map(|finding| Finding { excerpt: difference(&expected, &own), ..finding.path(path) }));
    }
    Ok(())
}

fn policy_objection(context: &Context<'_>, path: &str, is_first: bool) -> Result<Option<Finding>> {
    // Local hooks read the settings in the index, but a commit must not make its own author a maintainer.
    let ruling = context.scope.board_tree.unwrap_or(context.parent);
    let committed = context.scope.pending().map(|_| context.reader.settings(ruling)).transpose()?;
    let committed = committed.as_deref().map(|read| Settings::in_force(read, context.scope.overlay));
    let roster = committed
        .as_deref()
        .map_or_else(|| context.roster.clone(), |settings| settings.roster(context.roster.registry.clone()));
    let actor = Actor { author: roster.actor_of(context.commit), ..context.actor };
    let (author, maintainers) = (actor.author, roster.maintainers);
    if maintainers.is_empty() {
        let message = format!("{} changes the rules in {path}, which no maintainers guard", author.label());
        let own = context.reader.settings(context.commit.tree)?;
        let help = match own.as_ref().as_ref().map(|own| &own.maintainers[..]).unwrap_or_default() {
            [] => format!("once {SETTINGS_FILE} names `maintainers`, only they can change the rules."),
            named => format!("once this has landed, only {} can change them.", list(named, "and")),
        };
        return Ok((!is_first).then(|| Finding::new(Rule::PolicyChange, message, help).weight(Weight::Capped)));
    }
    if let Some(handle) = author.handle.filter(|_| author.is_maintainer) {
        return Ok(actor.doubt(Rule::PolicyChange, handle, &format!("{path} is changed"), &[]));
    }
    let message = format!("{} changes the rules in {path}, but is not a maintainer", author.label());
    let mut help = format!("leave the rules as they are, or ask {} to change them.", list(maintainers, "or"));
    if author.handle.is_none() {
        help = format!("{help}\n{}", author.mapping_to(&maintainers[0]));
    }
    Ok(Some(Finding::new(Rule::PolicyChange, message, help).remedy(Remedy::Undo)))
}

fn difference(old: &Policy, new: &Policy) -> Vec<ExcerptLine> {
    let line = |policy: &Policy, name: &String| {
        policy.get(name).map(|value| clip(&if value == "listed" { name.clone() } else { format!("{name}: {value}") }))
    };
    let names: BTreeSet<&String> =
        old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).collect();
    let lines = names
        .into_iter()
        .flat_map(|name| [line(old, name).map(ExcerptLine::Removed), line(new, name).map(ExcerptLine::Added)]);
    lines.flatten().take(VALUES_SHOWN).collect()
}
