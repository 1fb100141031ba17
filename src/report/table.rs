//! Text from the repository in aligned columns.

use std::borrow::Cow;

use owo_colors::OwoColorize;
use unicode_width::UnicodeWidthStr;

use super::harmless;
use crate::base::words::clip;

pub type Row<'a> = Vec<Cow<'a, str>>;

/// A row of anything that is text.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$(std::borrow::Cow::<str>::from($cell)),*] };
}
pub(super) use row;

/// One line a row, each after `indent`. A column that is empty in every row is left out.
pub fn table(mut rows: Vec<Row<'_>>, indent: &str) -> String {
    let mut widths: Vec<usize> = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (cell, column) in rows.iter_mut().flat_map(|row| row.iter_mut().zip(0..)) {
        if !is_plain(cell) {
            *cell = harmless(&clip(cell)).into();
        }
        widths[column] = widths[column].max(width_of(cell));
    }
    let spaces = " ".repeat(widths.iter().max().unwrap_or(&0) + 2);
    let mut text =
        String::with_capacity(rows.len() * (indent.len() + widths.iter().map(|width| width + 2).sum::<usize>()));
    for row in &rows {
        text.push_str(indent);
        for (cell, width) in row.iter().zip(&widths).filter(|(_, width)| **width > 0) {
            text.push_str(cell);
            text.push_str(&spaces[..width - width_of(cell) + 2]);
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}

/// Most cells need neither cutting nor escaping, and a list may have a hundred thousand.
fn is_plain(cell: &str) -> bool {
    cell.len() <= 100 && cell.as_bytes().iter().all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'#' | b':'))
}

fn width_of(cell: &str) -> usize {
    if cell.is_ascii() { cell.len() } else { cell.width() }
}

/// A titled table, after a blank line. It is nothing if it has no rows.
pub fn section(title: &str, rows: Vec<Row<'_>>) -> String {
    if rows.is_empty() { String::new() } else { format!("\n{}\n{}", title.bold(), table(rows, "  ")) }
}

/// "llm-kanban at kanban/".
pub fn board_label(format: &str, root: &str) -> String {
    harmless(&format!("{format} at {}/", if root.is_empty() { "." } else { root }))
}

pub fn points(points: Option<i64>) -> String {
    points.map(|points| format!("{points} pt")).unwrap_or_default()
}
