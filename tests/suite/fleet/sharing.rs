//! Many workers and several supervisors on one board.

use super::{Background, board_of, field, fleet, night, noted, soon};
use crate::support::llm::{ONE, TWO};
use crate::support::{BINARY, Ran, write_script};

#[test]
fn claims_share_a_push_and_one_refusal_stops_no_other() {
    let forge = board_of(4, &[]);
    let lead = forge.checkout("lead");
    write_script(&forge.hook(), &format!("tee -a ~/pushes | '{BINARY}' pre-receive"));
    // A claim that lands while the fleet's push is being made leaves agent-b at its limit, and takes the best story.
    let rival = forge.checkout("agent-b");
    let race = format!(
        "test -e ~/raced || (touch ~/raced; unset GIT_DIR GIT_WORK_TREE; cd '{}'; kanban-guard claim --as agent-b) >&2
         exec git receive-pack \"$@\"",
        rival.dir.display()
    );
    write_script(&forge.home().join("race"), &race);
    lead.run("git config remote.origin.receivepack ~/race");
    let script = "echo $KANBAN_GUARD_AS $KANBAN_ITEM >>~/started; await 'test -e ~/go'";
    let running = Background::start(&mut fleet(&lead, "", script));
    soon("two have started", || noted(&forge, "started").lines().count() == 2);
    let mut started: Vec<String> = noted(&forge, "started").lines().map(str::to_owned).collect();
    started.sort();
    assert_eq!(started, ["agent-a WB-002", "agent-c WB-003"], "{}", running.text());
    assert_eq!(noted(&forge, "pushes").lines().count(), 2);
}

#[test]
fn a_claim_that_the_judge_refuses_leaves_the_others_to_land() {
    let forge = crate::support::Forge::new();
    let settings = "boards: [{format: generic, path: tasks, statuses: [todo, doing, done], \
                    limits: {doing: 2}, claims: {from: [todo], to: doing}}]\n";
    let tasks = [1, 2, 3].map(|id| (format!("tasks/{id}.md"), format!("---\nid: {id}\ntitle: T\nstatus: todo\n---\n")));
    let files = tasks.iter().map(|(path, text)| (&**path, &**text));
    forge.seed(&files.chain([(".kanban-guard.yaml", settings)]).collect::<Vec<_>>());
    let script = "echo $KANBAN_ITEM >>~/started; await 'test $(wc -l <~/started) -ge 2'; kanban-guard move --to done";
    night(&forge.checkout("lead"), "--agents a,b,c", script).ok().says("wip-limit").says("3 handed in");
}

#[test]
fn a_second_supervisor_in_a_clone_is_refused_and_one_elsewhere_leaves_the_claim_alone() {
    let forge = board_of(2, &[]);
    let lead = forge.checkout("lead");
    let mut first = Background::start(&mut fleet(&lead, "--agents agent-a", "touch ~/started; await 'test -e ~/go'"));
    soon("it has started", || forge.home().join("started").exists());
    night(&lead, "--agents agent-b,agent-a", "true").unjudged("another fleet in this clone works as agent-a");
    lead.guard(&["run", ONE, "--as", "agent-a", "--worktree", "../tree", "--", "true"]).unjudged("works on WB-001");
    lead.sh("cd ../*-work/wb-001; kanban-guard run --as agent-b -- true").unjudged("works in this work tree");
    night(&forge.checkout("lead"), "--agents agent-a", "touch ~/twin").ok().says("0 handed in");
    assert!(!forge.home().join("twin").exists() && !first.has_ended());
    assert_eq!([ONE, TWO].map(|id| field(&forge, id, "claim_generation")), ["1", "0"]);
}

#[test]
fn of_two_fleets_with_one_handle_only_one_does_the_rework() {
    let forge = board_of(1, &[]);
    let clones = [forge.checkout("lead"), forge.checkout("lead")];
    night(&clones[0], "", "commit first; hand_in").ok();
    clones[0].guard(&["reject", ONE, "-m", "More"]).ok();
    let script = "echo $$ >>~/started; await 'test -e ~/go'; commit second; hand_in";
    let mut fleets = clones.each_ref().map(|clone| Background::start(&mut fleet(clone, "--until-idle", script)));
    soon("one has found nothing to do", || fleets.iter_mut().any(Background::has_ended));
    clones[0].run("touch ~/go");
    fleets.iter_mut().for_each(|fleet| drop(fleet.end().ok()));
    assert_eq!((noted(&forge, "started").lines().count(), field(&forge, ONE, "status")), (1, "in-review".into()));
}

#[test]
fn the_lease_of_a_story_that_came_back_is_kept_while_its_worker_is_busy() {
    let forge = board_of(2, &[("kanban/schema.yaml", "schema_version: 1\nfirst_lease_hours: 0.005\n")]);
    let lead = forge.checkout("lead");
    let script =
        "if [ $KANBAN_ITEM = WB-002 ]; then touch ~/busy; await 'git log origin/main | grep -q Heartbeat.on.WB-001'; fi
                  commit $KANBAN_ITEM; hand_in";
    let mut command = fleet(&lead, "--agents agent-a --until-idle --every 1", script);
    let mut running = Background::start(command.env_remove("KANBAN_GUARD_NOW"));
    soon("it is busy with the second", || forge.home().join("busy").exists());
    Ran::of(lead.command(BINARY).args(["reject", ONE, "-m", "More"]).env_remove("KANBAN_GUARD_NOW")).ok();
    running.end().ok().says("3 handed in: WB-001 (2 times) and WB-002");
}

#[test]
fn an_idle_fleet_fetches_once_for_all_workers_and_outlasts_the_network() {
    let forge = board_of(0, &[]);
    let lead = forge.checkout("lead");
    write_script(&forge.home().join("count"), "echo >>~/fetches; test ! -e ~/down && exec git upload-pack \"$@\"");
    lead.run("git config remote.origin.uploadpack ~/count");
    night(&lead, "", "true").ok();
    assert_eq!(noted(&forge, "fetches"), "\n");

    let mut running =
        Background::start(&mut fleet(&lead, "--every 0.2 --timeout 2 --format json", "commit code; hand_in"));
    running.await_text("began");
    lead.run("touch ~/down");
    running.await_text("trouble");
    forge.checkout("lead").run("kanban-guard move 1 --to ready; rm ~/down");
    running.await_text("handed-in");
    running.signal("TERM");
    running.end().ok();
    let mut names: Vec<String> = running.events().iter().map(|it| it["event"].as_str().unwrap().to_owned()).collect();
    names.dedup();
    assert_eq!(names, ["began", "trouble", "reconnected", "started", "handed-in", "stopping", "summary"]);
}

#[test]
fn a_command_does_not_time_out_in_a_queue_that_moves() {
    let forge = board_of(1, &[]);
    let lead = forge.checkout("lead");
    let queue = std::fs::File::create(lead.dir.join(".git/kanban-guard-queue")).unwrap();
    queue.lock().unwrap();
    let mut waiting = Background::start(lead.command(BINARY).args(["note", ONE, "-m", "Hello", "--timeout", "4"]));
    for _ in 0..50 {
        queue.set_modified(std::time::SystemTime::now()).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    assert!(!waiting.has_ended(), "{}", waiting.text());
    waiting.end().unjudged("still running in this clone");
}
