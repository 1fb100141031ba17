//! `serve`, over HTTP and against a guarded server. The script and the looks are checked in a browser, by `.ci/run desk`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::support::llm::{ONE, TWO, path, story};
use crate::support::{Checkout, Forge};

struct Desk {
    server: Child,
    host: String,
    key: String,
}

struct Answer {
    status: u16,
    head: String,
    body: String,
}

impl Desk {
    fn open(who: &Checkout<'_>, flags: &[&str]) -> Self {
        let mut serve = who.command("kanban-guard");
        serve.args(["serve", "--port", "0", "--every", "0.001"]).args(flags).stdin(Stdio::null());
        let mut server = serve.stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(server.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let (host, key) =
            line.trim().strip_prefix("Serving the board at http://").unwrap().split_once("/?key=").unwrap();
        Self { host: host.to_owned(), key: key.to_owned(), server }
    }

    fn send(&self, request: &str) -> Answer {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let mut bytes = Vec::new();
        // A server that stops reading resets the connection after its answer.
        let _ = stream.read_to_end(&mut bytes);
        let text = String::from_utf8(bytes).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Answer { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: body.to_owned() }
    }

    fn headers(&self) -> String {
        format!("Host: {}\r\nConnection: close\r\n", self.host)
    }

    /// Sends `address` as it is.
    fn follow(&self, address: &str) -> Answer {
        self.send(&format!("GET {address} HTTP/1.1\r\n{}\r\n", self.headers()))
    }

    fn get(&self, address: &str) -> Answer {
        self.follow(&format!("{address}{}key={}", if address.contains('?') { '&' } else { '?' }, self.key))
    }

    fn page(&self, address: &str) -> String {
        let answer = self.get(address);
        assert_eq!(answer.status, 200, "{}", answer.body);
        answer.body
    }

    fn post(&self, origin: &str, form: &str) -> Answer {
        let (key, headers, length) = (&self.key, self.headers(), form.len());
        self.send(&format!(
            "POST /act?key={key} HTTP/1.1\r\n{headers}Origin: http://{origin}\r\nContent-Length: {length}\r\n\r\n{form}"
        ))
    }

    /// Sends the form of `page` that has the button, with `typed` in it, and gives the page that follows.
    fn press(&self, page: &str, button: &str, typed: &str) -> String {
        let form = page.split("<form").find(|form| buttons(form).contains(&button)).expect(button);
        let hidden = form.split("type=\"hidden\" name=\"").skip(1).map(|input| input.split('"').collect::<Vec<_>>());
        let hidden: String =
            hidden.map(|parts| format!("{}={}&", parts[0], parts[2].replace("&amp;", "%26"))).collect();
        let answer = self.post(&self.host, &format!("{hidden}do={button}&{typed}"));
        let next = answer.head.lines().find_map(|line| line.strip_prefix("location: ")).expect(&answer.body);
        let next = self.follow(next.split('#').next().unwrap());
        assert_eq!(next.status, 200, "{}", next.body);
        next.body
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}

fn buttons(page: &str) -> Vec<&str> {
    page.split("name=\"do\" value=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect()
}

#[track_caller]
fn shows(page: &str, words: &str) {
    assert!(page.contains(words), "no {words:?} in:\n{page}");
}

fn landed(forge: &Forge, id: &str) -> String {
    forge.git(&["show", &format!("main:{}", path(id))]).ok().stdout
}

/// WB-001 waits for lead, with this code on a branch.
fn handed_in(code: &str) -> Forge {
    let forge = Forge::llm_with(&[("requires_acceptance", "true")], "maintainers: [lead]\n");
    let a = forge.checkout("agent-a").with_hooks();
    a.run("kanban-guard claim 1; git switch -qc topic").write("export.txt", code).write("logo.bin", [0, 1, 2]);
    a.run("git add -A; git commit -qm Export; git push -q origin topic");
    a.run("kanban-guard move --to in-review --tick all --evidence '12 tests pass'");
    forge
}

#[test]
fn only_its_own_pages_get_in_and_bad_requests_do_not_end_it() {
    let forge = Forge::llm(&[]);
    let desk = Desk::open(&forge.checkout("lead"), &[]);
    let get = |address: &str, host: &str| {
        desk.send(&format!("GET {address} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n"))
    };
    let with_key = format!("/?key={}", desk.key);
    for (address, host) in
        [("/", &*desk.host), ("/?key=0", &desk.host), ("/desk.js", &desk.host), (&with_key, "board.example")]
    {
        assert_eq!(get(address, host).status, 403, "{address} {host}");
    }
    let tip = forge.tip("main");
    let keyless = format!("POST /act HTTP/1.1\r\n{}Origin: http://{}\r\n", desk.headers(), desk.host);
    assert_eq!(desk.send(&format!("{keyless}Content-Length: 14\r\n\r\ndo=new&title=A")).status, 403);
    assert_eq!(desk.post("board.example", "do=new&title=Mine").status, 403);
    assert_eq!(desk.get("/act?do=new&title=Mine").status, 404);
    assert_eq!(desk.post(&desk.host, "do=other").status, 400);
    assert_eq!(desk.post(&desk.host, &format!("do=new&title={}", "x".repeat(1 << 20))).status, 413);
    assert_eq!(desk.send("no request\r\n\r\n").status, 400);
    assert_eq!(desk.get(&format!("/{}", "x".repeat(9000))).status, 400);
    assert_eq!([desk.get("/story/WB-404").status, desk.get("/story/%ff").status], [404; 2]);
    shows(&desk.page("/board?page=-1&status=ready"), ONE);
    assert_eq!(forge.tip("main"), tip);
}

#[test]
fn the_key_is_in_every_link_and_in_nothing_that_another_port_gets() {
    let forge = handed_in("code\n");
    let desk = Desk::open(&forge.checkout("lead"), &[]);
    for address in ["/", "/board", "/flow", "/story/WB-001"] {
        let Answer { head, body, .. } = desk.get(address);
        assert!(!head.contains("set-cookie") && head.contains("referrer-policy: same-origin"), "{head}");
        for link in body.split("=\"/").skip(1).map(|rest| rest.split('"').next().unwrap()) {
            // The filters' form has the key in a field.
            assert!(link.contains(&desk.key) || link == "board", "{link}");
        }
        let outside = desk.follow(address);
        assert!(outside.status == 403 && !outside.body.contains(&desk.key) && !outside.body.contains(ONE));
    }
}

#[test]
fn an_agent_gets_no_desk_and_a_read_only_one_has_no_buttons() {
    let forge = Forge::llm(&[]);
    forge.checkout("agent-a").guard(&["serve", "--port", "0"]).unjudged("agent-a is a registered agent");
    let lead = forge.checkout("lead");
    lead.sh("KANBAN_GUARD_AS=agent-a kanban-guard serve --port 0").unjudged("acts as the agent agent-a");
    let desk = Desk::open(&lead, &["--read-only"]);
    assert_eq!(buttons(&(desk.page("/board") + &desk.page("/story/WB-001"))), [""; 0]);
    assert_eq!(desk.post(&desk.host, "do=new&title=Mine").status, 403);
}

#[test]
fn stories_are_planned_from_the_board() {
    let forge = Forge::llm(&[]);
    let desk = Desk::open(&forge.checkout("lead"), &[]);
    let board = desk.page("/board");
    // As after a double click.
    let pages = [(); 2].map(|()| desk.press(&board, "new", "title=Print+labels&criteria=One%0D%0A%0D%0ATwo"));
    pages.iter().for_each(|page| shows(page, "Added WB-003"));
    shows(&landed(&forge, "WB-003"), "- [ ] One\n- [ ] Two\n");
    assert_eq!(desk.get("/story/WB-004").status, 404);

    let refused = desk.press(&pages[0], "move", "");
    shows(&refused, "error[not-ready]");
    let estimated = desk.press(&refused, "set", "priority=P0&points=5");
    shows(&desk.press(&estimated, "move", ""), "lead</bdi>: move <bdi>backlog -&gt; ready");
    ["status: ready", "priority: P0", "points: 5"].iter().for_each(|line| shows(&landed(&forge, "WB-003"), line));
    let found = desk.page("/board?text=labels&status=ready");
    assert!(found.contains("/story/WB-003") && !found.contains("/story/WB-001"));

    let refused = desk.press(&board, "new", "title=Too+odd&story=Kept+words&points=4");
    ["error[invalid-field]", "value=\"Too odd\"", "Kept words</textarea>"].iter().for_each(|it| shows(&refused, it));
}

#[test]
fn a_card_is_planned_where_it_lies_and_the_filters_stay() {
    let forge = Forge::llm(&[(&path(TWO), &story(TWO, &[("title", "Print labels")]))]);
    let lead = forge.checkout("lead");
    let desk = Desk::open(&lead, &[]);
    let saved = desk.press(&desk.page("/board?text=labels&type=story"), "set", "priority=P0&points=5");
    shows(&saved, "value=\"labels\"");
    assert!(!saved.contains("/story/WB-001"));
    let moved = desk.press(&saved, "move", "");
    ["status: backlog", "priority: P0", "points: 5"].iter().for_each(|line| shows(&landed(&forge, TWO), line));

    lead.run("kanban-guard set 2 points=1");
    let refused = desk.press(&moved, "set", "priority=P3&points=8");
    ["has changed since", "<details open>", "value=\"P3\" selected"].iter().for_each(|it| shows(&refused, it));
    shows(&landed(&forge, TWO), "points: 1");
    forge.checkout("agent-a").run("kanban-guard claim 1");
    assert_eq!(buttons(&desk.page("/board?status=in-progress")), ["new"]);
}

#[test]
fn a_story_that_failed_in_a_fleet_waits_in_the_inbox() {
    let forge = Forge::llm(&[(&path(TWO), &story(TWO, &[("status", "backlog")]))]);
    let lead = forge.checkout("lead");
    let desk = Desk::open(&lead, &[]);
    lead.guard(&["run", "1", "--as", "agent-a", "--", "false"]);
    forge.wait_minutes(90);
    ["(1) Inbox", "Failed: 1", ONE, "1 attempt in a row"].iter().for_each(|words| shows(&desk.page("/"), words));

    lead.guard(&["fleet", "--agents", "agent-a", "--attempts", "2", "--until-idle", "--", "false"]);
    let inbox = desk.page("/");
    ["(1) Inbox", "Blocked: 1"].iter().for_each(|words| shows(&inbox, words));
    desk.press(&desk.page("/story/1"), "unblock", "remark=Try+again");
    shows(&desk.page("/"), "Nothing waits.");
}

#[test]
fn the_merged_code_must_pass_the_desks_verify_command() {
    let forge = handed_in("code\n");
    let lead = forge.checkout("lead");
    let desk = Desk::open(&lead, &["--verify", "test -f export.txt && cat settings.txt"]);
    let tip = forge.tip("main");
    let refused = desk.press(&desk.page("/story/1"), "merge", "remark=Well+done");
    ["error[verify-failed]", "cat: settings.txt", "Well done</textarea>"].iter().for_each(|it| shows(&refused, it));
    assert_eq!(forge.tip("main"), tip);
    lead.write("settings.txt", "x").commit("Add the settings").push().ok();
    desk.press(&refused, "merge", "");
    ["status: done", "merged into main."].iter().for_each(|words| shows(&landed(&forge, ONE), words));
}

#[test]
fn a_blocker_is_answered_and_a_claim_released_from_the_inbox() {
    let forge = Forge::llm_with(&[], "maintainers: [lead]\n");
    forge.checkout("agent-a").run("kanban-guard claim 1; kanban-guard block --owner lead --action 'CSV or PDF?'");
    forge.checkout("agent-b").run("kanban-guard block 2 --owner agent-c --action Look");
    forge.wait_minutes(180);
    let desk = Desk::open(&forge.checkout("lead"), &[]);
    let inbox = desk.page("/");
    ["(2) Inbox", "CSV or PDF?", "3 hours", "held by agent-a"].iter().for_each(|words| shows(&inbox, words));
    assert!(!inbox.contains(TWO) && desk.page("/?for=others").contains(TWO));
    let answered = desk.press(&desk.page("/story/1"), "unblock", "remark=CSV%2C+please");
    desk.press(&answered, "release", "");
    ["blocked: false", "CSV, please", "status: ready"].iter().for_each(|words| shows(&landed(&forge, ONE), words));
    shows(&desk.page("/"), "Nothing waits.");
    shows(&desk.page("/flow"), "Cumulative flow");
}

#[test]
fn another_tools_board_has_only_the_buttons_that_it_knows() {
    let forge = Forge::new();
    forge.seed(&[("backlog/config.yml", "project_name: Shop\n")]);
    let desk = Desk::open(&forge.checkout("lead"), &[]);
    let board = desk.page("/board");
    assert!(!board.contains("name=\"points\""));
    let story = desk.press(&board, "new", "title=Print&criteria=It+prints");
    shows(&story, "It prints");
    assert_eq!(buttons(&story), [""; 0]);
    shows(&desk.page("/flow"), "To Do (1)");
}

#[test]
fn a_board_that_no_command_changes_has_no_buttons() {
    for (backend, expected) in [("git", &["new", "accept", "reject", "release"][..]), ("shared", &[])] {
        let forge = Forge::new();
        let config = format!("## Backend\n\n`maildir-{backend}`\n\n## Pipeline\n\n`todo → doing → review → done`\n");
        forge.seed(&[("backlog/AGENTS.md", &config), ("backlog/review/export.md", "# Export\n")]);
        let desk = Desk::open(&forge.checkout("lead"), &[]);
        assert_eq!(buttons(&(desk.page("/board") + &desk.page("/story/export"))), expected);
    }
}

#[test]
fn a_dead_remote_leaves_the_last_board_in_sight() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    let desk = Desk::open(&lead, &[]);
    let version = desk.page("/version");
    lead.run("git remote set-url origin ../gone.git");
    assert_ne!(desk.page("/version"), version);
    let board = desk.page("/board");
    [ONE, "This is the board as it was 1 minute ago."].iter().for_each(|words| shows(&board, words));
    shows(&desk.press(&board, "new", "title=Later"), "value=\"Later\"");
    lead.run("git remote set-url origin ../server.git");
    assert_eq!(desk.page("/version"), version);
}

#[test]
fn what_agents_write_stays_text() {
    let markdown = "<script>alert(1)</script>\n\n<img src=x> ![logo](https://example.com/logo.png) [run](javascript:alert(1)) \
                    <javascript:alert(1)> [up](/act) &#x202e;\n\n```\"><b>\ncode\n```\n\n## Acceptance criteria";
    let text = story(ONE, &[("title", "'</h1><i>Title'")]).replacen("## Acceptance criteria", markdown, 1);
    let forge = Forge::llm(&[(&path(ONE), &text)]);
    let page = Desk::open(&forge.checkout("lead"), &[]).page("/story/WB-001");
    shows(&page, "&lt;script&gt;alert(1)");
    shows(&page, "<a href=\"https://example.com/logo.png\">logo</a> run ");
    for markup in ["<script>", "<img", "href=\"javascript", "href=\"/act", "<i>", "<b>", "\u{202e}"] {
        assert!(!page.contains(markup), "{markup}");
    }
}

#[test]
fn work_is_read_and_merged_by_its_acceptance_owner_alone() {
    let forge = handed_in(&format!("<b>first</b>\n{}", "a long generated file\n".repeat(20_000)));
    let other = Desk::open(&forge.checkout("visitor"), &[]).page("/story/WB-001");
    assert!(!buttons(&other).contains(&"accept") && !buttons(&other).contains(&"merge"));

    let desk = Desk::open(&forge.checkout("lead"), &[]);
    let page = desk.page("/story/WB-001");
    let expected = ["12 tests pass", "<ins>+&lt;b&gt;first&lt;/b&gt;</ins>", "more lines.", "A binary file"];
    expected.iter().for_each(|words| shows(&page, words));
    assert!(page.len() < 300_000);
    let closed = desk.press(&page, "merge-later", "");
    shows(&landed(&forge, ONE), "accepted_by: lead");
    shows(&desk.page("/"), "Not merged");
    let merged = desk.press(&closed, "merge", "");
    // This desk has read the history piece by piece.
    let history = |page: &str| page.split_once("<h3>History").unwrap().1.to_owned();
    assert_eq!(history(&merged), history(&Desk::open(&forge.checkout("lead"), &[]).page("/story/WB-001")));
    shows(&desk.page("/"), "Nothing waits.");
    forge.git(&["cat-file", "-e", "main:export.txt"]).ok();
}

#[test]
fn a_story_that_has_changed_is_shown_again_and_can_be_sent_back() {
    let forge = handed_in("code\n");
    let desk = Desk::open(&forge.checkout("lead"), &[]);
    let seen = desk.page("/story/WB-001");
    forge.checkout("agent-a").run("kanban-guard note 1 --evidence 'One test is skipped'");
    let tip = forge.tip("main");
    let again = desk.press(&seen, "merge", "remark=Well+done");
    ["One test is skipped", "Well done</textarea>"].iter().for_each(|words| shows(&again, words));
    shows(&desk.press(&again, "reject", "remark=+"), "needs a reason");
    assert_eq!(forge.tip("main"), tip);
    desk.press(&again, "reject", "remark=Run+them+all");
    ["status: in-progress", "Run them all"].iter().for_each(|words| shows(&landed(&forge, ONE), words));
}
