//! `adopt`.

use super::ExitOutcome;
use super::change::ChangeArgs;
use crate::act::claims::{Memory, adopt};
use crate::act::notes::{ClaimNote, Note};
use crate::act::{self, Landed, Session};
use crate::base::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// The item whose current claim is to be stamped
    #[arg(required_unless_present = "none")]
    id: Option<String>,
    /// Bring the work of this branch into the one in hand, as one commit under that claim
    #[arg(long, value_name = "BRANCH", conflicts_with = "none")]
    from: Option<String>,
    /// Stamp nothing until the next claim is made here
    #[arg(long, conflicts_with = "id")]
    none: bool,
    #[command(flatten)]
    change: ChangeArgs,
}

pub fn run(Args { id, from, change, .. }: &Args) -> Result<ExitOutcome> {
    change.run(|session| match from {
        Some(from) => Ok(act::adopt_from(session, &change.handover(id.clone()), from, &change.options())),
        None if change.dry_run => Err(Error::usage("`adopt` has a dry run only with `--from`")),
        None => Ok(act::Outcome::noting(Note::Claim(stamp(session, id.as_deref(), change.board.as_deref())?))),
    })
}

fn stamp(session: &Session, id: Option<&str>, board: Option<&str>) -> Result<ClaimNote> {
    session.with_guard(|guard| {
        let mut memory = Memory::load_or_blank(guard.repo);
        let Some(id) = id else {
            memory.decline()?;
            return memory.save().map(|()| ClaimNote::StampsNothing);
        };
        let claim = Landed::with(guard, |landed| adopt(landed, id, board))?;
        Ok(ClaimNote::Adopted { claim: claim.line, holder: claim.holder })
    })
}
