//! One message a line. The SDK's own transport drops a line that is not JSON in silence; this one answers with an error.

use std::io::{self, BufRead, Read, Write};

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::base::limits::mebibytes;

const MESSAGE_BYTES: usize = 1 << 20;
/// A longer message is still read this far, so that the error can name its id.
const LINE_BYTES: u64 = 16 << 20;

pub struct Stdio {
    received: mpsc::Receiver<ClientJsonRpcMessage>,
}

impl Stdio {
    pub fn open() -> io::Result<Self> {
        let (sender, received) = mpsc::channel(1);
        // Input that cannot be read has ended.
        std::thread::Builder::new().spawn(move || read_messages(&sender).ok())?;
        Ok(Self { received })
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(write(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.received.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn read_messages(sender: &mpsc::Sender<ClientJsonRpcMessage>) -> io::Result<()> {
    let mut input = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        match parse(line) {
            _ if line.is_empty() => {}
            // A server that has asked nothing expects no response, and would stop at one before the first request.
            Ok(ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_)) => {}
            Ok(message) => sender.blocking_send(message).map_err(|_| io::ErrorKind::BrokenPipe)?,
            Err((code, cause)) => refuse(line, code, &cause)?,
        }
    }
}

fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage, (ErrorCode, String)> {
    if line.len() > MESSAGE_BYTES {
        return Err((ErrorCode::INVALID_REQUEST, format!("the message is over {}", mebibytes(MESSAGE_BYTES))));
    }
    serde_json::from_slice::<IgnoredAny>(line)
        .map_err(|error| (ErrorCode::PARSE_ERROR, format!("the message is not JSON: {error}")))?;
    serde_json::from_slice(line).map_err(|_| (ErrorCode::INVALID_REQUEST, "the message is no valid request".to_owned()))
}

fn refuse(line: &[u8], code: ErrorCode, cause: &str) -> io::Result<()> {
    #[derive(Default, Deserialize)]
    struct Head {
        id: Option<rmcp::model::RequestId>,
        method: Option<String>,
    }
    match serde_json::from_slice(line).unwrap_or_default() {
        // A notification is never answered.
        Head { id: None, method: Some(_) } => Ok(()),
        Head { id, .. } => {
            let error: Value = json!({"code": code, "message": cause});
            write(&json!({"jsonrpc": "2.0", "id": id, "error": error}))
        }
    }
}

fn write(message: &impl Serialize) -> io::Result<()> {
    let (mut line, mut output) = (serde_json::to_vec(message)?, io::stdout().lock());
    line.push(b'\n');
    output.write_all(&line).and_then(|()| output.flush())
}
