//! The tools that only read. Each fills in the query of the command with its name.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::call::Call;
use super::reply::ToolReply;
use super::tool::{McpTool, ToolEffect};
use crate::base::error::Result;
use crate::query::cards::{Filter, Listed};
use crate::query::list::Query;
use crate::report::{brief, reading};

const USUAL_LIMIT: u32 = 20;
const HIGHEST_LIMIT: u32 = 200;
const WITHOUT_A_TOOL: [&str; 4] = ["accept", "heartbeat", "reject", "review"];

#[derive(Default, Deserialize, JsonSchema)]
pub struct Narrowing {
    #[serde(rename = "type")]
    kind: Option<String>,
    epic: Option<String>,
    sprint: Option<String>,
}

impl From<Narrowing> for Filter {
    fn from(Narrowing { kind, epic, sprint }: Narrowing) -> Self {
        Self { kind, epic, sprint }
    }
}

/// List open stories, best first.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct List {
    /// Words in the id or title
    text: Option<String>,
    status: Option<String>,
    /// Only what can be claimed now
    ready: bool,
    blocked: bool,
    mine: bool,
    #[serde(flatten)]
    narrowing: Narrowing,
    /// Default 20, at most 200
    limit: Option<u32>,
}

impl McpTool for List {
    const NAME: &str = "list";
    const EFFECT: ToolEffect = ToolEffect::Reads;

    fn run(self, call: &Call<'_>) -> Result<ToolReply> {
        let Self { text, status, ready, blocked, mine, narrowing, limit } = self;
        let limit = limit.unwrap_or(USUAL_LIMIT).min(HIGHEST_LIMIT) as usize;
        let statuses = Vec::from_iter(status);
        let query = Query { text, statuses, ready, blocked, mine, all: false, filter: narrowing.into() };
        call.read(|reading| {
            let now = reading.landed.guard.now;
            let boards = reading.open_all()?;
            let mut matches = reading.list(&boards, &query, call.agent.handle.as_deref())?;
            let total: usize = matches.iter().map(|found| found.items.len()).sum();
            let mut items = Vec::new();
            for found in &mut matches {
                found.items.truncate(limit - items.len());
                let row = |item: &&Listed| {
                    let card = &item.summary.card;
                    json!({
                        "id": item.summary.id,
                        "title": card.title,
                        "status": item.summary.status,
                        "priority": card.priority.as_ref().map(|priority| &priority.name),
                        "points": card.points,
                        "remark": reading::remark(&found.board.cards, item, now),
                    })
                };
                items.extend(found.items.iter().map(row));
            }
            let cut = (items.len() < total)
                .then(|| format!("These are {} of {total}. Narrow the list, or raise `limit`.", items.len()));
            let text = if total == 0 { "No story matches.".to_owned() } else { reading::items(&matches, now) };
            Ok(ToolReply::found(&text, json!({"items": items, "total": total})).remark("cut", cut))
        })
    }
}

/// Read a story: its text, criteria, dependencies and what may come next.
#[derive(Deserialize, JsonSchema)]
pub struct Show {
    /// Default: the story you hold
    id: Option<String>,
    /// All you need to begin or rework it
    #[serde(default)]
    brief: bool,
}

impl McpTool for Show {
    const NAME: &str = "show";
    const EFFECT: ToolEffect = ToolEffect::Reads;

    fn run(self, call: &Call<'_>) -> Result<ToolReply> {
        call.read(|reading| {
            if self.brief {
                let brief = reading.brief(self.id.as_deref())?;
                let text = brief::text(&brief);
                return Ok(ToolReply::found(&text, json!({"id": brief.id, "brief": text})));
            }
            let mut details = reading.details(self.id.as_deref())?;
            details.next.retain(|command| !WITHOUT_A_TOOL.contains(&command.name));
            Ok(ToolReply::found(&reading::details(&details, reading.landed.guard.now), json!(details)))
        })
    }
}
