//! The MCP server, spoken to line by line. `.ci/checks/mcp.sh` drives it with the official client.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::llm::{ONE, TWO, path, story};
use crate::support::{BINARY, Checkout, Forge, write_script};

struct Server {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Server {
    /// Also gives the answer to `initialize`.
    fn start(checkout: &Checkout<'_>) -> (Self, Value) {
        Self::start_with(checkout, &[], "2025-06-18")
    }

    fn start_with(checkout: &Checkout<'_>, options: &[&str], version: &str) -> (Self, Value) {
        let mut command = checkout.command(BINARY);
        let mut child = command.arg("mcp").args(options).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut server = Self { output: BufReader::new(child.stdout.take().unwrap()), child };
        let client =
            json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let opened = server.ask("initialize", &client)["result"].take();
        (server, opened)
    }

    fn write(&mut self, line: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    fn next(&mut self) -> Value {
        let mut answer = String::new();
        self.output.read_line(&mut answer).unwrap();
        serde_json::from_str(&answer).unwrap()
    }

    fn request(&mut self, id: u32, method: &str, params: &Value) {
        self.write(format!(r#"{{"jsonrpc": "2.0", "id": {id}, "method": "{method}", "params": {params}}}"#).as_bytes());
    }

    fn ask(&mut self, method: &str, params: &Value) -> Value {
        self.request(7, method, params);
        self.next()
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
    for noise in [&b"{not json"[..], b"\xff\xfe", &vec![b'x'; 2 << 20], br#"{"jsonrpc": "2.0", "id": 1, "result": {}}"#]
    {
        server.write(noise);
    }
    server.write(b"[1]");
    assert_eq!(server.next()["error"]["code"], -32600);
    let oversize = server.ask("tools/call", &json!({"name": "note", "arguments": {"message": "x".repeat(2 << 20)}}));
    assert_eq!((&oversize["id"], &oversize["error"]["code"]), (&json!(7), &json!(-32600)));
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
    let shown = Server::start(&lead).0.call("show", &json!({"id": ONE}), false, "kanban-guard note WB-001");
    assert!(!shown["next"].to_string().contains("accept") && shown["next"][0].is_string(), "{shown}");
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
fn outside_a_repository_the_server_needs_a_folder() {
    let forge = Forge::llm(&[]);
    let nowhere = Checkout { forge: &forge, dir: forge.home().to_owned(), who: "agent-a".into() };
    Server::start(&nowhere).0.call("list", &json!({}), true, "repository");

    let tree = forge.checkout("agent-a").dir;
    Server::start_with(&nowhere, &["-C", tree.to_str().unwrap()], "2025-06-18").0.call("list", &json!({}), false, ONE);
    nowhere.guard(&["mcp", "-C", "missing"]).unjudged("cannot work in missing");
}

#[test]
fn arguments_are_taken_as_models_send_them() {
    let forge = Forge::llm(&[]);
    let (mut server, _) = Server::start(&forge.checkout("agent-a"));
    server.call("claim", &json!({"id": 1, "take_over": "false", "epic": ""}), false, "Claimed WB-001");
    server.call("note", &json!({"id": [1], "tick": [1], "evidence": []}), false, ONE);
    assert!(forge.git(&["show", &format!("main:{}", path(ONE))]).stdout.contains("- [x]"));
    server.call("new", &json!({"title": 404, "points": "3", "criteria": "It works", "depends_on": [2]}), false, "404");
    forge.git(&["show", &format!("main:{}", path("WB-003"))]).says("points: 3").says(TWO).says("- [ ] It works");
    server.call("new", &json!({"title": "More", "points": 2.5}), true, "`points` must be a whole number");
    server.call("note", &json!({"message": {"text": "x"}}), true, "`message` must be a string");
}

#[test]
fn a_tool_that_only_reads_tells_of_a_due_lease_and_a_change_renews_it() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let claimed = agent.guard(&["claim", ONE, "--format", "json"]).ok().json();
    forge.wait_minutes(45);
    let (mut server, _) = Server::start(&agent);
    server.call("list", &json!({}), false, "more than half spent");
    assert_eq!(server.call("show", &json!({}), false, "`note`")["item"]["lease_until"], claimed["item"]["lease_until"]);
    let noted = server.call("note", &json!({"message": "Half way"}), false, ONE);
    assert_eq!(noted["item"]["lease_until"], forge.time(240));
    assert!(server.call("list", &json!({}), false, ONE)["lease"].is_null());
}

#[test]
fn a_call_that_nobody_waits_for_lands_nothing_and_holds_up_no_ping() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    let before = forge.tip("main");
    let gate = "touch ~/fetching; until [ -e ~/open ]; do sleep 0.05; done; exec git upload-pack \"$1\"";
    write_script(&forge.home().join("gate"), gate);
    agent.run("git config remote.origin.uploadpack ~/gate");
    let (mut server, _) = Server::start_with(&agent, &["--timeout", "600"], "2025-11-25");
    // The first has begun, and the second has not.
    let start_two = |server: &mut Server| {
        agent.run("rm -f ~/open ~/fetching");
        server.request(1, "tools/call", &json!({"name": "claim"}));
        server.request(2, "tools/call", &json!({"name": "new", "arguments": {"title": "Unwanted"}}));
        agent.run("for try in $(seq 2000); do [ -e ~/fetching ] && exit; sleep 0.05; done; exit 1");
    };

    start_two(&mut server);
    for id in [1, 2] {
        let cancelled = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
        server.write(cancelled.to_string().as_bytes());
    }
    assert_eq!(server.ask("ping", &json!({}))["id"], 7);
    agent.run("touch ~/open");
    server.call("list", &json!({"ready": true}), false, ONE);

    start_two(&mut server);
    drop(server.child.stdin.take());
    // Nothing shows when the server has seen its input end.
    agent.run("sleep 1; touch ~/open");
    drop(server);
    assert_eq!(forge.tip("main"), before);
}

#[test]
fn no_revision_that_requires_batches_is_agreed_on() {
    let forge = Forge::new();
    let agent = forge.checkout("agent-a");
    for (asked, agreed) in [("2025-03-26", "2024-11-05"), ("2025-11-25", "2025-11-25")] {
        assert_eq!(Server::start_with(&agent, &[], asked).1["protocolVersion"], agreed);
    }
}

#[test]
fn a_claim_has_the_brief_and_any_result_tells_of_a_story_that_was_sent_back() {
    let forge = Forge::llm(&[]);
    let (mut server, _) = Server::start(&forge.checkout("agent-a"));
    assert!(server.call("claim", &json!({}), false, "## Acceptance criteria")["brief"].is_string());
    server.call("move", &json!({"to": "in-review", "tick": "all"}), false, "It has no code.");
    forge.checkout("lead").guard(&["reject", ONE, "-m", "Sunday is missing"]).ok();
    server.call("new", &json!({"title": "More"}), false, "WB-001 was sent back: Sunday is missing");
    assert!(server.call("list", &json!({}), false, "was sent back")["sent_back"].is_string());
    server.call("show", &json!({"brief": true}), false, "Why it was sent back");
    assert!(server.call("move", &json!({"to": "in-review"}), false, "in review")["sent_back"].is_null());
}
