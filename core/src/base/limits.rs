//! Bounds on everything a pusher controls, each far above real use.

const MIB: usize = 1 << 20;

/// An item or configuration file, and what its YAML aliases expand to.
pub const FILE_BYTES: usize = 4 * MIB;
pub const YAML_DEPTH: usize = 64;
/// Each line and each YAML value costs many times its bytes once it is parsed.
pub const FILE_LINES: usize = 200_000;
pub const YAML_VALUES: usize = 200_000;
/// Keys at the top of a frontmatter, which are looked up one by one.
pub const FIELDS: usize = 1000;
/// A commit with its message, or an annotated tag.
pub const COMMIT_BYTES: usize = 16 * MIB;
/// One folder's listing: about 800,000 entries.
pub const TREE_BYTES: usize = 32 * MIB;
pub const FOLDER_DEPTH: usize = 256;
/// Files and folders visited to compare two commits. A few nested trees can spell billions of paths.
pub const PATHS_COMPARED: usize = 500_000;
/// The length of those paths together.
pub const PATH_BYTES_COMPARED: usize = 32 * MIB;
pub const MERGE_PARENTS: usize = 128;
/// How many commits back an item or a claim is followed.
pub const COMMITS_FOLLOWED: usize = 10_000;
/// Entries under the `boards` setting.
pub const BOARDS: usize = 1024;
/// Statuses, types or stages that one board declares.
pub const STATUSES: usize = 256;
/// `Kanban-Claim` and `Kanban-Override` lines in one message.
pub const MESSAGE_DIRECTIVES: usize = 10_000;
/// What one rule reports of one file in one commit. More would change no verdict and help nobody.
pub const FINDINGS_PER_FILE: usize = 100;

pub fn mebibytes(bytes: usize) -> String {
    if bytes.is_multiple_of(MIB) { format!("{} MiB", bytes / MIB) } else { format!("{bytes} bytes") }
}
