use std::process::{Command, Stdio};

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.stdin(Stdio::null()).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Both streams, without the prefix and padding that git gives a server's lines.
    pub fn text(&self) -> String {
        let plain = |line: &str| format!("{}\n", line.strip_prefix("remote: ").unwrap_or(line).trim_end());
        self.stdout.lines().chain(self.stderr.lines()).map(plain).collect()
    }

    /// The rules reported at `level`, sorted, each once.
    pub fn rules(&self, level: &str) -> Vec<String> {
        let rule = |line: &str| {
            Some(
                line.trim_start_matches("GL-HOOK-ERR: ")
                    .strip_prefix(level)?
                    .strip_prefix('[')?
                    .split_once(']')?
                    .0
                    .to_owned(),
            )
        };
        let rules: std::collections::BTreeSet<String> = self.text().lines().filter_map(rule).collect();
        rules.into_iter().collect()
    }

    /// What two judges must agree on: the exit code, the errors and the warnings.
    pub fn verdict(&self) -> (i32, Vec<String>, Vec<String>) {
        (self.code, self.rules("error"), self.rules("warning"))
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}", self.text()))
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, 0, "{}", self.text());
        self
    }

    /// Accepted without a finding.
    #[track_caller]
    pub fn clean(self) -> Self {
        self.warned(&[])
    }

    /// Accepted with exactly these warnings.
    #[track_caller]
    pub fn warned(self, rules: &[&str]) -> Self {
        assert_eq!(self.rules("warning"), sorted(rules), "{}", self.text());
        self.ok()
    }

    /// Refused for exactly these rules.
    #[track_caller]
    pub fn refused(self, rules: &[&str]) -> Self {
        assert_eq!((self.code, self.rules("error")), (1, sorted(rules)), "{}", self.text());
        self
    }

    /// Not judged, for a cause that includes `words`.
    #[track_caller]
    pub fn unjudged(self, words: &str) -> Self {
        assert_eq!(self.code, 2, "{}", self.text());
        self.says(words)
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text().contains(words), "no {words:?} in:\n{}", self.text());
        self
    }

    /// Compares the output with `snapshots/rule-NAME.snap`. Every rule has one.
    #[track_caller]
    pub fn snapshot(self, rule: &str) -> Self {
        assert!(self.text().contains(&format!("[{rule}]")), "{}", self.text());
        insta::with_settings!({ snapshot_path => "../snapshots", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(format!("rule-{rule}"), self.text());
        });
        self
    }
}

fn sorted(rules: &[&str]) -> Vec<String> {
    let mut rules: Vec<String> = rules.iter().map(|rule| (*rule).to_owned()).collect();
    rules.sort();
    rules
}
