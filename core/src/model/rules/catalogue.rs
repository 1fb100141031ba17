//! Every rule, once. `explain`, the rules page and the `rules` setting all read this table.

use super::{About, Level};

macro_rules! catalogue {
    ($($rule:ident { $($field:ident: $value:expr,)* })*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule { $($rule),* }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$rule),*];

            pub fn about(self) -> &'static About {
                match self { $(Self::$rule => &About { $($field: $value),* }),* }
            }
        }
    };
}

catalogue! {
    Unreadable {
        name: "unreadable",
        level: Level::Error,
        formats: "all",
        summary: "An item cannot be read",
        when: "The file is not UTF-8, has no frontmatter or an unclosed one, has invalid YAML, a duplicate key or \
            conflict markers outside a code fence, or is a symlink or a submodule. It is a warning for what only \
            looks like part of a board and is not judged: a name like `WB-003.MD`, or a folder that is a link.",
        why: "What cannot be read cannot be judged, and the board's own tool would skip it or misread it.",
        bad: "`title: Export: the report`",
        good: "`title: \"Export: the report\"`",
    }
    LimitExceeded {
        name: "limit-exceeded",
        level: Level::Error,
        formats: "all",
        summary: "A file, commit or folder is beyond a size limit",
        when: "An item or configuration file is over 4 MiB, its YAML is nested over 64 deep or its aliases expand \
            past 4 MiB; or a commit is beyond one of the limits on messages, folders, parents and paths.",
        why: "A server must answer every push quickly and in bounded memory.",
        bad: "a 10 MiB test log pasted into a story",
        good: "the log in a file of its own, linked from the story",
    }
    UnknownSchemaVersion {
        name: "unknown-schema-version",
        level: Level::Error,
        formats: "llm-kanban, generic, backlog-md",
        summary: "A file has a schema version this guard does not know",
        when: "A changed item's version is missing or unknown, or was from the future before the change; or \
            `schema.yaml` names an unknown version while it or a story changes. Nothing else is reported for \
            that file.",
        why: "A later version may give the same fields another meaning, so judging it would be a guess.",
        bad: "`schema_version: 2`",
        good: "`schema_version: 1`",
    }
    InvalidField {
        name: "invalid-field",
        level: Level::Error,
        formats: "all",
        summary: "A field is missing, mistyped or outside its set",
        when: "A required field is missing, or a value has the wrong type or is not one the format allows. Each \
            format's page lists its fields.",
        why: "Frontmatter is the board's database, and every tool that reads it relies on these types.",
        bad: "`points: 4`",
        good: "`points: 5`",
    }
    IdMismatch {
        name: "id-mismatch",
        level: Level::Error,
        formats: "llm-kanban, pi-kanban",
        summary: "An item's id is not its file's name",
        when: "`id` differs from the file's name, or a story is not directly in `stories/`.",
        why: "Tools find an item by its file's name and refer to it by its id.",
        bad: "`id: WB-004` in `WB-003.md`",
        good: "`id: WB-003` in `WB-003.md`",
    }
    DuplicateId {
        name: "duplicate-id",
        level: Level::Error,
        formats: "all",
        summary: "Two items have one id",
        when: "Two files hold the same id or slug; or both sides of a merge added one id, and the merge replaces \
            the board branch's item with one of another title or creation time.",
        why: "Clones issue ids without asking each other, and git merges the two files without a word.",
        bad: "two branches each add `task-7`, and a merge keeps both",
        good: "the merge renumbers the newcomer to `task-8`",
    }
    ItemDeleted {
        name: "item-deleted",
        level: Level::Error,
        formats: "llm-kanban, maildir, generic",
        summary: "An item is deleted",
        when: "A story is deleted, renamed or moved; a maildir task that is not open disappears; or an item of a \
            generic board is deleted without `allow_delete`.",
        why: "An item is the record of its work, and keeping it stops its id from being issued again.",
        bad: "`git rm kanban/stories/WB-001.md`",
        good: "closing WB-001 with `superseded_by: WB-002`",
    }
    ImmutableField {
        name: "immutable-field",
        level: Level::Error,
        formats: "llm-kanban, pi-kanban, generic",
        summary: "A field that is written once changes",
        when: "`created` changes; `completed`, `accepted_by` or `superseded_by` changes on a story that was already \
            done; or a field listed under `immutable` changes. A missing or invalid value may be set.",
        why: "These fields say what happened, and reports are built on them.",
        bad: "`created: 2026-06-01` becomes `2026-05-01`",
        good: "`updated` changes instead",
    }
    IllegalTransition {
        name: "illegal-transition",
        level: Level::Error,
        formats: "all",
        summary: "An item makes a move its board does not allow",
        when: "The change of status is not in the board's table of transitions, a new item starts where it may not, \
            or replaying the item's new log entries does not lead to where it now is.",
        why: "A skipped status is a skipped claim or review.",
        bad: "`ready` to `done` in one commit",
        good: "`ready`, `in-progress`, `in-review`, `done`, a commit each",
    }
    LogRewritten {
        name: "log-rewritten",
        level: Level::Error,
        formats: "all",
        summary: "An append-only log loses or changes an entry",
        when: "An old line of Activity, a history entry, a comment, a maildir entry or a line of an `append_only` \
            section is changed, removed or reordered. New entries may stand between old ones, but in a log that is \
            replayed, not above an older change of state.",
        why: "The log is how the next agent learns what happened.",
        bad: "correcting the author of an old Activity line",
        good: "adding a line that says who it really was",
    }
    DanglingReference {
        name: "dangling-reference",
        level: Level::Error,
        formats: "all",
        summary: "A reference names no item",
        when: "A new dependency or other reference names the item itself or one that does not exist, or `epic` \
            names a story that is not an epic. It is a warning on Backlog.md boards and with the maildir-shared \
            backend.",
        why: "A dependency on nothing can never be met.",
        bad: "`depends_on: [WB-099]` with no such story",
        good: "adding WB-099 in the same commit",
    }
    DependencyCycle {
        name: "dependency-cycle",
        level: Level::Error,
        formats: "llm-kanban, maildir, generic",
        summary: "Dependencies form a cycle",
        when: "A new dependency leads back to the item that has it, in one commit or when two branches are merged.",
        why: "No item in a cycle can ever be claimed.",
        bad: "WB-001 depends on WB-002, which depends on WB-001",
        good: "only one of the two depends on the other",
    }
    DependencyOpen {
        name: "dependency-open",
        level: Level::Error,
        formats: "llm-kanban, maildir, generic",
        summary: "An item is claimed before its dependencies are done",
        when: "A claim is made while a dependency is not done. On an llm-kanban board, one that the same commit \
            removes still counts. A command also refuses to claim an epic that has open children, or an item whose \
            epic waits. A command that closes an item while a dependency is open only warns.",
        why: "Work on top of unfinished work has to be done twice.",
        bad: "claiming WB-002 while WB-001, which it depends on, is in review",
        good: "claiming it once WB-001 is done",
    }
    BlockedIncomplete {
        name: "blocked-incomplete",
        level: Level::Error,
        formats: "llm-kanban",
        summary: "A blocker does not say who must do what",
        when: "`blocked` is true without `blocked_owner`, `blocked_since` and `action_needed`.",
        why: "Nobody clears a blocker that names nobody.",
        bad: "`blocked: true` alone",
        good: "`blocked: true` with all three fields",
    }
    NotReady {
        name: "not-ready",
        level: Level::Error,
        formats: "llm-kanban",
        summary: "A story is not fit to be ready or claimed",
        when: "A ready story, or one being claimed from `ready`, lacks points, has more than 8, or has no checklist \
            item under Acceptance criteria. A blocked story is created ready, moves there from `backlog`, or is \
            claimed.",
        why: "An agent takes a ready story without asking, so it must be small and say when it is finished.",
        bad: "moving a story of 13 points to `ready`",
        good: "splitting it into stories of 8 and 5",
    }
    NotDone {
        name: "not-done",
        level: Level::Error,
        formats: "llm-kanban",
        summary: "A story is closed without meeting the definition of done",
        when: "A done story lacks `completed`. Unless it is superseded or an epic: it lacks points, has an unticked \
            criterion or an empty Evidence section, or is blocked.",
        why: "Velocity and dependent stories take `done` at its word.",
        bad: "closing with an empty Evidence section",
        good: "closing with the test run under Evidence",
    }
    WorkUnpushed {
        name: "work-unpushed",
        level: Level::Error,
        formats: "all with claims",
        summary: "An item is handed in while some of its work is only in this clone",
        when: "A command hands an item in, and the claim has commits that the remote lacks, uncommitted changes to \
            tracked files, or new files and no commit at all. Only the commands apply this rule.",
        why: "A reviewer cannot see such work, and nobody can merge it.",
        bad: "`kanban-guard move --to in-review` before `git push`",
        good: "pushing the branch first",
    }
    VerifyFailed {
        name: "verify-failed",
        level: Level::Error,
        formats: "all with claims",
        summary: "The verify command fails",
        when: "The command of `--verify` or `KANBAN_GUARD_VERIFY` fails or cannot start, on work that is being handed \
            in or on its merge. Only the commands apply this rule.",
        why: "Ticks are the worker's own word. A command that passes is evidence.",
        bad: "`--verify 'cargo test'` with a failing test",
        good: "the same once the test passes",
    }
    WorkUnmerged {
        name: "work-unmerged",
        level: Level::Error,
        formats: "all with claims",
        summary: "An item's code is not on the default branch",
        when: "A command closes an item whose work is not merged, or claims one whose dependency is done but not \
            merged. Only the commands apply this rule.",
        why: "Whatever depends on the item would start without its code.",
        bad: "`kanban-guard accept WB-014` while its branch is unmerged",
        good: "`kanban-guard accept WB-014 --merge`",
    }
    AcceptanceRequired {
        name: "acceptance-required",
        level: Level::Error,
        formats: "llm-kanban, generic",
        summary: "Someone other than the acceptance owner passes or lifts a gate",
        when: "On a story with `requires_acceptance`, anyone but its `acceptance_owner` closes it or sets \
            `accepted_by`, or it closes without that owner in `accepted_by`. Anyone but that owner or a \
            maintainer lifts the gate or changes its owner. On a server the pusher must be that person or a \
            maintainer too. A registered agent that is neither removes or rewords one of the story's criteria. \
            With the `acceptance_owner` setting, anyone but that person or a maintainer creates a story without that gate. \
            On a generic board: someone whom `who_may` does not name puts an item in that status.",
        why: "The gate exists so that a person sees the work before it counts.",
        bad: "an agent closes the story with `accepted_by: lead`",
        good: "`lead` makes that commit",
    }
    ClaimIncomplete {
        name: "claim-incomplete",
        level: Level::Error,
        formats: "llm-kanban, generic",
        summary: "A claim is partial or does not fit the status",
        when: "Some of the five claim fields are set and some are not; an in-progress story has no claim; a backlog \
            or ready story has one; or a claim leaves the story anywhere but `in-progress`. \
            On a generic board: a new claim does not set the status or the holder field.",
        why: "The claim is the lock, and half a lock is read differently by every tool.",
        bad: "`status: in-progress` with `claimed_by: null`",
        good: "the status and all five fields in one commit",
    }
    ClaimNotAlone {
        name: "claim-not-alone",
        level: Level::Error,
        formats: "llm-kanban; in merges, every format with claims",
        summary: "A claim shares its commit",
        when: "A commit that claims or reclaims a story changes any other path, or a merge creates a claim.",
        why: "A claim must be pushed at once and may lose the race, so it has to be a commit that can be dropped.",
        bad: "the claim and a regenerated `board.md` in one commit",
        good: "the claim, a push, and then the rest",
    }
    BadGeneration {
        name: "bad-generation",
        level: Level::Error,
        formats: "llm-kanban, generic",
        summary: "The generation does not count the claims",
        when: "A claim or reclaim does not raise `claim_generation` by exactly 1 or keeps the old `claim_id`, or \
            the generation rises without one.",
        why: "The generation is the fencing token that tells old work from current work.",
        bad: "claiming a released story and leaving `claim_generation: 1`",
        good: "claiming it with `claim_generation: 2`",
    }
    ClaimHeld {
        name: "claim-held",
        level: Level::Error,
        formats: "llm-kanban, pi-kanban, maildir, generic",
        summary: "Someone else still holds the item",
        when: "A reclaim or rescue comes before the lease has run out, by its own timestamp or by the judge's \
            clock. In pi-kanban, someone other than the holder assigns, releases or moves the task without \
            force, or `assignee` differs from what the history says.",
        why: "Two holders do the same work twice and overwrite each other.",
        bad: "reclaiming 30 minutes into a lease of one hour",
        good: "reclaiming after 61 minutes",
    }
    ReclaimUnrecorded {
        name: "reclaim-unrecorded",
        level: Level::Error,
        formats: "llm-kanban, generic",
        summary: "A reclaim does not name the previous holder",
        when: "No new Activity line of a reclaim names the previous holder.",
        why: "The reclaim overwrites the claim, so the log is the only record of who had it.",
        bad: "`- 2026-06-01T11:00:00Z agent-b: took over`",
        good: "`- 2026-06-01T11:00:00Z agent-b: reclaimed from agent-a`",
    }
    NotHolder {
        name: "not-holder",
        level: Level::Error,
        formats: "all",
        summary: "Someone acts on another's claim",
        when: "Where there are maintainers, anyone but the holder, the acceptance owner or a maintainer releases or \
            supersedes an item that is in progress or in review, shortens its lease, takes it over in review or \
            changes its `acceptance_owner`. Once the lease of an item in progress has run out, any person may release \
            it. Anyone may send an item back from review, with a first lease. \
            On llm-kanban, also without maintainers: a registered agent that is none of those three sends a \
            heartbeat, moves the story out of `in-progress` or changes its `acceptance_owner` there, even after the \
            lease has run out. Any other release or shortened lease, by an author who maps to no handle, is a warning. \
            On a generic board: during a live lease, anyone but the holder or a maintainer changes the item's \
            status, holder, id or folder, or deletes it. Where there are maintainers, anyone but them or the holder \
            drops, archives or deletes an unfinished item in review. \
            On pi-kanban, where there are maintainers: anyone but them or the holder forces a task over to someone \
            else while its claim is under a day old, or in review without sending it back or finishing it.",
        why: "Releasing a claim and claiming afresh would be a way round the lease.",
        bad: "agent-b moves agent-a's story back to `ready`",
        good: "agent-b reclaims it once the lease has run out",
    }
    LeaseInvalid {
        name: "lease-invalid",
        level: Level::Error,
        formats: "llm-kanban, generic",
        summary: "A lease is too long or its times are inconsistent",
        when: "A claim's lease is not after `claimed_at` or is longer than `first_lease_hours`; a heartbeat's is \
            longer than `lease_hours` (a minute of slack for both). Under one claim, `heartbeat_at` goes back, \
            `claimed_at` changes, or `lease_until` grows without a heartbeat.",
        why: "A story is stuck for as long as a dead agent's lease lasts.",
        bad: "a claim with a lease of four hours",
        good: "a claim for one hour, then a heartbeat for four",
    }
    FutureTimestamp {
        name: "future-timestamp",
        level: Level::Error,
        formats: "llm-kanban, maildir, generic",
        summary: "A claim or heartbeat is dated in the future",
        when: "A new claim, heartbeat or rescue is more than 5 minutes ahead of the judge's clock.",
        why: "A future date would stretch a lease, or end another's early.",
        bad: "local time in Berlin written with a `Z`",
        good: "the output of `date -u +%Y-%m-%dT%H:%M:%SZ`",
    }
    ClaimLimit {
        name: "claim-limit",
        level: Level::Error,
        formats: "llm-kanban, generic",
        summary: "An agent holds too many claims",
        when: "A claim, a reclaim, a late heartbeat or a merge gives an agent more than `max_active_claims` stories \
            that are in progress with a live lease. Sending a story back from review with a first lease does not count.",
        why: "Hoarded stories wait while other agents are idle.",
        bad: "claiming WB-002 while holding WB-001",
        good: "claiming WB-002 once WB-001 is in review",
    }
    UnknownAgent {
        name: "unknown-agent",
        level: Level::Error,
        formats: "llm-kanban",
        summary: "A claim names an agent that is not registered",
        when: "`agents.yaml` exists and a new claim's `claimed_by` is not in it.",
        why: "A misspelt handle holds a story that nobody is working on.",
        bad: "`claimed_by: agnet-a`",
        good: "`claimed_by: agent-a`",
    }
    StaleGeneration {
        name: "stale-generation",
        level: Level::Error,
        formats: "llm-kanban, pi-kanban, maildir",
        summary: "Work or state comes from a claim that is lost",
        when: "A claim line names a claim that is lost: there is a newer or a rival one, or someone else superseded \
            the item, or released it in review or while its lease ran. A commit without a line changes files \
            outside the board while its author holds such a claim in its own tree, or is a squash of a stale branch. \
            A command changes an item under a lost claim, or claims another while its work is in the checkout. A \
            commit lowers a generation; or a merge or an unmerged branch carries state from an older generation \
            than the board branch's.",
        why: "An agent that wakes after its lease is gone must not land work over the new holder's.",
        bad: "pushing work stamped `generation=1` after a reclaim made it 2",
        good: "pushing it to `salvage/…`, for the new holder to adopt",
    }
    ClaimRace {
        name: "claim-race",
        level: Level::Error,
        formats: "llm-kanban, pi-kanban, maildir",
        summary: "A claim lost the race to the board branch",
        when: "Both sides changed an item's state under different claims, and the merge does not keep the board \
            branch's state whole; or an unmerged branch is in that position, or work was done under a reclaim \
            that lost in that way.",
        why: "The first push wins. Resolving the conflict with \"ours\" would give one generation two holders.",
        bad: "keeping your own claim when `git pull` conflicts",
        good: "taking the board branch's file and picking another item",
    }
    UnknownClaim {
        name: "unknown-claim",
        level: Level::Error,
        formats: "all",
        summary: "A claim line names no claim",
        when: "A `Kanban-Claim` line is malformed, or names an item or a generation that does not exist.",
        why: "A line that names nothing fences nothing.",
        bad: "`Kanban-Claim: WB-001 generation=7` on a story at generation 1",
        good: "`Kanban-Claim: WB-001 generation=1`",
    }
    ClaimUnclear {
        name: "claim-unclear",
        level: Level::Error,
        formats: "every format that has claims",
        summary: "The guard cannot tell which of two claims is meant",
        when: "An item was claimed while the branch of another was checked out, and the checkout has stayed on that \
            branch. A commit of work there is refused, and so is a command that names no item. Only the clone \
            knows this, so the hooks and the commands apply it.",
        why: "Work with the wrong stamp is fenced as another item's, and a move could hand in the wrong one.",
        bad: "`kanban-guard claim`, and then a commit on the last story's branch",
        good: "a new branch for the new story, or `kanban-guard adopt ID` to go on with the old one",
    }
    ClaimRequired {
        name: "claim-required",
        level: Level::Off,
        formats: "llm-kanban",
        summary: "An agent's work names no claim",
        when: "A registered agent's commit changes files outside the board without a claim line. A merge counts \
            only for files that match no parent and that not both sides changed.",
        why: "Stale work that has no claim line and was rebased shows no sign of its claim. This rule closes that \
            gap.",
        bad: "a registered agent commits code with the hooks skipped",
        good: "the commit carries the line that `commit-msg` adds",
    }
    ClaimOffBranch {
        name: "claim-off-branch",
        level: Level::Warning,
        formats: "llm-kanban, generic",
        summary: "A claim is pushed where it locks nothing",
        when: "A claim, reclaim or heartbeat is pushed to a branch other than the board branch.",
        why: "Other agents read only the board branch, so they can still claim the story.",
        bad: "pushing the claim to `report`",
        good: "pushing the claim to `main`, then branching",
    }
    LeaseExpired {
        name: "lease-expired",
        level: Level::Warning,
        formats: "llm-kanban, pi-kanban, maildir, generic",
        summary: "A lease has run out",
        when: "In `check` and `commit-msg` only: an item is in progress past its lease (24 hours in pi-kanban, the \
            timeout in maildir) and nobody has taken it over.",
        why: "Anyone may now take the item, and the holder's unpushed work would then be stale.",
        bad: "committing work five hours after the last heartbeat",
        good: "sending a heartbeat first",
    }
    BoardRewound {
        name: "board-rewound",
        level: Level::Error,
        formats: "all",
        summary: "Something that landed on the board branch is undone",
        when: "A merge returns a field, a move or a heartbeat of the board branch to the fork's value. A force-push \
            drops the boards or settings of the old tip, or the board branch is deleted. Where there are maintainers, \
            the board branch or the default branch is force-pushed without a maintainer's override.",
        why: "Everyone has acted on what landed.",
        bad: "`git merge -s ours origin/main`",
        good: "a merge that keeps the board branch's changes",
    }
    MergeDropped {
        name: "merge-dropped",
        level: Level::Warning,
        formats: "all",
        summary: "A merge drops changes that had not landed",
        when: "A merge leaves out a change to an item or to the configuration made by a parent that is not binding.",
        why: "That is how a race is lost, but it can also be an accident.",
        bad: "resolving a conflict with the board branch's file, which loses your note",
        good: "keeping both sides' lines",
    }
    ConfigInvalid {
        name: "config-invalid",
        level: Level::Error,
        formats: "all",
        summary: "The settings or a board's configuration are broken",
        when: "A commit leaves `.kanban-guard.yaml` or a board's configuration unreadable or contradictory, or \
            changes items while the configuration is so. While the settings in force are broken, only a push \
            that mends them passes. A board that `boards` lists and that is not there is a warning: in `check`, \
            and for a commit that lists it in place of one that is.",
        why: "A misspelt key would silently leave a rule at its default.",
        bad: "`rules: {ilegal-transition: warning}`",
        good: "`rules: {illegal-transition: warning}`",
    }
    PolicyChange {
        name: "policy-change",
        level: Level::Error,
        formats: "all",
        summary: "Someone who is not a maintainer changes the rules",
        when: "`maintainers` is set, and someone else changes the settings or a board's configuration, or undoes \
            such a change in a merge. Without `maintainers` it is a warning. Comments, layout and keys that \
            belong to other tools are free.",
        why: "An agent that can edit the rules will edit them to get its push through.",
        bad: "an agent sets `lease_hours: 400`",
        good: "a maintainer makes that commit",
    }
    OverrideDenied {
        name: "override-denied",
        level: Level::Error,
        formats: "all",
        summary: "An override is malformed or not a maintainer's",
        when: "A `Kanban-Override` line names no rule, gives no reason, or is in a commit that a maintainer did not \
            write or push. The same goes for a `Kanban-Settles` line that names no commit or is not a maintainer's.",
        why: "An exception needs someone who answers for it, and a reason that stays in history.",
        bad: "`Kanban-Override: item-deleted` by an agent",
        good: "`Kanban-Override: item-deleted it held a password` by a maintainer",
    }
    SignatureRequired {
        name: "signature-required",
        level: Level::Error,
        formats: "all",
        summary: "A commit uses the authority of a handle whose keys did not sign it",
        when: "`signers` lists keys for a handle, and a commit that none of them signed accepts a story, lifts a gate, \
            changes the rules, overrides one or settles a fault in that name. For an agent with keys, also a claim in \
            its name, and a step that only the holder may take unless a maintainer or the acceptance owner signed it. \
            The local hooks run before git signs, so they only warn, and only if git is not set to sign.",
        why: "Anyone can type another's name as a commit's author.",
        bad: "`git commit --author lead` closes a story that lead must accept",
        good: "lead makes that commit, with git set to sign with a key from `signers`",
    }
    UnsettledFault {
        name: "unsettled-fault",
        level: Level::Error,
        formats: "all",
        summary: "A command would build on a commit that should not have landed",
        when: "With `audit: true`, a board command is about an item that the audit has found a fault in, claims one that \
            depends on such an item, or changes a rule file that has one. It lasts until a maintainer settles the fault.",
        why: "Without a server hook a bad commit can land. It does no harm as long as nobody builds on it.",
        bad: "`kanban-guard claim` on a story whose dependency was closed without review",
        good: "a maintainer runs `kanban-guard repair COMMIT` first",
    }
    BodyLayout {
        name: "body-layout",
        level: Level::Warning,
        formats: "llm-kanban",
        summary: "A story's body departs from the standard layout",
        when: "The user story or a section is missing or out of order, or a new Activity entry has no timestamp or \
            nothing after it.",
        why: "Agents and tools look for each part in its place.",
        bad: "`- did some work` under Activity",
        good: "`- 2026-06-01T09:30:00Z agent-a: added the export`",
    }
    NonstandardBoard {
        name: "nonstandard-board",
        level: Level::Warning,
        formats: "llm-kanban",
        summary: "The board departs from the llm-kanban standard",
        when: "`schema.yaml` changes to statuses or types other than the standard's. `check` also reports such a \
            schema as it stands, and a missing `AGENTS.md`. Where there are maintainers, someone else changes that \
            file.",
        why: "The standard has agents stop and flag a board that disagrees with it.",
        bad: "adding a status `qa`",
        good: "the five standard statuses, in any order",
    }
    RenderStale {
        name: "render-stale",
        level: Level::Warning,
        formats: "llm-kanban",
        summary: "A generated page disagrees with the stories",
        when: "A commit changes `board.md` or `status.md` so that it names a story that does not exist, or lists \
            one under the heading of another status.",
        why: "These pages are generated; a disagreement means a hand edit or an old render.",
        bad: "moving WB-001 under `## Done` in `board.md` by hand",
        good: "regenerating the page after closing the story",
    }
    SprintRecord {
        name: "sprint-record",
        level: Level::Warning,
        formats: "llm-kanban",
        summary: "A sprint's record is missing or incomplete",
        when: "`sprint` names no file in `sprints/`. A changed sprint lacks its goal, dates or capacity, or commits \
            to an unknown story. A closed one lacks its point totals or its retro, or its completed, accepted or \
            carried points disagree with its stories. Its end lies before its start.",
        why: "The next sprint is planned from these numbers.",
        bad: "`sprint: 2026-S09` with no `sprints/2026-S09.md`",
        good: "adding that file first",
    }
    RetroAction {
        name: "retro-action",
        level: Level::Warning,
        formats: "llm-kanban",
        summary: "A retro lacks a section, or an action item goes nowhere",
        when: "An item under a changed retro's \"Action items\" neither names an existing story nor stands in \
            `backlog.md`. The retro has no heading for what shipped, the evidence, what slowed the work or its \
            action items.",
        why: "An action that is on no list is never done.",
        bad: "`- Speed up the build`, and nowhere else",
        good: "the same line in `backlog.md`",
    }
    DoneChanged {
        name: "done-changed",
        level: Level::Warning,
        formats: "llm-kanban",
        summary: "The record of a done story changes",
        when: "A story that was done gets other points, another sprint, or other criteria or evidence. Supplying what \
            it lacked is fine.",
        why: "Velocity and acceptance rest on the story as it was closed.",
        bad: "`points: 3` to `points: 8` after the close",
        good: "a line under Activity: \"this turned out nearer to 8\"",
    }
    UnknownHandle {
        name: "unknown-handle",
        level: Level::Warning,
        formats: "llm-kanban",
        summary: "An owner is on no list",
        when: "A commit sets `owner`, `acceptance_owner` or `blocked_owner` to nobody in the registry, `actors` or \
            `maintainers`. While the settings list no people, only a near miss of an agent's handle counts. `check` \
            reports these too.",
        why: "A story that waits for a misspelt name waits for ever.",
        bad: "`acceptance_owner: laed`",
        good: "`acceptance_owner: lead`",
    }
    Misattributed {
        name: "misattributed",
        level: Level::Warning,
        formats: "llm-kanban",
        summary: "An agent writes in another's name",
        when: "A registered agent that is no maintainer adds an Activity line signed with someone else's handle, or \
            sets `accepted_by` on a story that has no gate and that is not its own to accept.",
        why: "Other agents act on what the story says that a person decided.",
        bad: "`- 2026-06-01T09:30:00Z lead: approved`, committed by agent-a",
        good: "`- 2026-06-01T09:30:00Z agent-a: lead approved it in chat`",
    }
    ImplausibleDate {
        name: "implausible-date",
        level: Level::Warning,
        formats: "llm-kanban",
        summary: "A date lies in the future, or before the story was created",
        when: "A commit sets `updated`, `completed` or `blocked_since` to a day before `created`, or to one that has \
            not begun in any time zone. `check` reports these too.",
        why: "Waiting times and velocity are worked out from these dates.",
        bad: "`completed: 2062-06-01`",
        good: "`completed: 2026-06-01`",
    }
    TerminalAssigned {
        name: "terminal-assigned",
        level: Level::Error,
        formats: "pi-kanban",
        summary: "A finished task still has an assignee",
        when: "A task in a terminal status has an assignee.",
        why: "The tool releases a task when it ends, so this is a hand edit.",
        bad: "`status: done` with `assignee: coder-1`",
        good: "the move to `done`, followed by its `unassign` entry",
    }
    BadRev {
        name: "bad-rev",
        level: Level::Error,
        formats: "pi-kanban",
        summary: "`rev` does not count the changes",
        when: "`rev` falls, or rises by less than the new moves and comments of an existing task, and by at least 1 \
            if its history grew.",
        why: "Callers pass `expectedRev` to find out that a task has changed under them.",
        bad: "a new move with `rev` unchanged",
        good: "a new move with `rev` one higher",
    }
    IdReused {
        name: "id-reused",
        level: Level::Error,
        formats: "llm-kanban, pi-kanban",
        summary: "A new item takes an id that was already issued",
        when: "A new pi-kanban task's number is below the counter of the parent commit. A new story has the id of a \
            deleted one, but another title or creation date.",
        why: "Old commits and comments that name the id would now mean another item.",
        bad: "adding T-0001 again after deleting it",
        good: "adding the task under the counter's number",
    }
    CounterLow {
        name: "counter-low",
        level: Level::Error,
        formats: "pi-kanban",
        summary: "The id counter would issue an id again",
        when: "`counter.json` falls, is removed, or is not above every task's number.",
        why: "The next task would overwrite or revive an old one.",
        bad: "adding T-0002 with `{\"next\": 2}`",
        good: "adding T-0002 with `{\"next\": 3}`",
    }
    LockCommitted {
        name: "lock-committed",
        level: Level::Error,
        formats: "pi-kanban",
        summary: "Lock or temporary files are committed",
        when: "`.lock*`, `*.tmp` or `.repair.*` is committed under the board.",
        why: "A committed lock stalls the tool in every clone.",
        bad: "committing `.pi/kanban/.lock/owner.json`",
        good: "ignoring it in `.gitignore`",
    }
    UnannotatedForced {
        name: "unannotated-forced",
        level: Level::Warning,
        formats: "pi-kanban",
        summary: "A forced takeover gives no reason",
        when: "A new `force-assign` entry has no `reason`.",
        why: "The old holder should be able to see why the task was taken.",
        bad: "a forced assignment alone",
        good: "the same with `reason: coder-1 is offline`",
    }
    Drifted {
        name: "drifted",
        level: Level::Warning,
        formats: "pi-kanban",
        summary: "A task's status is not in the workflow",
        when: "A task has a status that the workflow no longer declares. It may move anywhere from there.",
        why: "The task shows in no column.",
        bad: "`status: qa` after `qa` left the workflow",
        good: "moving the task to a declared status",
    }
    InvalidEntry {
        name: "invalid-entry",
        level: Level::Error,
        formats: "maildir, generic",
        summary: "A log entry is malformed",
        when: "A new entry has an unknown kind or a bad timestamp, or lacks the keys or the reason its kind needs. \
            In a `Claims` section, also an entry that needs a claim where there is none.",
        why: "The script reads claims and timeouts from these entries.",
        bad: "`- 2026-06-01T09:00:00Z cancelled`",
        good: "`- 2026-06-01T09:00:00Z cancelled | no longer needed`",
    }
    WipLimit {
        name: "wip-limit",
        level: Level::Error,
        formats: "generic",
        summary: "A status has more items than its limit",
        when: "A commit or a merge puts an item in a status that then has more items than `limits` allows.",
        why: "Work that is started and not finished delays everything behind it.",
        bad: "a sixth item in `doing`, with `limits: {doing: 5}`",
        good: "moving one item on to `review` in the same commit",
    }
    SpecFrozen {
        name: "spec-frozen",
        level: Level::Error,
        formats: "maildir, generic",
        summary: "A claimed task's description changes",
        when: "The frontmatter or description of a task that was not open changes, and no new entry is `retried`. \
            On a generic board: the body changes while the item stays in a status of `frozen_in`.",
        why: "The worker is judged against what the author asked for.",
        bad: "dropping a requirement while the task is in `doing/`",
        good: "a `progress` entry that says why it cannot be met",
    }
}
