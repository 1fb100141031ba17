//! The board commands over the Model Context Protocol, on standard input and output.
//!
//! The server keeps no state: each call opens the repository afresh, as a command would. Calls run one at a time. The
//! protocol has a thread of its own, so that it answers pings and hears of cancellations meanwhile.

mod arguments;
mod call;
mod changing;
mod connection;
mod reading;
mod reply;
mod tool;

use std::borrow::Cow;
use std::sync::mpsc;

use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, InitializeRequestParams,
    InitializeResult, JsonObject, ListToolsResult, PaginatedRequestParams, ProtocolVersion, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::{oneshot, watch};

pub use self::call::Agent;
use self::connection::Connection;
use self::reply::ToolReply;
use self::tool::Offered;
use crate::base::environment::Cancellation;
use crate::base::error::{Error, Result};
use crate::base::words::clip;

const INSTRUCTIONS: &str = "\
A kanban board in git, shared with other agents. Change it only with these tools; never edit its files.
1. `claim` takes the best free story. Work on one story at a time, and only after its claim has succeeded.
2. Its answer is your brief. Commit and push your work with git as usual.
3. Every change renews your lease when that is due, so `note` your progress at least every 20 minutes.
4. When it is done, `move` it to review with `tick` and `evidence`. A person accepts it.
If you need a decision, `block` it or, where the board has no blockers, `note` it. If you give up, `release` it.
If an answer says that your claim was replaced, stop, and call `release` with `salvage` to save your work.
Where help names `kanban-guard X`, call the tool X. For `reclaim`, call `claim` with `take_over`; for `unblock`, `block` \
with `clear`.";

static TOOLS: [Offered; 8] = [
    Offered::of::<reading::List>(),
    Offered::of::<reading::Show>(),
    Offered::of::<changing::ClaimCall>(),
    Offered::of::<changing::NoteCall>(),
    Offered::of::<changing::Move>(),
    Offered::of::<changing::Block>(),
    Offered::of::<changing::Release>(),
    Offered::of::<changing::New>(),
];

/// The tools never change while a server runs.
const TOOLS_FRESH_FOR_MS: u64 = 3_600_000;
/// This revision alone requires batches, which the SDK does not read.
const WITH_BATCHES: ProtocolVersion = ProtocolVersion::V_2025_03_26;

/// A call that waits for its turn.
struct Queued {
    tool: &'static Offered,
    arguments: JsonObject,
    cancellation: Cancellation,
    answer: oneshot::Sender<ToolReply>,
}

struct McpServer {
    queue: mpsc::Sender<Queued>,
    is_closed: watch::Receiver<bool>,
}

impl McpServer {
    /// Ends when nobody waits for the answer any more.
    async fn abandonment(&self, context: &RequestContext<RoleServer>) {
        let mut is_closed = self.is_closed.clone();
        tokio::select! {
            () = context.ct.cancelled() => {}
            _ = is_closed.wait_for(|is_closed| *is_closed) => {}
        }
    }
}

impl ServerHandler for McpServer {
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
        let (answer, mut answered) = oneshot::channel();
        let arguments = request.arguments.unwrap_or_default();
        // If this fails, so does the wait for the answer.
        let _ = self.queue.send(Queued { tool, arguments, cancellation: cancellation.clone(), answer });
        let reply = tokio::select! {
            () = self.abandonment(&context) => {
                cancellation.cancel();
                answered.await
            }
            reply = &mut answered => reply,
        };
        let reply = reply.map_err(|_| ErrorData::internal_error("the call ended without an answer", None))?;
        Ok(CallToolResult::from(reply).into())
    }
}

/// Serves until standard input ends. A call that has pushed by then still remembers its claim.
pub fn serve(agent: &Agent) -> Result<()> {
    let (queue, calls) = mpsc::channel();
    let protocol = std::thread::Builder::new().spawn(move || speak(queue)).map_err(failed)?;
    for Queued { tool, arguments, cancellation, answer } in calls {
        // The client may be gone.
        let _ = answer.send(ToolReply::or_failure(agent.call(tool, arguments, cancellation)));
    }
    protocol.join().map_err(|_| failed("its thread has died"))?
}

fn speak(queue: mpsc::Sender<Queued>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(failed)?;
    let (closing, is_closed) = watch::channel(false);
    let served = runtime.block_on(async {
        match (McpServer { queue, is_closed }).serve(Connection::new(closing)).await {
            Ok(running) => running.waiting().await.map(drop).map_err(failed),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(error)),
        }
    });
    // A read of standard input cannot be interrupted, so it is not waited for.
    runtime.shutdown_background();
    served
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::io("serve the protocol", cause)
}
