//! What a change would do to another version of its file, by a three-way merge.

use foldhash::{HashMap, HashMapExt};

use crate::base::error::Result;
use crate::git::{Change, Entry, EntryKind, Objects};

/// In the order of how surely the version lacks the change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// The version has it already.
    Nothing,
    Conflicts,
    Changes,
}

type FileVersion = Option<Entry>;

pub struct Effects<'a> {
    objects: &'a Objects,
    known: HashMap<[FileVersion; 3], Effect>,
}

impl<'a> Effects<'a> {
    pub fn new(objects: &'a Objects) -> Self {
        Self { objects, known: HashMap::new() }
    }

    pub fn of(&mut self, change: &Change, version: FileVersion) -> Result<Effect> {
        if version == change.new || change.old == change.new {
            return Ok(Effect::Nothing);
        }
        if version == change.old {
            return Ok(Effect::Changes);
        }
        let key = [change.old, change.new, version];
        if let Some(effect) = self.known.get(&key) {
            return Ok(*effect);
        }
        let effect = match self.merge(change, version)? {
            None => Effect::Conflicts,
            merged if merged == self.text(version)? => Effect::Nothing,
            Some(_) => Effect::Changes,
        };
        self.known.insert(key, effect);
        Ok(effect)
    }

    /// Whether the change makes `after` of `before`, as a cherry-pick without a conflict does.
    pub fn leads_to(&self, change: &Change, before: FileVersion, after: FileVersion) -> Result<bool> {
        let merged = self.merge(change, before)?;
        Ok(merged.is_some() && merged == self.text(after)?)
    }

    fn merge(&self, change: &Change, version: FileVersion) -> Result<Option<Text>> {
        let (Some(old), Some(new), Some(other)) = (self.text(change.old)?, self.text(change.new)?, self.text(version)?)
        else {
            return Ok(None);
        };
        let is_executable =
            if old.is_executable == new.is_executable { other.is_executable } else { new.is_executable };
        Ok(diffy::merge_bytes(&old.bytes, &other.bytes, &new.bytes).ok().map(|bytes| Text { bytes, is_executable }))
    }

    /// `None` unless it is a file that can be merged line by line.
    fn text(&self, version: FileVersion) -> Result<Option<Text>> {
        let Some(Entry { kind: EntryKind::File, is_executable, id }) = version else { return Ok(None) };
        let bytes = self.objects.scan_blob(id, <[u8]>::to_vec)?.ok();
        Ok(bytes.filter(|bytes| !bytes.contains(&0)).map(|bytes| Text { bytes, is_executable }))
    }
}

#[derive(PartialEq, Eq)]
struct Text {
    bytes: Vec<u8>,
    is_executable: bool,
}
