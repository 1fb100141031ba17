//! What the hooks need to know of the command line of `git commit`.

/// The options of `git commit` whose value is the next word, with the letters that stand for them.
const TAKES_VALUE: [(&str, Option<char>); 14] = [
    ("--message", Some('m')),
    ("--file", Some('F')),
    ("--reuse-message", Some('C')),
    ("--reedit-message", Some('c')),
    ("--template", Some('t')),
    ("--fixup", None),
    ("--squash", None),
    ("--author", None),
    ("--date", None),
    ("--cleanup", None),
    ("--trailer", None),
    ("--pathspec-from-file", None),
    ("--unified", None),
    ("--inter-hunk-context", None),
];
/// The rest of such a letter's word is its value. `-S` and `-u` never take the next word.
const LETTERS_WITH_VALUES: [char; 7] = ['m', 'F', 'C', 'c', 't', 'S', 'u'];
/// The options that take the next word among git's own options, before the command.
const GIT_TAKES_VALUE: [&str; 7] =
    ["-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"];
/// Aliases may name each other in a circle.
const ALIASES_FOLLOWED: usize = 12;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct CommitOptions {
    pub amends: bool,
    pub skips_hooks: bool,
    /// The message comes from an option, so git uses no template.
    pub has_message: bool,
    pub template: Option<String>,
    pub cleanup: Option<String>,
    pub allows_empty_message: bool,
}

impl CommitOptions {
    /// Reads the words after `git`. `None` unless the command is `commit`, or an alias of it: some versions of git run
    /// an alias in the same process, so the command line may still show its name.
    pub fn of_git(words: &[String], alias: &dyn Fn(&str) -> Option<String>) -> Option<Self> {
        let mut words = words.to_vec();
        for _ in 0..ALIASES_FOLLOWED {
            let mut at = 0;
            while words.get(at)?.starts_with('-') {
                at += if GIT_TAKES_VALUE.contains(&words[at].as_str()) { 2 } else { 1 };
            }
            if words[at] == "commit" {
                return Some(Self::of_commit(&words[at + 1..]));
            }
            words.splice(..=at, shlex::split(&alias(&words[at])?)?);
        }
        None
    }

    /// Reads the words after `commit`.
    pub fn of_commit(words: &[String]) -> Self {
        let (mut words, mut options) = (words.iter().map(String::as_str), Self::default());
        while let Some(word) = words.next().filter(|word| *word != "--") {
            if abbreviates(word, "--no-verify", 9) || flag_letters(word).contains('n') {
                options.skips_hooks = true;
            } else if abbreviates(word, "--verify", 6) {
                options.skips_hooks = false;
            }
            if let Some((option, attached)) = with_value(word) {
                let value = attached.or_else(|| words.next()).map(str::to_owned);
                match option {
                    "--template" => options.template = value,
                    "--cleanup" => options.cleanup = value,
                    "--message" | "--file" | "--reuse-message" | "--reedit-message" | "--fixup" => {
                        options.has_message = true
                    }
                    _ => {}
                }
            } else if abbreviates(word, "--amend", 4) || abbreviates(word, "--no-amend", 7) {
                options.amends = !word.starts_with("--no-");
            } else if abbreviates(word, "--allow-empty-message", 14) {
                options.allows_empty_message = true;
            }
        }
        options
    }
}

/// The option in `word` that takes a value, and that value if it is in the same word.
fn with_value(word: &str) -> Option<(&'static str, Option<&str>)> {
    if word.starts_with("--") {
        let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        return TAKES_VALUE.iter().find(|(option, _)| abbreviates(name, option, 4)).map(|(option, _)| (*option, value));
    }
    let letters = word.strip_prefix('-')?;
    let (letter, value) = letters[letters.find(LETTERS_WITH_VALUES)?..].split_at(1);
    let (option, _) = TAKES_VALUE.iter().find(|(_, short)| *short == letter.chars().next())?;
    Some((option, Some(value).filter(|value| !value.is_empty())))
}

/// The flags in a word such as `-anm`.
fn flag_letters(word: &str) -> &str {
    let letters = word.strip_prefix('-').filter(|letters| !letters.starts_with('-')).unwrap_or_default();
    letters.split(LETTERS_WITH_VALUES).next().unwrap_or_default()
}

fn abbreviates(word: &str, option: &str, shortest: usize) -> bool {
    word.len() >= shortest && option.starts_with(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Option<CommitOptions> {
        CommitOptions::of_git(&shlex::split(line).unwrap(), &|name| (name == "fix").then(|| "commit --amen".to_owned()))
    }

    #[test]
    fn amends_are_seen_however_written() {
        for line in
            ["commit --amend", "-c a=b -C . commit -a --am", "commit -mtext --amend", "fix -a", "commit -Sm --amend"]
        {
            assert!(read(line).unwrap().amends, "{line}");
        }
    }

    #[test]
    fn look_alikes_are_no_amends() {
        for line in [
            "commit -m --amend",
            "commit -am --amend",
            "commit --mess --amend",
            "commit -- --amend",
            "commit --amend --no-amend",
        ] {
            assert!(!read(line).unwrap().amends, "{line}");
        }
        assert_eq!(read("merge --amend"), None);
    }

    #[test]
    fn skipped_hooks_are_seen_however_written() {
        for line in ["commit -n", "commit -anm text", "commit --no-veri"] {
            assert!(read(line).unwrap().skips_hooks, "{line}");
        }
        for line in ["commit -m -n", "commit -mnone", "commit -uno", "commit -n --verify", "commit --no-verbose"] {
            assert!(!read(line).unwrap().skips_hooks, "{line}");
        }
    }

    #[test]
    fn a_template_is_seen_however_written() {
        for line in ["commit -t file", "commit -atfile", "commit --templ file", "commit --template=file"] {
            assert_eq!(read(line), Some(CommitOptions { template: Some("file".into()), ..CommitOptions::default() }));
        }
    }
}
