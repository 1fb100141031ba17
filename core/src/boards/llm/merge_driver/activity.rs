//! Uniting two versions of a story's Activity, entry by entry.
//!
//! The guard wants each side's lines in that side's order, so two logs that disagree on an order can only be united by
//! repeating an entry. To keep them from disagreeing, the result does not depend on which side is ours.

use std::collections::HashSet;
use std::mem::take;

use diffy::{DiffOptions, Line as Diffed};

use crate::document::markdown::{self, Line};
use crate::document::reading::reading;

/// A list item, with all that stands between it and the next.
#[derive(Clone, Default)]
struct Bullet {
    /// Each line that is not blank, after the blank ones before it.
    written: Vec<String>,
    /// The same lines, as logs compare them.
    forms: Vec<String>,
}

/// Every entry of both logs, each log in its own order, and what they share once.
pub fn unite(base: &str, ours: &str, theirs: &str) -> String {
    let margin = if ours.is_empty() { theirs } else { ours };
    let margin: String = margin.split_inclusive('\n').take_while(|line| line.trim().is_empty()).collect();
    let (base, mut sides) = (entries(base), [entries(ours), entries(theirs)]);
    sides.sort_by(|a, b| a.iter().map(|entry| &entry.forms).cmp(b.iter().map(|entry| &entry.forms)));
    let [left, right] = sides;

    let (mut united, mut only_left, mut only_right) = (Vec::new(), Vec::new(), Vec::new());
    for (left, right) in align(left, right) {
        match left.as_ref().zip(right.as_ref()).and_then(|(left, right)| as_one(&base, left, right)) {
            Some(shared) => {
                united.extend(interleave(take(&mut only_left), take(&mut only_right)));
                united.push(shared);
            }
            None => {
                only_left.extend(left);
                only_right.extend(right);
            }
        }
    }
    united.extend(interleave(only_left, only_right));
    [margin].into_iter().chain(united.into_iter().flat_map(|entry| entry.written)).collect()
}

fn entries(log: &str) -> Vec<Bullet> {
    let (mut entries, mut written) = (Vec::<Bullet>::new(), String::new());
    for line in markdown::lines(log, 1).into_iter().skip_while(|line| line.text.trim().is_empty()) {
        written.extend([line.text, "\n"]);
        let Some(form) = markdown::comparable(line.text) else { continue };
        if entries.is_empty() || starts_entry(&line) {
            entries.push(Bullet::default());
        }
        if let Some(entry) = entries.last_mut() {
            entry.written.push(take(&mut written));
            // The entries are aligned by a diff of lines, so a form must stay on one.
            entry.forms.push(reading([form.as_str()]).replace('\n', " "));
        }
    }
    entries
}

fn starts_entry(line: &Line<'_>) -> bool {
    !line.fenced && markdown::list_item(line.text.strip_prefix(' ').unwrap_or(line.text)).is_some()
}

/// Both logs in order, with the entries that may be one side by side.
fn align(left: Vec<Bullet>, right: Vec<Bullet>) -> Vec<(Option<Bullet>, Option<Bullet>)> {
    let (left_keys, right_keys) = (keys(&left, &right), keys(&right, &left));
    let patch = DiffOptions::new().set_context_len(left.len() + right.len()).create_patch(&left_keys, &right_keys);
    let (mut left, mut right) = (left.into_iter(), right.into_iter());
    let pair = |line: &Diffed<'_, str>| match line {
        Diffed::Context(_) => (left.next(), right.next()),
        Diffed::Delete(_) => (left.next(), None),
        Diffed::Insert(_) => (None, right.next()),
    };
    let mut pairs: Vec<_> = patch.hunks().iter().flat_map(|hunk| hunk.lines()).map(pair).collect();
    // Equal keys make no hunk.
    pairs.extend(left.map(Some).zip(right.map(Some)));
    pairs
}

/// A line for each entry. One that `other` lacks goes by its first line, because a side may have added to it.
fn keys(log: &[Bullet], other: &[Bullet]) -> String {
    let other: HashSet<&Vec<String>> = other.iter().map(|entry| &entry.forms).collect();
    let key = |entry: &Bullet| {
        let telling = if other.contains(&entry.forms) { entry.forms.len() } else { 1 };
        entry.forms[..telling].join("\r") + "\n"
    };
    log.iter().map(key).collect()
}

/// The entry that both are versions of, unless they only start alike.
fn as_one(base: &[Bullet], left: &Bullet, right: &Bullet) -> Option<Bullet> {
    if left.forms == right.forms {
        let only_right_is_respelt = left.written != right.written && base.iter().any(|old| old.written == left.written);
        return Some(if only_right_is_respelt { right } else { left }.clone());
    }
    if let Some((fuller, _)) = [(left, right), (right, left)].into_iter().find(|(a, b)| a.includes(b)) {
        return Some(fuller.clone());
    }
    let is_stem = |old: &&Bullet| left.forms.starts_with(&old.forms) && right.forms.starts_with(&old.forms);
    let stem = base.iter().filter(is_stem).map(|old| old.forms.len()).max()?;
    let (first, second) = if left.forms < right.forms { (left, right) } else { (right, left) };
    Some(Bullet {
        written: [&first.written, &second.written[stem..]].concat(),
        forms: [&first.forms, &second.forms[stem..]].concat(),
    })
}

/// By their text, which starts with their time.
fn interleave(left: Vec<Bullet>, right: Vec<Bullet>) -> Vec<Bullet> {
    let (mut right, mut both) = (right.into_iter().peekable(), Vec::new());
    for entry in left {
        both.extend(std::iter::from_fn(|| right.next_if(|other| other.forms < entry.forms)));
        both.push(entry);
    }
    both.extend(right);
    both
}

impl Bullet {
    fn includes(&self, other: &Self) -> bool {
        let mut own = self.forms.iter();
        other.forms.iter().all(|form| own.any(|candidate| candidate == form))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn whole(log: &str) -> Bullet {
        Bullet { forms: log.lines().filter_map(markdown::comparable).collect(), ..Bullet::default() }
    }

    fn any_log() -> impl Strategy<Value = String> {
        let lines = ["- a\n", "* a\n", "- b\n", "1. c\n", "  - x\n", "  - y\n", "  ```\n", "```\n", "text\n", "\n"];
        prop::collection::vec(prop::sample::select(lines.to_vec()), 0..9).prop_map(|lines| lines.concat())
    }

    #[test]
    fn lines_added_to_an_old_entry_stay_under_it() {
        assert_eq!(unite("- a\n", "- a\n  - y\n- b\n", "- a\n  - x\n"), "- a\n  - x\n  - y\n- b\n");
        assert_eq!(unite("- a\n", "- a\n- b\n", "- a\n  - x\n"), "- a\n  - x\n- b\n");
    }

    #[test]
    fn new_entries_that_start_alike_stay_two() {
        assert_eq!(unite("", "\n- a\n  - x\n", "\n- a\n  - y\n"), "\n- a\n  - x\n- a\n  - y\n");
    }

    #[test]
    fn a_bullet_in_a_code_fence_starts_no_entry() {
        let (first, second) = ("- a\n```\n- z\n```\n", "- b\n```\n- z\n```\n");
        assert_eq!(unite("", second, first), [first, second].concat());
    }

    #[test]
    fn a_disputed_order_costs_one_repeat_once() {
        let united = unite("", "- a\n- b\n", "- b\n- a\n");
        assert_eq!(united.lines().count(), 3);
        assert_eq!([unite("", &united, "- a\n- b\n"), unite("", &united, "- b\n- a\n")], [united.as_str(); 2]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn each_side_is_kept_in_order_whichever_is_ours(base in any_log(), a in any_log(), b in any_log()) {
            for (ours, theirs) in [(base.clone() + &a, base.clone() + &b), (a, b)] {
                let united = whole(&unite(&base, &ours, &theirs));
                prop_assert!(united.includes(&whole(&ours)) && united.includes(&whole(&theirs)));
                prop_assert_eq!(united.forms, whole(&unite(&base, &theirs, &ours)).forms);
            }
        }
    }
}
