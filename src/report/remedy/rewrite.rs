//! Commands that change a commit: one that is being made, the tip of its branch, or one below the tip.

use super::recipe::Recipe;
use super::{pathspecs, upstream};
use crate::base::words::{indented, shell};
use crate::git::{Oid, short};
use crate::model::remedy::{Amendment, Approach, Mend, Position, Site};

/// Unlike `git stash push`, it leaves the files as they are.
const STASH: &str = "git stash store \"$(git stash create)\"";
const REBASE: &str = "git rebase --autostash --rebase-merges --onto";
pub const ABORT: &str = "git rebase --abort";
const GO_BACK: &str = "git checkout -";

pub fn commands(site: &Site) -> String {
    let whose = match &site.approach {
        Approach::Unknown(head) => format!("The commands below are for the branch that ends at {}.\n", short(*head)),
        _ => String::new(),
    };
    let commands = match (&site.mend, site.position) {
        (Mend::Rebase(onto), _) => upstream::rebase(site, onto),
        (Mend::GiveWay(lost), _) => upstream::give_way(site, lost),
        (Mend::Drop(paths), _) => dropping(site, paths),
        (Mend::Amend(amendment), Position::BeingMade { head_is_parent }) => being_made(site, amendment, head_is_parent),
        (Mend::Amend(amendment), _) if amendment.by_hand.is_empty() => {
            format!("{}:{}", purpose(site, amendment), amending(site, amendment, Recipe::starting(&site.approach)))
        }
        (Mend::Amend(amendment), _) => editing(site, amendment),
    };
    whose + &commands
}

fn dropping(site: &Site, paths: &[String]) -> String {
    let mut recipe = Recipe::starting(&site.approach);
    // An uncommitted edit to these would come back from the stash as a conflict.
    recipe.run([is_committed(&pathspecs(paths))]);
    let drop = format!("{REBASE} {} {}", site.parent.map(short).unwrap_or_default(), short(site.commit));
    // With no later commit there is nothing to conflict.
    if site.position == Position::BelowTip {
        recipe.attempt(vec![drop], vec![ABORT.into()]);
    } else {
        recipe.run([drop]);
    }
    format!("To drop this commit:{}", recipe.written())
}

fn being_made(site: &Site, amendment: &Amendment, head_is_parent: bool) -> String {
    // Git cannot stash during a merge.
    let stashes = !amendment.take_back.is_empty() && !site.is_merge;
    let mut commands = indented(&[Vec::from_iter(stashes.then(|| STASH.into())), staging(amendment)].concat());
    if !amendment.claims.is_empty() {
        let mut recipe = Recipe::default();
        match site.parent {
            Some(parent) if !head_is_parent => {
                recipe.run([soft_reset(parent)]);
                recipe.attempt(claims(amendment), vec!["git reset --soft ORIG_HEAD".into()]);
            }
            _ => recipe.run(claims(amendment)),
        }
        commands += &recipe.written();
    }
    let kept = if stashes { " (the stash keeps a copy)" } else { "" };
    if commands.is_empty() {
        "Then commit again.".into()
    } else if amendment.by_hand.is_empty() {
        format!("{}{kept}:{commands}\nThen commit what is left, if anything.", purpose(site, amendment))
    } else {
        format!("Make the change, then{kept}:{commands}\nThen commit again.")
    }
}

/// The steps around a change that the help asks for in words.
fn editing(site: &Site, amendment: &Amendment) -> String {
    let intro = "A later commit would not clear this, so mend this one.";
    let mut there = Recipe::starting(&site.approach);
    there.run(detaching(site));
    if there.is_empty() && amendment.take_back.is_empty() && amendment.claims.is_empty() {
        let steps = [staging(amendment), committing(site, amendment)].concat();
        return format!("{intro} Make the change, then:{}", indented(&steps));
    }
    let is_elsewhere = site.position == Position::BelowTip || matches!(site.approach, Approach::Switch(_));
    let going = if is_elsewhere { format!(" Go back to it:{}\n", there.written()) } else { " ".into() };
    let mut recipe = Recipe::default();
    recipe.require("HEAD", site.commit);
    format!("{intro}{going}Make the change, then:{}", amending(site, amendment, recipe))
}

/// Completes `recipe` for a commit that exists.
fn amending(site: &Site, amendment: &Amendment, mut recipe: Recipe) -> String {
    let changed = pathspecs(amendment.files());
    let is_below_tip = site.position == Position::BelowTip;
    let mut undo = Vec::new();
    if !amendment.claims.is_empty() {
        undo.push(soft_reset(site.commit));
    }
    if !changed.is_empty() {
        // `git restore` would overwrite what is not committed.
        recipe.run([is_committed(&changed)]);
        undo.push(restore(site.commit, &changed));
    }
    if amendment.by_hand.is_empty() {
        recipe.run(detaching(site));
    }
    if is_below_tip {
        undo.push(GO_BACK.into());
    }
    recipe.attempt([staging(amendment), committing(site, amendment)].concat(), undo);
    if is_below_tip {
        recipe.run([GO_BACK.into()]);
        recipe.attempt(vec![format!("{REBASE} 'HEAD@{{1}}' {}", short(site.commit))], vec![ABORT.into()]);
    }
    recipe.written()
}

fn detaching(site: &Site) -> Option<String> {
    (site.position == Position::BelowTip).then(|| format!("git switch --detach {}", short(site.commit)))
}

fn staging(amendment: &Amendment) -> Vec<String> {
    let restores = amendment.take_back.iter().map(|(source, paths)| restore(*source, &pathspecs(paths)));
    let add = (!amendment.by_hand.is_empty()).then(|| format!("git add --all -- {}", pathspecs(&amendment.by_hand)));
    let appends = amendment.put_back.iter().map(|(path, lines)| append(path, lines));
    restores.chain(appends).chain(add).collect()
}

fn append(path: &String, lines: &[String]) -> String {
    let lines: Vec<String> = lines.iter().map(|line| shell(line)).collect();
    let file = format!("\"$(git rev-parse --show-toplevel)\"/{}", shell(path));
    format!("printf '%s\\n' {} >>{file} && git add -- {}", lines.join(" "), pathspecs([path]))
}

/// Replaces the commit that HEAD is on.
fn committing(site: &Site, amendment: &Amendment) -> Vec<String> {
    let mut options: String = amendment.trailers.iter().map(|line| format!(" --trailer {}", shell(line))).collect();
    options.extend(amendment.takes_authorship.then_some(" --reset-author"));
    if let Some(parent) = site.parent.filter(|_| !amendment.claims.is_empty()) {
        let reuse = if amendment.rewords { "-c" } else { "-C" };
        let rest = format!("git commit --allow-empty {reuse} {}{options}", short(site.commit));
        return [vec![soft_reset(parent)], claims(amendment), vec![rest]].concat();
    }
    // `--only` keeps whatever else is staged out of the commit.
    match pathspecs(amendment.files()) {
        _ if !amendment.by_hand.is_empty() => {}
        paths if paths.is_empty() => options += " --only",
        paths => options += &format!(" --only -- {paths}"),
    }
    vec![format!("git commit --amend{} --allow-empty{options}", if amendment.rewords { "" } else { " --no-edit" })]
}

fn claims(amendment: &Amendment) -> Vec<String> {
    let commit = |(item, paths): &(String, Vec<String>)| {
        format!("git commit -m {} -- {}", shell(&format!("Claim {item}")), pathspecs(paths))
    };
    amendment.claims.iter().map(commit).collect()
}

/// What the commands are for, going by the first of them.
fn purpose(site: &Site, amendment: &Amendment) -> String {
    let files = if amendment.take_back.values().flatten().count() > 1 { "files" } else { "file" };
    match amendment.take_back.keys().next().copied() {
        Some(_) if amendment.is_revert => {
            format!("To revert the code alone, and all on the board but the refused {files}")
        }
        Some(source) if site.is_merge => {
            let side = if site.landed == Some(source) { site.branch.clone() } else { short(source) };
            format!("To take the {files} as in {side}")
        }
        Some(_) => format!("To take back the change to the {files}"),
        None if !amendment.put_back.is_empty() => "To put the lines back".into(),
        None if !amendment.claims.is_empty() => "To make the claim a commit of its own".into(),
        None if amendment.rewords => "To change the message (add `-m` and the new one where there is no editor)".into(),
        None => "To add the line".into(),
    }
}

fn is_committed(files: &str) -> String {
    format!("git diff --exit-code HEAD -- {files}")
}

fn restore(source: Oid, files: &str) -> String {
    format!("git restore --source={} --staged --worktree -- {files}", short(source))
}

fn soft_reset(commit: Oid) -> String {
    format!("git reset --soft {}", short(commit))
}
