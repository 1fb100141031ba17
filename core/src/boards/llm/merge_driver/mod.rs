//! A three-way merge of a story's text, for git's merge driver.
//!
//! Fields merge one by one and Activity entries are united, so a heartbeat and a note never conflict. Rival claims stay
//! a conflict, because that conflict is the lock.

mod activity;

use std::collections::{HashMap, HashSet};

use diffy::{ConflictStyle, MergeOptions};

use super::actions::HEADINGS;
use super::story::{ACTIVITY, CLAIM_FIELDS, Story, group};
use crate::boards::{FieldMerge, FieldSource, Group, MergedText};
use crate::document;
use crate::document::edit::Editor;
use crate::document::{Document, Node};
use crate::model::item::{Item, State};

const OURS: usize = 0;
const THEIRS: usize = 1;

/// Files that are not stories are merged line by line, as git would.
pub fn merge_story(base: &[u8], ours: &[u8], theirs: &[u8]) -> MergedText {
    as_stories(base, ours, theirs).unwrap_or_else(|| match options().merge_bytes(base, ours, theirs) {
        Ok(bytes) => MergedText { bytes, has_conflict: false },
        Err(bytes) => MergedText { bytes, has_conflict: true },
    })
}

fn options() -> MergeOptions {
    let mut options = MergeOptions::new();
    options.set_conflict_style(ConflictStyle::Merge);
    options
}

fn as_stories(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<MergedText> {
    let (base, mine, theirs) = (Pieces::cut(base)?, Pieces::cut(ours)?, Pieces::cut(theirs)?);
    let mut merge = Merge { base: &base, ours: &mine, theirs: &theirs, text: String::new(), has_conflict: false };
    merge.by_line(|pieces| &pieces.opening);
    merge.fields();
    merge.by_line(|pieces| &pieces.before_activity);
    merge.text += &activity::unite(&base.activity, &mine.activity, &theirs.activity);
    merge.by_line(|pieces| &pieces.after_activity);
    let Merge { text, has_conflict, .. } = merge;
    if !has_conflict {
        // An alias may have lost its anchor.
        Document::with_frontmatter(&text).and_then(|document| document.fields()).ok()?;
    }
    Some(MergedText { bytes: Editor::open(ours).ok()?.encode(&text), has_conflict })
}

/// A story's text, cut so that the pieces put together give it back.
struct Pieces {
    item: Item,
    opening: String,
    /// The lines of each field, with the comments that follow it.
    fields: HashMap<String, String>,
    before_activity: String,
    activity: String,
    after_activity: String,
}

impl Pieces {
    fn cut(bytes: &[u8]) -> Option<Self> {
        let mut text = document::decode(bytes).ok()?;
        if !text.ends_with('\n') {
            text.push('\n');
        }
        let document = Document::with_frontmatter(&text).ok()?;
        let item = Item { fields: document.fields().ok()?, ..Item::default() };
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let between = |first: u32, end: u32| Some(lines.get(first as usize - 1..end as usize - 1)?.concat());
        let fence = document.body_line - 1;

        let starts: Vec<u32> = item.fields.iter().map(|(_, node)| node.line).chain([fence]).collect();
        let field = |((key, _), span): ((&str, _), &[u32])| {
            Some((key.to_owned(), between(span[0], span[1]).filter(|text| !text.is_empty())?))
        };
        let fields = item.fields.iter().zip(starts.windows(2)).map(field).collect::<Option<_>>()?;

        let editor = Editor::open(text.as_bytes()).ok()?.with_headings(&HEADINGS);
        let activity = editor.section(ACTIVITY).unwrap_or(text.len()..text.len());
        Some(Self {
            opening: between(1, starts[0])?,
            before_activity: text.get(between(1, fence)?.len()..activity.start)?.to_owned(),
            after_activity: text.get(activity.end..)?.to_owned(),
            activity: text.get(activity)?.to_owned(),
            fields,
            item,
        })
    }

    fn story(&self) -> Story<'_> {
        Story(&self.item)
    }

    fn field(&self, key: &str) -> &str {
        self.fields.get(key).map_or("", String::as_str)
    }
}

struct Merge<'a> {
    base: &'a Pieces,
    ours: &'a Pieces,
    theirs: &'a Pieces,
    text: String,
    has_conflict: bool,
}

impl<'a> Merge<'a> {
    fn by_line(&mut self, piece: impl Fn(&Pieces) -> &String) {
        let merged = options().merge(piece(self.base), piece(self.ours), piece(self.theirs));
        self.has_conflict |= merged.is_err();
        self.text += &merged.unwrap_or_else(|marked| marked);
    }

    fn fields(&mut self) {
        let (ours, theirs) = (self.ours, self.theirs);
        let mut seen = HashSet::new();
        let keys: Vec<&str> = ours
            .item
            .fields
            .iter()
            .chain(theirs.item.fields.iter())
            .map(|(key, _)| key)
            .filter(|key| seen.insert(*key))
            .collect();
        let is_state = |key: &&str| ["status", "blocked"].contains(key) || group(key) == Group::Claim;
        // One conflict for the whole state, so that nobody resolves it half each way.
        let are_rivals = self.are_rivals();
        let contested: Vec<&str> = keys
            .iter()
            .copied()
            .filter(|key| are_rivals && is_state(key) && ours.story().differs(theirs.story(), key))
            .collect();
        let merge = FieldMerge { claim: self.side_with_claim(), ..FieldMerge::default() };
        for key in keys {
            match self.source_of(merge, key) {
                _ if contested.first() == Some(&key) => self.conflict(&contested),
                _ if contested.contains(&key) => {}
                Some(side) => self.text += side.field(key),
                None => self.conflict(&[key]),
            }
        }
    }

    /// If both sides changed the claim, the one whose claim stands. Giving it up outlasts a heartbeat.
    fn side_with_claim(&self) -> Option<usize> {
        let sides = [self.ours, self.theirs];
        let changes = |side: &&Pieces| CLAIM_FIELDS.iter().any(|key| side.story().differs(self.base.story(), key));
        let released = sides.iter().position(|side| side.story().holder().is_none());
        sides.iter().all(changes).then(|| released.unwrap_or_else(|| self.later("heartbeat_at")))
    }

    /// The side with the later date in this field, or ours.
    fn later(&self, key: &str) -> usize {
        let date = |side: &Pieces| side.item.fields.get(key).and_then(Node::date);
        if date(self.theirs) > date(self.ours) { THEIRS } else { OURS }
    }

    /// `None` for a conflict.
    fn source_of(&self, merge: FieldMerge, key: &str) -> Option<&'a Pieces> {
        let sides = [self.ours, self.theirs];
        let form = |side: &Pieces| side.item.fields.get(key).map(Node::canonical).unwrap_or_default();
        let forms = sides.map(form);
        let side = match merge.source(group(key), &[form(self.base)], &forms) {
            FieldSource::WithGroup(side) => side,
            // Theirs may have changed only the spelling, or a comment.
            FieldSource::Changed(_) if self.ours.field(key) == self.base.field(key) => THEIRS,
            FieldSource::Changed(changers) => match changers[..] {
                [only] => only,
                _ if forms[OURS] == forms[THEIRS] => OURS,
                _ if group(key) == Group::Bookkeeping => self.later(key),
                _ => return None,
            },
        };
        Some(sides[side])
    }

    /// Whether one side's claim was made without knowing what the other side did to the story's state.
    fn are_rivals(&self) -> bool {
        let (base, ours, theirs) = (self.base.story().state(), self.ours.story().state(), self.theirs.story().state());
        let is_one_claim = ours.generation == theirs.generation && ours.claim_id == theirs.claim_id;
        let claims = |side: &State| {
            side.generation != base.generation || side.claim_id.is_some() && side.claim_id != base.claim_id
        };
        ours != base && theirs != base && !is_one_claim && (claims(&ours) || claims(&theirs))
    }

    fn conflict(&mut self, keys: &[&str]) {
        let lines = |side: &Pieces| keys.iter().map(|key| side.field(key)).collect::<String>();
        self.text += &format!("<<<<<<< ours\n{}=======\n{}>>>>>>> theirs\n", lines(self.ours), lines(self.theirs));
        self.has_conflict = true;
    }
}
