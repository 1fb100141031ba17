//! A board as it stands in one commit, what differs between two such boards, and an item's past.

mod board;
mod branch;
mod changes;
mod claim;
mod history;
pub mod history_index;
mod index;
mod lookup;
mod patch;
mod reader;
mod recall;
mod removals;
mod scan;
mod stand_ins;
mod standing;
mod upstream;
mod work;

pub use board::{BoardAt, BoardConfig, BoardId};
pub use branch::{BoardBranch, Remote};
pub use changes::{Changes, File, Pair};
pub use claim::{ClaimAtCommit, claims_named, only_claim_of};
pub use history::ItemHistory;
pub use lookup::{boards_meant, find_item, may_mean, only_board};
pub use patch::{Patch, have_same_lines, is_listed_in, picked_from};
pub use reader::{Reader, read_text};
pub use recall::Past;
pub use removals::{Removal, removed_items, removed_items_up_to};
pub use scan::digest_items;
pub use stand_ins::{StandIn, StandIns};
pub use standing::{ClaimHistory, End, Fate, Loss, Standing};
pub use upstream::Upstream;
pub use work::{any_work, differ_in_work, is_board_path, same_boards};
