//! The SDK's transport on standard input and output, and word of when the client has closed it.

use std::io;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{Stdin, Stdout, stdin, stdout};
use tokio::sync::watch;

const MESSAGE_BYTES: usize = 1 << 20;

pub struct Connection {
    lines: AsyncRwTransport<RoleServer, Stdin, Stdout>,
    is_closed: watch::Sender<bool>,
}

impl Connection {
    pub fn new(is_closed: watch::Sender<bool>) -> Self {
        Self { lines: AsyncRwTransport::new(stdin(), stdout()).with_max_line_length(MESSAGE_BYTES), is_closed }
    }
}

impl Transport<RoleServer> for Connection {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.lines.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.lines.receive().await {
                // This server asks nothing, and the SDK would stop at a response before the first request.
                Some(ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_)) => {}
                Some(message) => return Some(message),
                None => {
                    self.is_closed.send_replace(true);
                    return None;
                }
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.lines.close().await
    }
}
