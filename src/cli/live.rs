//! A fleet's live lines, which stay at the foot of a terminal while its events scroll above them.

use console::{Term, truncate_str};

use super::output;
use super::session::variable;
use crate::act::fleet::FleetOverview;
use crate::base::error::Result;
use crate::report::fleet::live;

/// So much of the screen is left for the latest events.
const EVENT_LINES: usize = 4;

pub struct LiveView {
    terminal: Term,
    pub overview: Option<FleetOverview>,
    /// What is on the screen now.
    drawn: Vec<String>,
}

impl LiveView {
    /// `None` unless standard output is a terminal that can move its cursor.
    pub fn of_terminal() -> Option<Self> {
        let terminal = Term::stdout();
        let can_draw = terminal.is_term() && variable("TERM").is_none_or(|name| name != "dumb");
        can_draw.then(|| Self { terminal, overview: None, drawn: Vec::new() })
    }

    pub fn print_above(&mut self, text: &str) -> Result<()> {
        let (height, width) = self.terminal.size();
        let (height, width) = (usize::from(height), usize::from(width).max(2));
        let lines = self.overview.iter().flat_map(|overview| live(overview, height.saturating_sub(EVENT_LINES)));
        let lines: Vec<String> = lines.map(|line| truncate_str(&line, width - 1, "…").into_owned()).collect();
        if text.is_empty() && lines == self.drawn {
            return Ok(());
        }
        // A terminal that has become narrower has wrapped the old lines.
        let rows = self.drawn.iter().map(|line| console::measure_text_width(line).div_ceil(width).max(1)).sum();
        // The terminal's own functions are used, because `NO_COLOR` strips all codes from what is written.
        let _ = self.terminal.clear_line().and_then(|()| self.terminal.move_cursor_up(rows));
        let _ = self.terminal.clear_to_end_of_screen();
        self.drawn = lines;
        output::to_stdout(&self.drawn.iter().fold(text.to_owned(), |text, line| text + line + "\n"))
    }
}

impl Drop for LiveView {
    fn drop(&mut self) {
        self.overview = None;
        let _ = self.print_above("");
    }
}
