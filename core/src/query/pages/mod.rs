//! `board.md` and `status.md`: a board as a forge shows it.
//!
//! Neither page says when it was written or when a live lease ends, so a heartbeat leaves both current.

mod columns;
mod situation;

use super::board::OpenBoard;
use super::cards::Listed;
use super::sprint::points;
use crate::audit::Audit;
use crate::base::error::Result;
use crate::base::words::count;
use crate::boards::View;
use crate::document::Time;
use crate::document::edit::escape::literal;
use crate::git::Repo;
use crate::snapshot::BoardAt;

/// A forge stops rendering a page at about half a megabyte, and every change of the board stores the page again.
const ROWS_SHOWN: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Page {
    Board,
    Status,
}

impl Page {
    /// The pages that a board of this format has.
    pub fn all_of(board: &BoardAt<'_>) -> &'static [Self] {
        if board.format().conventions().page_mark.is_some() { &[Self::Board, Self::Status] } else { &[] }
    }

    /// Those that are there and carry the mark. Any other belongs to another generator.
    pub fn marked_in(board: &BoardAt<'_>) -> Result<Vec<Self>> {
        let mut marked = Vec::new();
        let Some(mark) = board.format().conventions().page_mark else { return Ok(marked) };
        if board.config()?.is_none_or(|config| config.meaning.from_future) {
            return Ok(marked);
        }
        for page in Self::all_of(board) {
            if board.text(page.path())?.and_then(Result::ok).is_some_and(|text| text.starts_with(mark)) {
                marked.push(*page);
            }
        }
        Ok(marked)
    }

    /// From the board's folder.
    pub fn path(self) -> &'static str {
        match self {
            Self::Board => "board.md",
            Self::Status => "status.md",
        }
    }
}

/// The text of each of `pages`, with `\n` line ends.
pub fn render(repo: &Repo, board: &BoardAt<'_>, pages: &[Page], now: Time) -> Result<Vec<String>> {
    if pages.is_empty() {
        return Ok(Vec::new());
    }
    let mark = board.format().conventions().page_mark.unwrap_or_default();
    // Every clone must write the same pages, so what one clone's audit doubts is left out.
    let Some(board) = OpenBoard::read(repo, *board, &Audit::default())? else { return Ok(Vec::new()) };
    let text = |page: &Page| {
        let mut sheet = Sheet(format!("{mark}. Do not edit: `kanban-guard render` writes it again. -->\n"));
        match page {
            Page::Board => columns::write(&mut sheet, &board.cards, board.rules().columns()),
            Page::Status => situation::write(&mut sheet, &board.cards, now),
        }
        sheet.0
    };
    Ok(pages.iter().map(text).collect())
}

/// A page that is being written.
struct Sheet(String);

impl Sheet {
    /// A heading or a paragraph.
    fn block(&mut self, markdown: &str) {
        self.0.extend(["\n", markdown, "\n"]);
    }

    /// A row for each story: its link and title, and then what `cells` gives as plain text under `headings`.
    fn table<const N: usize>(
        &mut self,
        stories: &[&Listed],
        headings: [&str; N],
        cells: impl Fn(&Listed) -> [String; N],
    ) {
        if stories.is_empty() {
            return self.block("None.");
        }
        self.block(&format!("| Story | Title | {} |\n|---|---|{}", headings.join(" | "), "---|".repeat(N)));
        for story in stories.iter().take(ROWS_SHOWN) {
            self.0.extend(["| [", &literal(&story.summary.id), "](", &address(&story.file.path), ") |"]);
            for cell in [&story.summary.card.title].into_iter().chain(&cells(story)) {
                self.0.extend([" ", &literal(cell), " |"]);
            }
            self.0.push('\n');
        }
        if let Some(rest) = stories.len().checked_sub(ROWS_SHOWN).filter(|rest| *rest > 0) {
            self.block(&format!("And {rest} more, which `kanban-guard list` shows."));
        }
    }
}

/// A relative link to `path`.
fn address(path: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');
    percent_encoding::utf8_percent_encode(path, ESCAPED).to_string()
}

fn cell(value: Option<&impl ToString>) -> String {
    value.map(ToString::to_string).unwrap_or_default()
}

/// "3 stories, 8 points"
fn total(stories: &[&Listed]) -> String {
    let sum = usize::try_from(points(stories.iter().map(|story| &*story.summary))).unwrap_or(0);
    format!("{} {}, {}", stories.len(), if stories.len() == 1 { "story" } else { "stories" }, count(sum, "point"))
}
