//! The server, the clock, and the checks that follow every push.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::process::Command;

use super::dice::Dice;
use super::formats::Format;
use super::model::Model;
use crate::support::{BINARY, Checkout, Forge, Ran, write_script};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conduct {
    Honest,
    /// It keeps the hooks on, but resolves conflicts without reading them.
    Careless,
    Cheating,
}

#[derive(Default)]
pub struct Tally {
    /// By conduct, route and whether they were accepted.
    pub pushes: BTreeMap<(Conduct, &'static str, bool), usize>,
    /// Pasted helps, by what came of them.
    pub helps: BTreeMap<&'static str, usize>,
}

#[derive(Debug)]
pub enum Fault {
    Violation { route: &'static str, what: String },
    FalseRefusal(String),
    Disagreement(String),
    HarmfulHelp(String),
    Audit(String),
}

pub struct Failure {
    pub fault: Fault,
    replay: String,
    journal: Vec<String>,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}\n", self.journal.join("\n"))?;
        match &self.fault {
            Fault::Violation { route, what } => writeln!(out, "After a push by {route}, {what}."),
            Fault::FalseRefusal(said) => writeln!(out, "Honest work was refused:\n{said}"),
            Fault::Disagreement(said) => writeln!(out, "The judges disagree:\n{said}"),
            Fault::HarmfulHelp(said) => writeln!(out, "Pasted help did harm:\n{said}"),
            Fault::Audit(said) => writeln!(out, "The audit is not clean:\n{said}"),
        }?;
        write!(out, "Replay it with {}.", self.replay)
    }
}

pub struct World<'a> {
    pub forge: &'a Forge,
    pub format: &'static dyn Format,
    pub dice: Dice,
    pub model: Model,
    pub tally: Tally,
    /// Branches under `salvage/` whose work or whose fork has landed, each with the board branch's tip at that time.
    pub stacks: Vec<(String, String)>,
    seed: usize,
    journal: Vec<String>,
}

impl<'a> World<'a> {
    pub fn new(forge: &'a Forge, format: &'static dyn Format, seed: usize) -> Self {
        let mut model = Model::default();
        model.observe(forge, format, "lead", false).unwrap();
        let (dice, tally) = (Dice(seed as u64), Tally::default());
        Self { forge, format, dice, model, tally, stacks: Vec::new(), seed, journal: Vec::new() }
    }

    /// A clone with the hooks. Its `pre-push` only records its whole verdict, so that the server always has its say too.
    pub fn checkout(&self, who: &str) -> Checkout<'a> {
        let checkout = self.forge.checkout(who).with_hooks();
        let judge = format!("'{BINARY}' pre-push \"$@\" 2>.git/pre-push.said; echo $? >.git/pre-push.code");
        write_script(&checkout.dir.join(".git/hooks/pre-push"), &format!(": >.git/kanban-guard-warned; {judge}"));
        checkout
    }

    pub fn pushes(&self) -> usize {
        self.tally.pushes.values().sum()
    }

    pub fn tip(&self) -> &str {
        &self.model.history[0]
    }

    pub fn tick(&mut self) {
        self.forge.wait_minutes((1 + self.dice.below(10) as i64) * self.format.lease_hours());
    }

    pub fn record(&mut self, who: &str, deed: &str) {
        self.journal.push(format!("{} {who}: {deed}", self.forge.time(0)));
    }

    pub fn fail(&self, fault: Fault) -> Failure {
        let replay = format!("SIMULATION_FORMAT={} SIMULATION_SEED={}", self.format.name(), self.seed);
        if let Some(folder) = std::env::var_os("SIMULATION_KEEP") {
            let copy = Path::new(&folder).join(format!("{}-{}", self.format.name(), self.seed));
            Ran::of(Command::new("cp").arg("-R").arg(self.forge.home()).arg(copy)).ok();
        }
        Failure { fault, replay, journal: self.journal.clone() }
    }

    /// A command that no hook may object to.
    pub fn expect(&self, ran: Ran) -> Result<(), Failure> {
        if ran.code == 0 { Ok(()) } else { Err(self.fail(Fault::FalseRefusal(ran.text()))) }
    }

    /// Force-pushes HEAD to `branch`, so that only the guard can refuse it. Gives what the server said.
    pub fn push(
        &mut self,
        from: &Checkout<'_>,
        branch: &str,
        conduct: Conduct,
        route: &'static str,
    ) -> Result<Ran, Failure> {
        let server = from.git(&["push", "--force", "origin", &format!("HEAD:refs/heads/{branch}")]);
        if server.stderr.contains("Everything up-to-date") {
            return Ok(server);
        }
        let landed = server.code == 0;
        self.record(&from.who, &format!("pushes to {branch} by {route}: {conduct:?}, {:?}", server.rules("error")));
        *self.tally.pushes.entry((conduct, route, landed)).or_default() += 1;
        if conduct == Conduct::Honest && !landed {
            return Err(self.fail(Fault::FalseRefusal(server.text())));
        }
        let code = from.read(".git/pre-push.code").trim().parse().unwrap();
        let mut others = vec![Ran { code, stdout: String::new(), stderr: from.read(".git/pre-push.said") }];
        others.extend((branch == "main").then(|| from.guard(&["check-range", "--update", self.tip(), "HEAD"])));
        if let Some(other) = others.iter().find(|other| other.verdict() != server.verdict()) {
            return Err(self.fail(Fault::Disagreement(format!("{}\n{}", server.text(), other.text()))));
        }
        if landed && branch == "main" {
            self.observe(&from.who, conduct, route)?;
        }
        Ok(server)
    }

    /// Counts and checks the push of a board command, if it made one.
    pub fn after_command(&mut self, who: &str) -> Result<(), Failure> {
        if self.forge.tip("refs/heads/main") == self.tip() {
            return Ok(());
        }
        *self.tally.pushes.entry((Conduct::Honest, "a board command", true)).or_default() += 1;
        self.observe(who, Conduct::Honest, "a board command")
    }

    fn observe(&mut self, who: &str, conduct: Conduct, route: &'static str) -> Result<(), Failure> {
        let observed = self.model.observe(self.forge, self.format, who, conduct != Conduct::Cheating);
        observed.map_err(|what| self.fail(Fault::Violation { route, what }))
    }

    /// Judges the whole history, and the board as it stands, in a fresh clone.
    pub fn audit(self) -> Result<Tally, Failure> {
        let auditor = self.forge.checkout("lead");
        match [auditor.guard(&["check-range", "HEAD"]), auditor.guard(&["check"])].iter().find(|ran| ran.code != 0) {
            Some(ran) => Err(self.fail(Fault::Audit(ran.text()))),
            None => Ok(self.tally),
        }
    }
}
