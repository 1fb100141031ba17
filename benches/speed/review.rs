//! Reviewing a story, and what stories that were closed before their merge cost a list.

use crate::Result;
use crate::boards::Format;
use crate::commands::Server;
use crate::measure::{Job, command, median, medians, output, succeed};

const LIST: &str = "kanban-guard list --ready --offline";
const FILES: usize = 20;

pub fn review() -> Result<()> {
    let server = Server::new(Format::Llm, 2000)?;
    let (agent, lead) = (server.checkout("agent")?, server.checkout("lead")?);
    let claimed: serde_json::Value = serde_json::from_str(&output(&agent, "kanban-guard claim --format json")?)?;
    let id = claimed["item"]["id"].as_str().ok_or("nothing was claimed")?;
    succeed(command(&agent, "git switch -qc topic"))?;
    for file in 0..FILES {
        let lines: String = (0..200).map(|line| format!("line {line} of file {file}\n")).collect();
        std::fs::write(agent.join(format!("code-{file}")), lines)?;
    }
    let hand_in = "kanban-guard move --to in-review --tick all --evidence Tested";
    for line in ["git add -A", "git commit -qm Work", "git push -q origin topic", hand_in] {
        succeed(command(&agent, line))?;
    }
    succeed(command(&lead, "git fetch -q"))?;

    println!("| Work, 2000 stories | kanban-guard | Beside | Ratio |\n|---|--:|---|--:|");
    let row = |work: &str, ours: f64, peer: &str, theirs: f64| {
        println!("| {work} | {ours:.0} ms | {peer} {theirs:.0} ms | {:.2} |", ours / theirs);
    };
    let review = format!("kanban-guard review {id}");
    let lines = [&*review, "git fetch -q", "git diff origin/main...origin/topic"];
    let [ours, fetch, diff] = medians(lines.map(|line| Job::new(&lead, line)))?;
    row(&format!("`review` of {FILES} files"), ours, "`git fetch` and `git diff`", fetch + diff);

    let plain = server.checkout("plain")?;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for round in 0..11 {
        std::fs::write(agent.join("code-0"), round.to_string())?;
        for line in ["git commit -qam Rework", "git push -q origin topic", hand_in] {
            succeed(command(&agent, line))?;
        }
        ours.push(Job::new(&lead, lines[0]).time()?);
        theirs.push(Job::new(&plain, lines[1]).time()? + Job::new(&plain, lines[2]).time()?);
    }
    row("The same, when the work is not fetched yet", median(ours), "`git fetch` and `git diff`", median(theirs));

    // The lead's clone does not fetch again, so it goes on listing the board as it is now.
    succeed(command(&agent, &format!("kanban-guard accept {id} --merge-later")))?;
    let [ours, theirs] = medians([Job::new(&agent, LIST), Job::new(&lead, LIST)])?;
    row("`list`, with a story that is done but not merged", ours, "with none", theirs);
    Ok(())
}
