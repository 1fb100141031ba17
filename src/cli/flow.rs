//! `report`.

use std::path::PathBuf;

use serde::Serialize;

use super::ExitOutcome;
use super::reading::{ReadArgs, cut_short, note, omissions};
use crate::base::error::{Error, Result};
use crate::document::{Time, time};
use crate::query::attention::waits;
use crate::query::flow::{Flow, flows};
use crate::report::flow::{self, page};
use crate::report::harmless;

#[derive(clap::Args)]
pub struct Args {
    /// Count only what happened from then on, as in 2026-06-01
    #[arg(long, value_name = "DATE", value_parser = date)]
    since: Option<Time>,
    /// Write one self-contained page with charts and the board
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Serialize)]
struct FlowAnswer<'a> {
    boards: &'a [Flow],
}

fn date(given: &str) -> Result<Time, &'static str> {
    time::date_or_timestamp(given).ok_or("write a date as in 2026-06-01, or a time as in 2026-06-01T09:00:00Z")
}

pub fn run(args: &Args) -> Result<ExitOutcome> {
    args.read.run(|reading, printer| {
        let (landed, now) = (reading.landed, reading.landed.guard.now);
        if let Some(since) = args.since.filter(|since| *since > now) {
            return Err(Error::usage(format!("`--since {}` lies in the future", time::show(since))));
        }
        let (boards, history) = (reading.open_all()?, reading.board_history()?);
        let flows = flows(&boards, &history, args.since, now)?;
        let notes: Vec<String> = omissions(&boards).into_iter().chain(cut_short(&history)).collect();
        if let Some(path) = &args.html {
            let waits = boards.iter().map(|board| waits(board, landed.tip.commit, now)).collect::<Result<Vec<_>>>()?;
            let origin =
                page::FiguresSource { branch: &landed.branch.name, commit: landed.tip.commit, now, notes: &notes };
            let html = page::render(&boards, &flows, &waits, &origin);
            let written = path.parent().map_or(Ok(()), std::fs::create_dir_all);
            let written = written.and_then(|()| std::fs::write(path, html));
            written.map_err(|error| Error::io(format_args!("write {}", path.display()), error))?;
        }
        let wrote = |path: &PathBuf| format!("Wrote {}.\n", harmless(&path.to_string_lossy()));
        printer.print(
            || args.html.as_ref().map_or_else(|| flow::as_text(&flows), wrote),
            || Ok(FlowAnswer { boards: &flows }),
        )?;
        notes.iter().try_for_each(|text| note(text))
    })
}
