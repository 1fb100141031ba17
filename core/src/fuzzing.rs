//! What the fuzz targets run. None of it may panic, whatever the bytes. Only fuzz and test builds have this module.

use std::sync::Arc;

use crate::base::error::Result;
use crate::boards::{ConfigFiles, Cycles, Format, Index, Links, Records, Step, Version, View, merge_story};
use crate::document;
use crate::document::{Document, Time, Unreadable, flat, markdown, time};
use crate::git::{EntryKind, Person, PublicKey, Signature};
use crate::model::identity::Actor;
use crate::model::item::Item;
use crate::model::signing::{Attestation, Signing};
use crate::model::trailers;
use crate::model::trailers::{CLAIM_KEY, ClaimLine, OVERRIDE_KEY};
use crate::settings::Settings;

/// Cuts one input into several files.
const SEPARATOR: &[u8] = b"\n====\n";

fn parts<const N: usize>(mut data: &[u8]) -> [&[u8]; N] {
    std::array::from_fn(|_| {
        let end = memchr::memmem::find(data, SEPARATOR).unwrap_or(data.len());
        let part = &data[..end];
        data = data.get(end + SEPARATOR.len()..).unwrap_or_default();
        part
    })
}

/// Encodings, fences, YAML, timestamps and the settings.
pub fn frontmatter(data: &[u8]) {
    let Ok(text) = document::decode(data) else { return };
    let yaml = Document::split(&text).ok().and_then(|document| document.frontmatter).unwrap_or(&text);
    flat::assert_agrees(yaml);
    std::hint::black_box((
        Settings::parse(yaml).map(|settings| settings.policy()).ok(),
        time::date_or_timestamp(yaml).map(time::show),
    ));
    std::hint::black_box(document::yaml::parse(yaml, 1).map(|node| node.canonical()).ok());
}

/// Headings, fences and checklists, and the merge driver that cuts stories along them.
pub fn sections(data: &[u8]) {
    let [base, ours, theirs] = parts(data);
    if let Ok(text) = document::decode(base) {
        let found = markdown::sections(&text, 1, &["activity"]);
        let numbers: Vec<u32> = found.iter().flat_map(|section| &section.lines).map(|line| line.number).collect();
        assert!(numbers.is_sorted_by(|a, b| a < b), "a line is in two sections");
    }
    merge_story(base, ours, theirs);
}

/// An old item, a new one and a configuration, judged by every format: their logs, replays and records.
pub fn logs(data: &[u8]) {
    let [old, new, config] = parts(data).map(document::decode);
    let generic = "boards: [{format: generic, path: ., append_only: [History], references: [dependencies], immutable: [created], \
                   frozen_in: [done], claims: {from: [To Do], to: In Progress, holder: assignee}}]";
    let settings = Settings::default();
    for format in settings.boards.iter().chain(&Settings::parse(generic).unwrap_or_default().boards) {
        for paths in [["stories/WB-001.md"; 2], ["tasks/T-0001.md"; 2], ["todo/a.md", "doing/a.md"], ["doing/a.md"; 2]]
        {
            if format.role(paths[0], EntryKind::File) == crate::boards::Role::Item {
                let read = |path: &str, text: &Result<String, Unreadable>| {
                    let text = text.clone().ok()?;
                    Some(Arc::new(Item { text: text.clone(), ..format.read(path, &text).ok()? }))
                };
                judge(&**format, &settings, [read(paths[0], &old), read(paths[1], &new)], &config).ok();
            }
        }
    }
}

fn judge(
    format: &dyn Format,
    settings: &Settings,
    items: [Option<Arc<Item>>; 2],
    config: &Result<String, Unreadable>,
) -> Result<()> {
    let files: ConfigFiles = format.config_paths().iter().take(1).map(|path| (*path, config.clone())).collect();
    let others: ConfigFiles = format.config_paths().iter().skip(1).map(|path| (*path, config.clone())).collect();
    format.configure(&others, Some(&files));
    let board = format.configure(&files, None).board;
    let [before, after] = items.map(|item| OneItem { item, page: config.clone() });
    let (old, new, now) =
        (before.item.as_deref(), after.item.as_deref(), Time::UNIX_EPOCH + chrono::TimeDelta::days(20_605));
    let author = Person { name: "agent-a".into(), email: String::new() };
    let proof = &Attestation::new(&[], Signing::ToCome { git_signs: false }, true);
    let actor =
        Actor { author: settings.roster(Vec::new()).author(&author), pusher: None, strict_pusher: false, proof };
    let (other_paths, out) = (&|_: &str| Ok(Vec::new()), &mut Vec::new());
    for item in new.iter() {
        board.content(item, out);
        std::hint::black_box((board.state(item), board.identity(item), board.card(item)));
    }
    board.version_fault(old, new);
    board.step(
        &Step {
            old,
            new,
            actor: &actor,
            roster: &settings.roster(Vec::new()),
            now,
            arrived: now,
            after: &after,
            landed: None,
            bypassed_branch: None,
            other_paths,
            is_claimed_by_another_author: &|| Ok(true),
        },
        out,
    )?;
    board.links(&Links { old, new, board: &after, now: Some(now), cycles: &Cycles::default() }, out)?;
    let changed = ["board.md", "sprints/1.md", "retros/1.md", "counter.json"];
    board.records(
        &Records { changed: &changed, arriving: &changed, before: &[&before], after: &after, is_full_check: false },
        out,
    )
}

/// A board on which every id names the one item, and every other file has the one text.
struct OneItem {
    item: Option<Arc<Item>>,
    page: Result<String, Unreadable>,
}

impl View for OneItem {
    fn any_entry(&self, _: &str, visit: &mut dyn FnMut(&str, EntryKind) -> bool) -> Result<bool> {
        Ok(self.item.iter().any(|item| visit(item.path.rsplit('/').next().unwrap_or_default(), EntryKind::File)))
    }

    fn has_items(&self) -> Result<bool> {
        Ok(self.item.is_some())
    }

    fn text(&self, _: &str) -> Result<Option<Result<String, Unreadable>>> {
        Ok(Some(self.page.clone()))
    }

    fn find(&self, _: &str) -> Result<Vec<Version>> {
        Ok(self.item.iter().map(|item| Version { path: item.path.clone(), item: Ok(Arc::clone(item)) }).collect())
    }

    fn has_key(&self, _: &'static Index, _: &str) -> Result<bool> {
        Ok(self.item.is_some())
    }

    fn indexed(&self, _: &'static Index, _: &str) -> Result<Vec<Arc<Item>>> {
        Ok(self.item.iter().cloned().collect())
    }
}

/// Claim and override lines. A line that was read reads the same once written, and a stamp is found again.
pub fn claim_lines(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    trailers::values(&text, OVERRIDE_KEY).for_each(|value| drop(trailers::parse_override(value)));
    for line in trailers::values(&text, CLAIM_KEY).filter_map(ClaimLine::parse).filter(|line| !line.item.contains('='))
    {
        let again = trailers::values(&line.to_string(), CLAIM_KEY).find_map(ClaimLine::parse);
        // Only a claim id that could not be read back is left out.
        let is_plain = |id: &String| !id.contains(|c: char| c.is_whitespace() || c.is_control());
        assert_eq!(again, Some(ClaimLine { claim: line.claim.clone().filter(is_plain), ..line }));
    }
    let stamp = "Kanban-Claim: stamp generation=1";
    let stamped = trailers::with_trailer(data, stamp, "#");
    let is_found = trailers::values(&String::from_utf8_lossy(&stamped), CLAIM_KEY).any(|value| stamp.ends_with(value));
    assert!(stamped == data || is_found, "the stamp would not count");
}

/// What a push gives a hook: the lines on standard input, and raw commits, trees and deltas.
pub fn hook_input(data: &[u8]) {
    std::hint::black_box((
        crate::judge::hook_input::pre_receive(data).ok(),
        crate::judge::hook_input::pre_push(data).ok(),
    ));
    let [first, second] = parts(data);
    crate::git::parse_raw(first, second);
}

/// A commit's signature, and a key under `signers`. A key that was read reads the same once written.
pub fn signatures(data: &[u8]) {
    std::hint::black_box(Signature::of_raw(data));
    if let Ok(key) = PublicKey::parse(&String::from_utf8_lossy(data)) {
        assert_eq!(PublicKey::parse(&key.to_string()), Ok(key));
    }
}

/// A pack. A push sends no index, git makes it, so that of the seed `deltas` serves for every input.
pub fn packs(data: &[u8]) {
    std::hint::black_box(crate::git::read_raw_pack(include_bytes!("../../fixtures/fuzz/packs.idx"), data).ok());
}

#[cfg(test)]
mod tests {
    use super::*;

    type Target = fn(&[u8]);

    /// The seeds include every input that a fuzzer has found a fault with.
    #[test]
    fn every_seed_passes_its_target() {
        let targets: [(&str, Target); 7] = [
            ("frontmatter", frontmatter),
            ("sections", sections),
            ("logs", logs),
            ("claim_lines", claim_lines),
            ("hook_input", hook_input),
            ("signatures", signatures),
            ("packs", packs),
        ];
        for (name, target) in targets {
            let seeds = std::fs::read_dir(format!("{}/../fixtures/fuzz/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
            let ran = seeds.map(|seed| target(&std::fs::read(seed.unwrap().path()).unwrap())).count();
            assert!(ran > 0, "{name} has no seeds");
        }
    }
}
