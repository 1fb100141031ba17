//! The board commands over the Model Context Protocol, on standard input and output.
//!
//! The server keeps no state: each call opens the repository afresh, as a command would. Calls run one at a time.

mod calls;
mod stdio;
mod tools;

use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

pub use self::calls::Agent;
use self::tools::TOOLS;
use crate::base::error::{Error, Result};
use crate::base::words::clip;

const INSTRUCTIONS: &str = "\
A kanban board in git, shared with other agents. Change it only with these tools; never edit its files.
1. `claim` takes the best free story. Work on one story at a time, and only after its claim has succeeded.
2. `show` gives its acceptance criteria. Commit and push your work with git as usual.
3. Every call renews your lease when that is due, so `note` your progress at least every 20 minutes.
4. When it is done, `move` it to review with `tick` and `evidence`. A person accepts it.
If you need a decision, `block` it or, where the board has no blockers, `note` it. If you give up, `release` it.
If an answer says that your claim was replaced, stop, and call `release` with `salvage` to save your work.
Where help names `kanban-guard X`, call the tool X. For `reclaim`, call `claim` with `take_over`; for `unblock`, `block` \
with `clear`.";

/// The tools never change while a server runs.
const TOOLS_FRESH_FOR_MS: u64 = 3_600_000;

struct Server(Agent);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = ListToolsResult::with_all_items(TOOLS.iter().map(tools::Tool::declaration).collect());
        Ok(tools.with_ttl_ms(TOOLS_FRESH_FOR_MS).with_cache_scope(CacheScope::Public))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = TOOLS.iter().find(|tool| tool.name == request.name);
        let unknown = || ErrorData::invalid_params(format!("there is no tool `{}`", clip(&request.name)), None);
        Ok(self.0.call(tool.ok_or_else(unknown)?, request.arguments.unwrap_or_default()).into())
    }
}

/// Serves until standard input ends.
pub fn serve(agent: Agent) -> Result<()> {
    let failed = |error: &dyn std::fmt::Display| Error::io("serve the protocol", error);
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(|error| failed(&error))?;
    let transport = stdio::Stdio::open().map_err(|error| failed(&error))?;
    runtime.block_on(async {
        match Server(agent).serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| failed(&error)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(&error)),
        }
    })
}
