//! The server, the clock, and the checks that follow every push.

use std::collections::BTreeMap;
use std::fmt;

use super::dice::Dice;
use super::model::Model;
use crate::support::{BINARY, Checkout, Forge, Ran, write_script};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conduct {
    Honest,
    Cheating,
}

/// The number of pushes by conduct, route and whether they were accepted.
pub type Tally = BTreeMap<(Conduct, &'static str, bool), usize>;

#[derive(Debug)]
pub enum Fault {
    Violation { route: &'static str, what: String },
    FalseRefusal(String),
    Disagreement(String),
    Audit(String),
}

pub struct Failure {
    pub fault: Fault,
    seed: usize,
    journal: Vec<String>,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}\n", self.journal.join("\n"))?;
        match &self.fault {
            Fault::Violation { route, what } => writeln!(out, "After a push by {route}, {what}."),
            Fault::FalseRefusal(said) => writeln!(out, "Honest work was refused:\n{said}"),
            Fault::Disagreement(said) => writeln!(out, "The judges disagree:\n{said}"),
            Fault::Audit(said) => writeln!(out, "The audit is not clean:\n{said}"),
        }?;
        write!(out, "Replay it with SIMULATION_SEED={}.", self.seed)
    }
}

pub struct World<'a> {
    pub forge: &'a Forge,
    pub dice: Dice,
    pub model: Model,
    seed: usize,
    tally: Tally,
    journal: Vec<String>,
}

impl<'a> World<'a> {
    pub fn new(forge: &'a Forge, seed: usize) -> Self {
        let mut model = Model::default();
        model.observe(forge, "lead").unwrap();
        Self { forge, dice: Dice(seed as u64), model, seed, tally: Tally::new(), journal: Vec::new() }
    }

    /// A clone with the hooks. Its `pre-push` only records its verdict, so that the server always has its say too.
    pub fn checkout(&self, who: &str) -> Checkout<'a> {
        let checkout = self.forge.checkout(who).with_hooks();
        let record = format!("'{BINARY}' pre-push \"$@\" 2>.git/pre-push.said; echo $? >.git/pre-push.code");
        write_script(&checkout.dir.join(".git/hooks/pre-push"), &record);
        checkout
    }

    pub fn pushes(&self) -> usize {
        self.tally.values().sum()
    }

    pub fn tick(&mut self) {
        self.forge.wait_minutes(1 + self.dice.below(10) as i64);
    }

    pub fn record(&mut self, who: &str, deed: &str) {
        self.journal.push(format!("{} {who}: {deed}", self.forge.time(0)));
    }

    pub fn fail(&self, fault: Fault) -> Failure {
        Failure { fault, seed: self.seed, journal: self.journal.clone() }
    }

    /// Force-pushes HEAD to `branch`, so that only the guard can refuse it.
    pub fn push(
        &mut self,
        from: &Checkout<'_>,
        branch: &str,
        conduct: Conduct,
        route: &'static str,
    ) -> Result<(), Failure> {
        let server = from.git(&["push", "--force", "origin", &format!("HEAD:refs/heads/{branch}")]);
        if server.stderr.contains("Everything up-to-date") {
            return Ok(());
        }
        let landed = server.code == 0;
        self.record(&from.who, &format!("pushes to {branch} by {route}: {conduct:?}, {:?}", server.rules("error")));
        *self.tally.entry((conduct, route, landed)).or_default() += 1;
        if conduct == Conduct::Honest && !landed {
            return Err(self.fail(Fault::FalseRefusal(server.text())));
        }
        let code = from.read(".git/pre-push.code").trim().parse().unwrap();
        let mut others = vec![Ran { code, stdout: String::new(), stderr: from.read(".git/pre-push.said") }];
        others.extend(
            (branch == "main").then(|| from.guard(&["check-range", "--update", &self.model.history[0], "HEAD"])),
        );
        if let Some(other) = others.iter().find(|other| other.verdict() != server.verdict()) {
            return Err(self.fail(Fault::Disagreement(format!("{}\n{}", server.text(), other.text()))));
        }
        if landed && branch == "main" {
            self.model.observe(self.forge, &from.who).map_err(|what| self.fail(Fault::Violation { route, what }))?;
        }
        Ok(())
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
