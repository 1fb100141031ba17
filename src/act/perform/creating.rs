//! What new items need besides their format: the default gate, and for a plan, its references and its lines.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::act::Landed;
use crate::base::error::{Error, Result};
use crate::base::words::{clip, nearest};
use crate::boards::{Acting, Board};
use crate::document::Unreadable;
use crate::model::action::{Action, FileEdit, Proposal};
use crate::model::finding::Finding;
use crate::model::plan_file::PlanFile;
use crate::model::planning::{ACCEPTANCE_OWNER, NewItem};
use crate::model::remedy::Remedy;
use crate::snapshot::BoardAt;

/// The format's answer to any action.
pub fn propose(landed: &Landed<'_>, board: BoardAt<'_>, rules: &dyn Board, acting: &Acting<'_>) -> Result<Proposal> {
    let gate = |item: &mut NewItem| {
        if rules.capabilities().gates.contains(&ACCEPTANCE_OWNER) && !item.is_ungated && item.acceptance_owner.is_none()
        {
            item.acceptance_owner.clone_from(&landed.settings.acceptance_owner);
        }
    };
    match acting.action {
        Action::New(item) => {
            let mut item = item.clone();
            gate(&mut item);
            rules.act(&Acting { action: &Action::New(item), ..*acting })
        }
        Action::NewAll(plan) => {
            let mut plan = PlanFile::clone(plan);
            plan.items.iter_mut().for_each(gate);
            let order = plan.named_first()?;
            resolve_references(&mut plan, acting)?;
            if rules.capabilities().creates_in_bulk {
                return rules.act(&Acting { action: &Action::NewAll(Arc::new(plan)), ..*acting });
            }
            one_by_one(landed, board, rules, acting, &plan, &order)
        }
        _ => rules.act(acting),
    }
}

/// Turns each name that is no key into the whole id of an item of the board.
fn resolve_references(plan: &mut PlanFile, acting: &Acting<'_>) -> Result<()> {
    let keys = plan.places_by_key();
    let mut ids: HashMap<String, String> = HashMap::new();
    for (place, item) in plan.items.iter().enumerate() {
        for (field, name) in item.references().filter(|(_, name)| !keys.contains_key(name)) {
            if ids.contains_key(name) {
                continue;
            }
            let id = (acting.whole_id)(name);
            if acting.board.find(&id)?.is_empty() {
                let cause = format!("`{field}` names `{}`, which is no key and no item of the board", clip(name));
                let help = match nearest(name, plan.items.iter().filter_map(|item| item.key.as_deref())) {
                    Some(meant) => format!("write `{}`.", clip(meant)),
                    None => "give the item that you mean this `key`. `kanban-guard list --all` shows every id.".into(),
                };
                return Err(plan.error(Unreadable::new(plan.line(place, field), cause, help)));
            }
            ids.insert(name.clone(), id);
        }
    }
    plan.items.iter_mut().for_each(|item| item.rename_references(|name| ids.get(name).cloned()));
    Ok(())
}

/// Asks for each item on the board as the ones before leave it. The history is read once for all.
fn one_by_one(
    landed: &Landed<'_>,
    board: BoardAt<'_>,
    rules: &dyn Board,
    acting: &Acting<'_>,
    plan: &PlanFile,
    order: &[usize],
) -> Result<Proposal> {
    let former = OnceCell::new();
    let former_paths = || former.get_or_init(acting.former_paths).clone();
    let places = plan.places_by_key();
    let mut ids = vec![String::new(); plan.items.len()];
    let mut files = BTreeMap::new();
    let mut board = board;
    for place in order.iter().copied() {
        let mut item = plan.items[place].clone();
        item.rename_references(|name| Some(ids[*places.get(name)?].clone()));
        let proposal = rules.act(&Acting {
            action: &Action::New(Box::new(item)),
            board: &board,
            bytes: &|path| landed.bytes(board.tree, path),
            whole_id: &str::to_owned,
            former_paths: &former_paths,
            ..*acting
        });
        let with_line = |error: Error| Error { cause: plan.located(plan.line(place, ""), &error.cause), ..error };
        let (edits, id) = match proposal.map_err(with_line)? {
            Proposal::Edits { edits, created: Some(id), .. } => (edits, id),
            other => return Ok(other),
        };
        board.tree = landed.tree_with(board.tree, &edits)?;
        files.extend(edits.into_iter().map(|edit| (edit.path, edit.content)));
        ids[place] = id;
    }
    Ok(Proposal::Creations {
        edits: files.into_iter().map(|(path, content)| FileEdit { path, content }).collect(),
        ids,
    })
}

/// The items of a refused plan never came to be, so its findings point at the plan. `ids` are in the plan's order.
pub fn point_at_plan(plan: &PlanFile, ids: &[&str], findings: &mut [Finding]) {
    for finding in findings {
        let Some(place) = ids.iter().position(|id| finding.item.as_deref() == Some(id)) else { continue };
        finding.message = finding.message.replacen(ids[place], &format!("\"{}\"", clip(&plan.items[place].title)), 1);
        finding.line = Some(plan.line(place, finding.field.as_deref().unwrap_or_default()));
        finding.path = Some(plan.name.clone());
        finding.item = None;
        finding.commit = None;
        finding.remedy = Remedy::None;
        finding.excerpt.clear();
    }
}
