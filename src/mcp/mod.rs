//! The board commands over the Model Context Protocol, on standard input and output.
//!
//! The server keeps no state: each call opens the repository afresh, as a command would. Calls run one at a time, on
//! another thread than the protocol's, which so goes on answering pings and hearing of cancellations.

mod arguments;
mod call;
mod changing;
mod connection;
mod reading;
mod reply;
mod tool;

use std::borrow::Cow;
use std::sync::Arc;

use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, InitializeRequestParams,
    InitializeResult, ListToolsResult, PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::{Mutex, watch};

pub use self::call::Agent;
use self::connection::Connection;
use self::reply::Reply;
use self::tool::Offered;
use crate::base::environment::Cancellation;
use crate::base::error::{Error, Result};
use crate::base::words::clip;

const INSTRUCTIONS: &str = "\
A kanban board in git, shared with other agents. Change it only with these tools; never edit its files.
1. `claim` takes the best free story. Work on one story at a time, and only after its claim has succeeded.
2. `show` gives its acceptance criteria. Commit and push your work with git as usual.
3. Every change renews your lease when that is due, so `note` your progress at least every 20 minutes.
4. When it is done, `move` it to review with `tick` and `evidence`. A person accepts it.
If you need a decision, `block` it or, where the board has no blockers, `note` it. If you give up, `release` it.
If an answer says that your claim was replaced, stop, and call `release` with `salvage` to save your work.
Where help names `kanban-guard X`, call the tool X. For `reclaim`, call `claim` with `take_over`; for `unblock`, `block` \
with `clear`.";

static TOOLS: [Offered; 8] = [
    Offered::of::<reading::List>(),
    Offered::of::<reading::Show>(),
    Offered::of::<changing::Claim>(),
    Offered::of::<changing::Note>(),
    Offered::of::<changing::Move>(),
    Offered::of::<changing::Block>(),
    Offered::of::<changing::Release>(),
    Offered::of::<changing::New>(),
];

/// The tools never change while a server runs.
const TOOLS_FRESH_FOR_MS: u64 = 3_600_000;
/// This revision alone requires batches, which the SDK does not read.
const WITH_BATCHES: ProtocolVersion = ProtocolVersion::V_2025_03_26;
/// As much as a command has on the main thread.
const STACK_BYTES: usize = 8 << 20;

struct Server {
    /// Calls take it in the order in which they came.
    agent: Arc<Mutex<Agent>>,
    is_closed: watch::Receiver<bool>,
}

impl Server {
    /// Ends when nobody waits for the answer any more.
    async fn abandonment(&self, context: &RequestContext<RoleServer>) {
        let mut is_closed = self.is_closed.clone();
        tokio::select! {
            () = context.ct.cancelled() => {}
            _ = is_closed.wait_for(|is_closed| *is_closed) => {}
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        ProtocolVersion::KNOWN_VERSIONS.iter().filter(|version| **version != WITH_BATCHES).cloned().collect()
    }

    async fn initialize(
        &self,
        mut request: InitializeRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        // Such a client knows the revision before its own, and none after it.
        if request.protocol_version == WITH_BATCHES {
            request.protocol_version = ProtocolVersion::V_2024_11_05;
        }
        self.negotiate_initialize(&request)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = ListToolsResult::with_all_items(TOOLS.iter().map(|tool| (tool.declaration)()).collect());
        Ok(tools.with_ttl_ms(TOOLS_FRESH_FOR_MS).with_cache_scope(CacheScope::Public))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == request.name) else {
            return Err(ErrorData::invalid_params(format!("there is no tool `{}`", clip(&request.name)), None));
        };
        let cancellation = Cancellation::default();
        let mut running = std::pin::pin!(async {
            let agent = Arc::clone(&self.agent).lock_owned().await;
            let cancellation = cancellation.clone();
            let arguments = request.arguments.unwrap_or_default();
            tokio::task::spawn_blocking(move || Reply::or_failure(agent.call(tool, arguments, cancellation))).await
        });
        let reply = tokio::select! {
            biased;
            () = self.abandonment(&context) => {
                cancellation.cancel();
                running.await
            }
            reply = &mut running => reply,
        };
        let reply = reply.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(CallToolResult::from(reply).into())
    }
}

/// Serves until standard input ends.
pub fn serve(agent: Agent) -> Result<()> {
    let failed = |error: &dyn std::fmt::Display| Error::io("serve the protocol", error);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().thread_stack_size(STACK_BYTES).build();
    let runtime = runtime.map_err(|error| failed(&error))?;
    let agent = Arc::new(Mutex::new(agent));
    let (closing, is_closed) = watch::channel(false);
    let served = runtime.block_on(async {
        let server = Server { agent: Arc::clone(&agent), is_closed };
        let served = match server.serve(Connection::new(closing)).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| failed(&error)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(&error)),
        };
        // A call that has pushed must still remember its claim.
        drop(agent.lock().await);
        served
    });
    // A read of standard input cannot be interrupted, so it is not waited for.
    runtime.shutdown_background();
    served
}
