//! The text of a hook's script.

use crate::base::words::shell;

const TEMPLATE: &str = include_str!("../../hooks/hook.sh");
/// How every version of the script starts.
const MARK: &str = "#!/bin/sh\n# kanban-guard hook:";
/// Starts the last line. It tells a script that was edited from one that another version wrote.
const SEAL: &str = "# Checksum of the lines above: ";

/// Without `binary`, the script asks git config where it is. `kept` names the folder for earlier hooks.
pub fn write(hook: &str, binary: Option<&str>, kept: Option<&str>) -> String {
    let line = |line: &str| match line {
        "hook=${0##*/}" => format!("hook={hook}\n"),
        "guard=" => format!("guard={}\n", binary.map(shell).unwrap_or_default()),
        "kept=" => format!("kept={}\n", kept.map(shell).unwrap_or_default()),
        _ => format!("{line}\n"),
    };
    sealed(&TEMPLATE.lines().map(line).collect::<String>())
}

pub fn is_ours(script: &str) -> bool {
    script.starts_with(MARK)
}

pub fn is_edited(script: &str) -> bool {
    // A copy of the template has no seal. That of format version 2 lacks one hook's name.
    let is_template = script == TEMPLATE || script == TEMPLATE.replace("prepare-commit-msg | ", "");
    is_ours(script) && !is_template && script.rsplit_once(SEAL).is_none_or(|(body, _)| sealed(body) != script)
}

/// The binary that the script names, if it names one.
pub fn binary(script: &str) -> Option<String> {
    shlex::split(script.lines().find_map(|line| line.strip_prefix("guard="))?)?.pop()
}

/// With FNV-1a, because the sum must be the same in every version.
fn sealed(body: &str) -> String {
    let sum = body.bytes().fold(0x811c_9dc5_u32, |sum, byte| (sum ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("{body}{SEAL}{sum:08x}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_versions_script_is_not_an_edited_one() {
        let other = sealed(&format!("{MARK} of another version\n"));
        assert!(!is_edited(&other) && !is_edited(TEMPLATE));
        assert!(is_edited(&other.replace("another", "my")) && is_edited(&(other + "make lint\n")));
    }
}
