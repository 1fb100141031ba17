//! The MCP server, spoken to line by line. `.ci/checks/mcp.sh` drives it with the official client.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::llm::{ONE, TWO, path, story};
use crate::support::{BINARY, Checkout, Forge};

struct Server {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Server {
    /// Also gives the answer to `initialize`.
    fn start(checkout: &Checkout<'_>) -> (Self, Value) {
        let mut child =
            checkout.command(BINARY).arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut server = Self { output: BufReader::new(child.stdout.take().unwrap()), child };
        let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let opened = server.ask("initialize", &client)["result"].take();
        (server, opened)
    }

    fn send(&mut self, line: &[u8]) -> Value {
        self.child.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
        let mut answer = String::new();
        self.output.read_line(&mut answer).unwrap();
        serde_json::from_str(&answer).unwrap()
    }

    fn ask(&mut self, method: &str, params: &Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params}).to_string().as_bytes())
    }

    /// The structured result, once the text is seen to have `words`.
    #[track_caller]
    fn call(&mut self, tool: &str, arguments: &Value, is_error: bool, words: &str) -> Value {
        let mut result = self.ask("tools/call", &json!({"name": tool, "arguments": arguments}))["result"].take();
        assert!(
            result["isError"] == is_error && result["content"][0]["text"].as_str().unwrap().contains(words),
            "{result}"
        );
        result["structuredContent"].take()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        assert!(self.child.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn the_tools_cost_little_context_and_say_what_they_do() {
    let forge = Forge::llm(&[]);
    let (mut server, opened) = Server::start(&forge.checkout("agent-a"));
    assert!((200..1000).contains(&opened["instructions"].as_str().unwrap().len()));
    let listed = server.ask("tools/list", &json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    assert!(tools.len() == 8 && listed.to_string().len() < 6000, "{}", listed.to_string().len());
    assert!(tools.iter().all(|tool| tool["annotations"].as_object().unwrap().len() == 4));
}

#[test]
fn a_bad_message_gets_an_error_and_the_server_goes_on() {
    let forge = Forge::llm(&[]);
    let (mut server, _) = Server::start(&forge.checkout("agent-a"));
    for (line, code) in
        [(&b"{not json"[..], -32700), (b"\xff\xfe", -32700), (b"[1]", -32600), (&vec![b'x'; 17 << 20], -32600)]
    {
        let answer = server.send(line);
        assert_eq!((&answer["error"]["code"], &answer["id"]), (&json!(code), &json!(null)), "{answer}");
    }
    let oversize = server.ask("tools/call", &json!({"name": "note", "arguments": {"message": "x".repeat(2 << 20)}}));
    assert_eq!((&oversize["id"], &oversize["error"]["message"]), (&json!(7), &json!("the message is over 1 MiB")));
    assert_eq!(server.ask("tools/call", &json!({"name": "accept"}))["error"]["code"], -32602);
    server.call("list", &json!({"redy": true}), true, "write `ready`");
    server.call("list", &json!({"ready": "yes"}), true, "`ready` must be true or false");
    server.call("move", &json!({"id": ONE, "to": ""}), true, "`move` needs `to`");
    server.call("list", &json!({"text": null, "status": ""}), false, TWO);
}

#[test]
fn a_long_list_is_cut_and_says_so() {
    let stories: Vec<_> =
        (3..=30).map(|number| format!("WB-{number:03}")).map(|id| (path(&id), story(&id, &[]))).collect();
    let forge = Forge::llm(&stories.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>());
    let (mut server, _) = Server::start(&forge.checkout("agent-a"));
    let short = server.call("list", &json!({}), false, "These are 20 of 30");
    assert!(short["items"].as_array().unwrap().len() == 20 && short["cut"].is_string());
    assert!(server.call("list", &json!({"limit": 30}), false, "WB-030")["cut"].is_null());
}

#[test]
fn no_tool_accepts_even_under_the_owners_identity() {
    let forge = Forge::llm_with(&[("requires_acceptance", "true")], "");
    forge.checkout("agent-a").claim(ONE).commit("Claim").review(ONE).commit("Review").push().ok();
    let (lead, before) = (forge.checkout("lead"), forge.tip("main"));
    let refusal =
        Server::start(&lead).0.call("move", &json!({"id": ONE, "to": "done"}), true, "leave it in review for lead");
    assert!(refusal["error"]["help"].is_string() && forge.tip("main") == before);
    lead.guard(&["move", ONE, "--to", "done"]).ok();
}

#[test]
fn an_agent_files_blocks_and_gives_up_stories() {
    let forge = Forge::llm(&[]);
    let (mut server, _) = Server::start(&forge.checkout("agent-a"));
    let made = server.call(
        "new",
        &json!({"title": "Mend: the #1 bug", "type": "bug", "criteria": ["It works"]}),
        false,
        "WB-003",
    );
    assert_eq!(made["item"]["title"], "Mend: the #1 bug");
    server.call("claim", &json!({}), false, "Claimed WB-001");
    server.call("block", &json!({"owner": "lead"}), true, "give `owner` and `action`");
    server.call("block", &json!({"owner": "lead", "action": "Pick a palette"}), false, "waits for lead");
    server.call("block", &json!({"clear": true}), false, "not blocked");
    assert_eq!(
        server.call("release", &json!({"message": "Out of time"}), false, "Released")["item"]["status"],
        "ready"
    );
}

#[test]
fn any_call_tells_an_agent_that_it_was_overtaken() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.guard(&["claim", ONE]).ok();
    forge.wait_minutes(90);
    forge.checkout("agent-b").guard(&["reclaim", ONE]).ok();
    let (mut server, _) = Server::start(&agent);
    for _ in 0..2 {
        let listed = server.call("list", &json!({}), false, "stale-generation");
        assert!(listed["lease"].as_str().unwrap().contains("salvage"));
    }
}

#[test]
fn outside_a_repository_each_call_says_so() {
    let forge = Forge::new();
    let nowhere = Checkout { forge: &forge, dir: forge.home().to_owned(), who: "agent-a".into() };
    Server::start(&nowhere).0.call("list", &json!({}), true, "repository");
}
