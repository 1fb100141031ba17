//! Commits, read as leniently as git reads them: old histories hold odd dates and identities.

use gix::bstr::ByteSlice;
use gix::objs::Kind;

use super::{Objects, Oid};
use crate::base::error::Result;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Person {
    pub name: String,
    pub email: String,
}

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: Oid,
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub author: Person,
    /// Never trusted; it only helps to recognise a commit after a rewrite.
    pub author_date: i64,
    /// Its committer chooses it too, so it may only make a verdict stricter.
    pub date: i64,
    pub message: String,
}

/// A commit with its tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tip {
    pub commit: Oid,
    pub tree: Oid,
}

/// What a walk needs of a commit.
pub(super) struct CommitLinks {
    pub tree: Oid,
    pub parents: Vec<Oid>,
    /// Never trusted; it only picks the order in which commits are read.
    pub date: i64,
}

impl CommitLinks {
    pub fn parse(data: &[u8]) -> Option<Self> {
        let mut lines = headers(data).peekable();
        let tree = Oid::from_hex(lines.next()?.strip_prefix(b"tree ")?).ok()?;
        let mut parents = Vec::new();
        while let Some(line) = lines.next_if(|line| line.starts_with(b"parent ")) {
            let parent = Oid::from_hex(line.strip_prefix(b"parent ")?).ok()?;
            // Repeats beyond the limit on parents need not be found: that commit is refused anyway.
            if !parents.iter().take(crate::base::limits::MERGE_PARENTS).any(|seen| *seen == parent) {
                parents.push(parent);
            }
        }
        let date = lines.find_map(|line| line.strip_prefix(b"committer ")).map_or(0, date_of);
        Some(Self { tree, parents, date })
    }
}

impl Commit {
    pub(super) fn parse(id: Oid, data: &[u8]) -> Option<Self> {
        let CommitLinks { tree, parents, date } = CommitLinks::parse(data)?;
        let signature = headers(data).find_map(|line| line.strip_prefix(b"author ")).unwrap_or_default();
        let (name, rest) = signature.split_once_str("<").unwrap_or((signature, b""));
        let email = rest.split_once_str(">").map_or(rest, |(email, _)| email);
        let author = Person { name: name.trim().to_str_lossy().into(), email: email.trim().to_str_lossy().into() };
        let message = data.split_once_str("\n\n").map(|(_, message)| message.to_str_lossy().into()).unwrap_or_default();
        Some(Self { id, tree, parents, author, author_date: date_of(signature), date, message })
    }

    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

impl Objects {
    /// A commit that exists only for this run: the one about to be made, or a pull request once squashed.
    pub fn commit_in_memory(&self, tree: Oid, parents: &[Oid], author: &Person, message: &str) -> Result<Oid> {
        let parents: String = parents.iter().map(|parent| format!("parent {parent}\n")).collect();
        let plain = |text: &str| text.replace(['<', '>', '\n'], "");
        let signature = format!("{} <{}> {} +0000", plain(&author.name), plain(&author.email), i64::MAX);
        let text = format!("tree {tree}\n{parents}author {signature}\ncommitter {signature}\n\n{message}");
        self.add_in_memory(Kind::Commit, text.into_bytes())
    }
}

fn headers(data: &[u8]) -> impl Iterator<Item = &[u8]> {
    data.split_str("\n").take_while(|line| !line.is_empty())
}

fn date_of(signature: &[u8]) -> i64 {
    let seconds = signature.rsplit_once_str(">").and_then(|(_, date)| date.fields().next());
    seconds.and_then(|seconds| seconds.to_str().ok()?.parse().ok()).unwrap_or_default()
}
