//! One world: a guarded server, its board, and the checks that follow each step.

use std::collections::BTreeMap;

use super::ledger::Ledger;
use crate::simulation::dice::Dice;
use crate::simulation::formats::{self, Deed, Format};
use crate::support::llm::SETTINGS;
use crate::support::{Checkout, Forge, Ran};

/// How often each step was taken.
pub type Tally = BTreeMap<&'static str, usize>;

pub struct Board {
    pub format: &'static dyn Format,
    /// What the settings say of it.
    settings: &'static str,
    /// The options with which `new` makes a story that can be claimed.
    pub new: &'static str,
    pub has_heartbeats: bool,
    /// The status that a story is sent back to, where there is one.
    pub rework: Option<&'static str>,
    /// The holder of a story that is sent back must claim it again.
    pub hand_in_ends_lease: bool,
}

const PLAIN: Board = Board {
    format: formats::ALL[0],
    settings: "",
    new: "",
    has_heartbeats: false,
    rework: None,
    hand_in_ends_lease: false,
};
pub const BOARDS: [Board; 5] = [
    Board {
        new: "--points 2 --status ready --criterion Works --acceptance-owner lead",
        has_heartbeats: true,
        rework: Some("in-progress"),
        ..PLAIN
    },
    Board { format: formats::ALL[1], ..PLAIN },
    Board { format: formats::ALL[2], ..PLAIN },
    Board {
        format: formats::ALL[4],
        settings: "boards: [{format: backlog-md, claims: true}]\n",
        has_heartbeats: true,
        rework: Some("'In Progress'"),
        hand_in_ends_lease: true,
        ..PLAIN
    },
    Board {
        new: "--points 2 --status ready --criterion Works",
        has_heartbeats: true,
        rework: Some("in-progress"),
        ..PLAIN
    },
];

impl Board {
    /// The options of `move` for a hand-in or for closing.
    pub fn moving(&self, deed: Deed) -> String {
        format!("--to '{}'", self.format.move_options(deed).join("' '"))
    }
}

pub struct Site<'a> {
    pub forge: &'a Forge,
    pub board: &'static Board,
    pub lead: Checkout<'a>,
    pub dice: Dice,
    pub ledger: Ledger,
    pub tally: Tally,
    journal: Vec<String>,
}

impl<'a> Site<'a> {
    pub fn new(forge: &'a Forge, seed: usize, settings: &str) -> Self {
        let (board, mut dice) = (&BOARDS[seed % BOARDS.len()], Dice(seed as u64));
        let settings =
            format!("maintainers: [lead]\nactors: {{lead: [lead@example.com]}}\n{}{settings}", board.settings);
        let files = board.format.files();
        let mut files: Vec<(&str, &str)> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
        files.extend([(SETTINGS, settings.as_str()), ("src/app", "app\n")]);
        let lead = forge.seed(&files).checkout("lead");
        let mut journal = vec![format!("The format is {}.", board.format.name())];
        if dice.percent(35) {
            lead.run("kanban-guard init --branch kanban; git add -A; git commit -qm 'Move the board'; git push -q");
            journal.push("The board has a branch of its own.".into());
        }
        Self { forge, board, lead, dice, ledger: Ledger::default(), tally: Tally::new(), journal }
    }

    pub fn record(&mut self, who: &str, deed: &'static str, about: &str) {
        *self.tally.entry(deed).or_default() += 1;
        self.journal.push(format!("{} {who}: {deed} {about}", self.forge.time(0)));
    }

    /// Runs commands that nothing may refuse.
    pub fn honest(&self, here: &Checkout<'_>, script: &str) -> Result<Ran, String> {
        let ran = here.sh(script);
        if ran.code == 0 {
            Ok(ran)
        } else {
            Err(self.failure(&format!("An honest step was refused:\n{script}\n{}", ran.text())))
        }
    }

    /// Runs commands that end in a push to `main`. If they are `honest`, it must land.
    pub fn deliver(&mut self, here: &Checkout<'_>, script: &str, is_honest: bool) -> Result<(), String> {
        let ran = if is_honest { self.honest(here, script)? } else { here.sh(script) };
        let files = if ran.code == 0 {
            self.forge.git(&["ls-tree", "--name-only", "main", "src/"]).stdout
        } else {
            String::new()
        };
        match self.ledger.landed(&files) {
            Some(file) => Err(self.failure(&format!("Stale code is on main: {file}, after\n{script}\n{}", ran.text()))),
            None => Ok(()),
        }
    }

    pub fn failure(&self, what: &str) -> String {
        if let Some(folder) = std::env::var_os("SIMULATION_KEEP") {
            Ran::of(std::process::Command::new("cp").arg("-R").arg(self.forge.home()).arg(folder)).ok();
        }
        format!("{}\n{what}", self.journal.join("\n"))
    }
}

/// The end of the lease, from a command's JSON.
pub fn lease_of(ran: &Ran) -> String {
    ran.json()["item"]["lease_until"].as_str().unwrap_or_default().to_owned()
}
