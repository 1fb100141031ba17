//! A brief as Markdown. Some clients cut a longer text without a word, so it is cut here, and says where.

use super::harmless;
use crate::base::words::{clip, list, shell};
use crate::git::short;
use crate::query::brief::{Brief, Delivered};
use crate::query::work::EarlierWork;

const MOST_CHARACTERS: usize = 9_900;

struct BriefSection {
    title: String,
    text: String,
    /// The command that shows all of it.
    source: String,
    /// Its end matters more than its start.
    is_log: bool,
}

pub fn text(brief: &Brief) -> String {
    let id = shell(&clip(&brief.id));
    let of_item = |title: &str, text: &str| BriefSection {
        title: format!("\n## {title}\n\n"),
        text: plain(text),
        source: format!("kanban-guard show {id}"),
        is_log: false,
    };
    let bullets = |lines: Vec<String>| lines.iter().map(|line| format!("- {line}\n")).collect::<String>();
    let reason = |text: &str| if text.is_empty() { "No reason was given.".to_owned() } else { text.to_owned() };
    let heading = format!("# {}\n\n", plain(&format!("{}: {}", clip(&brief.id), clip(&brief.title))));
    let mut sections = vec![
        BriefSection { title: String::new(), ..of_item("", &brief.parts.story) },
        of_item("Acceptance criteria", &brief.parts.criteria),
        of_item("Why it was sent back", &brief.sent_back.as_deref().map(reason).unwrap_or_default()),
        of_item("Why earlier attempts failed", &bullets(brief.failures.iter().map(|why| reason(why)).collect())),
        of_item("Work so far", &bullets(brief.branches.iter().map(|work| earlier(&brief.id, work)).collect())),
        of_item("What it builds on", &bullets(brief.dependencies.iter().map(delivered).collect())),
        BriefSection { is_log: true, ..of_item("Log", &brief.parts.log) },
    ];
    if let Some(instructions) = &brief.instructions {
        let source = format!("git show {}", shell(&clip(&instructions.revision)));
        sections.push(BriefSection { source, ..of_item("How to work here", &instructions.text) });
    }
    sections.retain(|section| !section.text.is_empty());
    let room = MOST_CHARACTERS.saturating_sub(length(&heading));
    let shares = shares(&sections, room);
    heading + &sections.iter().zip(shares).map(|(section, share)| section.within(share)).collect::<String>()
}

pub fn sent_back(id: &str, why: &str) -> String {
    let why = if why.is_empty() { String::new() } else { format!(": {}", clip(why)) };
    harmless(&format!("Your story {} was sent back{why}", clip(id)))
}

/// What to do about a branch that has work for the item `id`.
pub fn earlier(id: &str, work: &EarlierWork) -> String {
    if work.is_current {
        return format!("Its work so far is on the branch {}. Go on there.", clip(&work.branch));
    }
    let adopt = format!("kanban-guard adopt {} --from {}", shell(id), shell(&work.branch));
    format!("An earlier attempt is on the branch {}. `{adopt}` brings it in.", clip(&work.branch))
}

fn delivered(dependency: &Delivered) -> String {
    let Delivered { id, title, status, hand_in, files, evidence } = dependency;
    let mut line = format!("{} \"{}\" is {}.", clip(id), clip(title), clip(status));
    if let Some(hand_in) = hand_in {
        line += &format!(" It handed in {} at {}.", clip(&hand_in.branch), short(hand_in.commit));
    }
    if !files.is_empty() {
        line += &format!(" It changed {}.", list(files.iter().map(|path| clip(path)), "and"));
    }
    if !evidence.is_empty() {
        line += &format!(" Evidence: {}", clip(&evidence.split_whitespace().collect::<Vec<_>>().join(" ")));
    }
    line
}

/// Each section's room: all that it needs, or an equal part of what the shorter ones leave. The log gets at most a little.
fn shares(sections: &[BriefSection], mut room: usize) -> Vec<usize> {
    const MOST_FOR_THE_LOG: usize = 1_000;
    let need =
        |section: &BriefSection| if section.is_log { section.size().min(MOST_FOR_THE_LOG) } else { section.size() };
    let mut order: Vec<usize> = (0..sections.len()).collect();
    order.sort_by_key(|at| need(&sections[*at]));
    let mut shares = vec![0; sections.len()];
    for (done, at) in order.into_iter().enumerate() {
        shares[at] = need(&sections[at]).min(room / (sections.len() - done));
        room -= shares[at];
    }
    shares
}

impl BriefSection {
    fn size(&self) -> usize {
        length(&self.title) + length(&self.text) + 1
    }

    fn within(&self, room: usize) -> String {
        if self.size() <= room {
            return format!("{}{}\n", self.title, self.text);
        }
        let notice = format!("(Cut here. `{}` has all of it.)", self.source);
        let kept = room.saturating_sub(length(&self.title) + length(&notice) + 2);
        if self.is_log {
            let tail: Vec<char> = fitting(self.text.chars().rev(), kept).collect();
            let tail: String = tail.into_iter().rev().collect();
            let whole_lines = tail.split_once('\n').map_or(&*tail, |(_, rest)| rest);
            return format!("{}{notice}\n{whole_lines}\n", self.title);
        }
        format!("{}{}\n{notice}\n", self.title, fitting(self.text.chars(), kept).collect::<String>())
    }
}

/// JavaScript's count, by which an emoji is two characters.
fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

fn fitting(characters: impl Iterator<Item = char>, room: usize) -> impl Iterator<Item = char> {
    characters.scan(room, |left, c| {
        *left = left.checked_sub(c.len_utf16())?;
        Some(c)
    })
}

fn plain(text: &str) -> String {
    let lines: Vec<String> =
        text.trim_matches('\n').lines().map(|line| harmless(&line.replace('\t', "    "))).collect();
    lines.join("\n").trim_end().to_owned()
}
