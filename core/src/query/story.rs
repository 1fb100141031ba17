//! An item's body in the parts that a reviewer or a new holder reads.

use crate::document::{Document, markdown};
use crate::model::item::Item;

const CRITERIA: &str = "acceptance criteria";
const EVIDENCE: &str = "evidence";
/// What starts the evidence in a note, where a format has no section for it.
const EVIDENCE_IN_A_NOTE: &str = "Evidence: ";

/// Each is Markdown, as the item has it.
#[derive(Debug, Clone, Default)]
pub struct StoryParts {
    /// All that is none of the others.
    pub story: String,
    pub criteria: String,
    /// The criteria that are not ticked, counted from 1.
    pub unticked: Vec<usize>,
    pub evidence: String,
    pub log: String,
}

impl StoryParts {
    pub fn of(item: &Item) -> Self {
        let Ok(document) = Document::split(&item.text) else { return Self::default() };
        let entries = item.logs.iter().flat_map(|log| &log.entries).map(|entry| entry.line);
        let log_start = entries.filter(|line| *line >= document.body_line).min().unwrap_or(u32::MAX);
        let log_titles: Vec<String> = item.logs.iter().map(|log| markdown::title(&log.name)).collect();
        let known: Vec<&str> = log_titles.iter().map(String::as_str).chain([CRITERIA, EVIDENCE]).collect();
        let all: Vec<&str> = item.text.lines().collect();
        let mut parts = Self::default();
        let mut boxes = Vec::new();
        for section in markdown::sections(document.body, document.body_line, &known) {
            let says_something = section.lines.iter().any(|line| !line.commented && !line.text.trim().is_empty());
            if says_something && !section.title.is_empty() && !known.contains(&&*section.title) {
                let heading = all.get((section.line as usize).saturating_sub(1));
                parts.story.extend([heading.copied().unwrap_or_default(), "\n"]);
            }
            // Some formats have their log at the end of whatever section is last.
            let has_log = section.lines.iter().any(|it| it.number == log_start);
            for line in section.lines.iter().filter(|line| says_something && !line.commented) {
                let part = match section.title.as_str() {
                    title if log_titles.iter().any(|log| log == title) => &mut parts.log,
                    _ if has_log && line.number >= log_start => &mut parts.log,
                    CRITERIA => {
                        boxes.extend(line.checkbox);
                        &mut parts.criteria
                    }
                    EVIDENCE => &mut parts.evidence,
                    _ => &mut parts.story,
                };
                part.extend([line.text, "\n"]);
            }
        }
        parts.unticked = (1..).zip(boxes).filter(|(_, is_ticked)| !is_ticked).map(|(number, _)| number).collect();
        if parts.evidence.trim().is_empty() {
            parts.evidence = evidence_in_notes(document.body);
        }
        for part in [&mut parts.story, &mut parts.criteria, &mut parts.evidence, &mut parts.log] {
            *part = part.trim_matches(['\r', '\n']).to_owned();
        }
        parts
    }
}

/// From each mark to the end of its note.
fn evidence_in_notes(body: &str) -> String {
    let mut found = Vec::new();
    let mut is_inside = false;
    for line in body.lines() {
        let starts_entry = markdown::list_item(line).is_some_and(|text| text.starts_with(|c: char| c.is_ascii_digit()));
        if let Some((_, evidence)) = line.split_once(EVIDENCE_IN_A_NOTE) {
            found.extend(evidence.split(EVIDENCE_IN_A_NOTE));
            is_inside = true;
        } else if starts_entry || line.starts_with(['#', '<']) || line.starts_with("**") {
            is_inside = false;
        } else if is_inside {
            found.push(line);
        }
    }
    found.join("\n")
}
