//! Two fleets in separate clones work a board while all that can go wrong does. A seed decides what, but not when.
//!
//! `SOAK_STORIES=200` makes it long, and `SOAK_SEED` another.

use std::collections::{BTreeMap, HashSet};
use std::process::Command;
use std::time::{Duration, Instant};

use super::{Background, branches, field, fleet, is_alive, landed, noted, soon};
use crate::support::llm::{SETTINGS, path, story};
use crate::support::{BINARY, Checkout, Forge, Ran};

/// Each line of `~/plans/ID` is what the story's next attempt does. The last is repeated.
const AGENT: &str = r#"
id=$KANBAN_ITEM
if [ -s ~/running/$id ] && kill -0 "$(cat ~/running/$id)" 2>/dev/null; then echo "$id" >>~/doubled; fi
echo $$ >~/running/$id
echo $$ $PPID >>~/pids
echo >>~/attempts/$id
act=$(head -n "$(wc -l <~/attempts/$id)" ~/plans/$id | tail -n 1)
for needed in $(cat ~/needs/$id); do ls code-$needed-* >/dev/null || echo "$id" >>~/too-early; done
work() { file=code-$id-$(wc -l <~/attempts/$id | tr -d ' '); echo $file >$file; git add $file; git commit -qm "Add $file"; echo $file >>~/commits; }
litter() { sleep 600 & echo $! >>~/pids; (setsid sleep 600 & echo $! >>~/pids) || true; }
case $act in
    idle) exit 0 ;;
    crash) work; litter; kill -KILL $$ ;;
    hang) work; litter; exec sleep 600 ;;
    block) work; exec kanban-guard block --owner lead --action Decide ;;
    litter) litter ;;
esac
work
hand_in
"#;

const MISDEEDS: [&str; 5] = ["crash", "hang", "block", "idle", "litter"];
/// The fleets have one handle in common.
const AGENTS: [&str; 2] = ["agent-1,agent-2,agent-3", "agent-3,agent-4,agent-5"];
const LEASE: Duration = Duration::from_secs(45);

struct Story {
    id: String,
    needs: Vec<String>,
    plan: Vec<&'static str>,
    /// What the lead says to its first hand-ins.
    rejections: Vec<&'static [&'static str]>,
    /// It stays blocked, and nothing depends on it.
    is_hopeless: bool,
}

fn invent(count: usize, dice: &mut fastrand::Rng) -> Vec<Story> {
    let mut stories: Vec<Story> = Vec::new();
    let shift = dice.usize(..MISDEEDS.len());
    for number in 0..count {
        let sound: Vec<&Story> = stories.iter().rev().filter(|story| !story.is_hopeless).take(12).collect();
        let mut needs: Vec<String> = Vec::new();
        if number > 5 {
            needs.extend((0..dice.usize(..3)).map(|_| sound[dice.usize(..sound.len())].id.clone()));
            needs.dedup();
        }
        // The first few have each misdeed once, so that a short run sees them all.
        let is_hopeless = number == MISDEEDS.len() || number > 10 && dice.usize(..25) == 0;
        let plan = if is_hopeless {
            vec![["crash", "idle", "block"][dice.usize(..3)]]
        } else if number < MISDEEDS.len() || dice.usize(..3) == 0 {
            vec![MISDEEDS[(number + shift) % MISDEEDS.len()], "work"]
        } else {
            vec!["work"]
        };
        let verdicts: [&[&str]; 2] = [&[], &["--release"]];
        let rejections = if number < 2 || dice.usize(..6) == 0 { vec![verdicts[number % 2]] } else { Vec::new() };
        stories.push(Story { id: format!("WB-{:03}", number + 1), needs, plan, rejections, is_hopeless });
    }
    stories
}

fn set_up(stories: &[Story]) -> Forge {
    let hours = LEASE.as_secs_f64() / 3600.0;
    let mut files = vec![
        (
            "kanban/schema.yaml".to_owned(),
            format!("schema_version: 1\nfirst_lease_hours: {hours}\nlease_hours: {hours}\n"),
        ),
        ("kanban/agents.yaml".to_owned(), "[agent-1, agent-2, agent-3, agent-4, agent-5]\n".to_owned()),
        (SETTINGS.to_owned(), "maintainers: [lead]\n".to_owned()),
    ];
    for Story { id, needs, .. } in stories {
        let needs = format!("[{}]", needs.join(", "));
        files.push((path(id), story(id, &[("requires_acceptance", "true"), ("depends_on", &needs)])));
    }
    let forge = Forge::llm(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    for folder in ["plans", "needs", "running", "attempts"] {
        std::fs::create_dir(forge.home().join(folder)).unwrap();
    }
    for Story { id, needs, plan, .. } in stories {
        std::fs::write(forge.home().join("plans").join(id), plan.join("\n") + "\n").unwrap();
        std::fs::write(forge.home().join("needs").join(id), needs.join("\n")).unwrap();
    }
    forge
}

fn in_real_time(command: &mut Command) -> &mut Command {
    command.env_remove("KANBAN_GUARD_NOW").env_remove("GIT_AUTHOR_DATE").env_remove("GIT_COMMITTER_DATE")
}

/// A clone that reaches the server through a link, which the test can cut.
struct Machine<'a> {
    clone: Checkout<'a>,
    agents: &'static str,
    fleet: Option<Background>,
    /// When a fleet that is not running is started, and when a cut link is mended.
    starts_at: Instant,
    mends_at: Option<Instant>,
    is_stopping: bool,
}

impl Machine<'_> {
    fn link(&self) -> std::path::PathBuf {
        self.clone.dir.with_extension("link")
    }

    fn connect(&mut self) {
        std::os::unix::fs::symlink(&self.clone.forge.server, self.link()).unwrap();
        self.mends_at = None;
    }

    fn cut(&mut self, span: Duration) {
        let _ = std::fs::remove_file(self.link());
        self.mends_at = Some(Instant::now() + span);
    }

    /// Ends its fleet with SIGKILL, unless that has ended.
    fn bury(&mut self, figures: &mut Figures, pause: Duration) {
        for event in self.fleet.take().iter().flat_map(Background::events) {
            let name = event["how"].as_str().or(event["event"].as_str()).unwrap();
            *figures.entry(name.to_owned()).or_default() += 1;
        }
        (self.starts_at, self.is_stopping) = (Instant::now() + pause, false);
    }

    fn tend(&mut self, figures: &mut Figures) {
        if self.mends_at.is_some_and(|time| time <= Instant::now()) {
            self.connect();
        }
        let Some(running) = &mut self.fleet else {
            if self.starts_at <= Instant::now() {
                let options = format!("--agents {} --every 1 --max-time 8s --format json", self.agents);
                self.fleet = Some(Background::start(in_real_time(&mut fleet(&self.clone, &options, AGENT))));
            }
            return;
        };
        if running.has_ended() {
            assert!(self.is_stopping, "a fleet has ended by itself:\n{}", running.text());
            running.end().ok();
            self.bury(figures, Duration::ZERO);
        } else if !self.is_stopping && running.text().contains("\"outage\"") {
            // So many misdeeds look like one, and the test has no minute to spare.
            running.signal("TERM");
            self.is_stopping = true;
        }
    }
}

type Figures = BTreeMap<String, usize>;

/// One round of the lead's. Gives how many stories are done, or blocked for good.
fn lead_once(lead: &Checkout<'_>, stories: &mut [Story], figures: &mut Figures) -> usize {
    let guard = |args: &[&str]| Ran::of(in_real_time(lead.command(BINARY).args(args)));
    let board = guard(&["list", "--all", "--format", "json"]).ok().json();
    let mut settled = 0;
    for item in board["items"].as_array().unwrap() {
        let story = stories.iter_mut().find(|story| item["id"] == *story.id).unwrap();
        let (id, is_blocked) = (story.id.clone(), item["fields"]["blocked"] == true && item["status"] == "ready");
        let mut count = |deed: &str, ran: Ran| {
            *figures.entry(format!("lead: {deed}{}", if ran.code == 0 { "" } else { " (refused)" })).or_default() += 1;
            ran.code == 0
        };
        if item["status"] == "done" || is_blocked && story.is_hopeless {
            settled += 1;
        } else if is_blocked {
            count("unblock", guard(&["unblock", &id]));
        } else if item["status"] == "in-review" {
            match story.rejections.last() {
                Some(how) if count("reject", guard(&[&["reject", &id, "-m", "More"], *how].concat())) => {
                    story.rejections.pop();
                }
                Some(_) => {}
                None => drop(count("accept", guard(&["accept", &id, "--merge"]))),
            }
        }
    }
    settled
}

#[test]
fn two_fleets_finish_a_board_whatever_goes_wrong() {
    let setting = |name: &str| std::env::var(name).ok().map(|value| value.parse::<usize>().unwrap());
    let (count, seed) = (setting("SOAK_STORIES").unwrap_or(8), setting("SOAK_SEED").unwrap_or(1));
    let mut dice = fastrand::Rng::with_seed(seed as u64);
    let mut stories = invent(count, &mut dice);
    let forge = set_up(&stories);
    let (lead, start, mut figures) = (forge.checkout("lead"), Instant::now(), Figures::new());
    let mut machines = AGENTS.map(|agents| {
        let clone = forge.checkout("runner");
        let mut machine = Machine { clone, agents, fleet: None, starts_at: start, mends_at: None, is_stopping: false };
        machine.connect();
        machine.clone.git(&["remote", "set-url", "origin", machine.link().to_str().unwrap()]).ok();
        machine
    });

    let (mut settled, mut last_progress) = (0, start);
    let (mut blows, mut next_blow) = (0, 5);
    while settled < count {
        machines.iter_mut().for_each(|machine| machine.tend(&mut figures));
        // Blows come after so many attempts, however fast the machine is. Every fifth of each kind outlasts a lease.
        if noted(&forge, "pids").lines().filter(|line| line.contains(' ')).count() >= next_blow {
            let span = if blows % 10 > 7 { LEASE + LEASE / 3 } else { Duration::from_millis(dice.u64(500..3000)) };
            let machine = &mut machines[dice.usize(..2)];
            let kind = if blows % 2 == 0 { "kill" } else { "cut" };
            if kind == "kill" {
                machine.bury(&mut figures, span)
            } else {
                machine.cut(span)
            }
            *figures.entry(format!("blow: {kind}")).or_default() += 1;
            (blows, next_blow) = (blows + 1, next_blow + if blows == 0 { 5 } else { dice.usize(15..35) });
        }
        let now_settled = lead_once(&lead, &mut stories, &mut figures);
        if now_settled > settled {
            (settled, last_progress) = (now_settled, Instant::now());
        }
        if last_progress.elapsed() > LEASE * 5 {
            let said: Vec<String> = machines.iter().flat_map(|it| it.fleet.as_ref().map(Background::text)).collect();
            panic!("seed {seed} is stuck:\n{}\n{}\n{figures:#?}", lead.guard(&["list"]).text(), said.join("\n"));
        }
        std::thread::sleep(Duration::from_millis(400));
    }
    for machine in &mut machines {
        machine.bury(&mut figures, Duration::ZERO);
        if machine.mends_at.is_some() {
            machine.connect();
        }
        // It sees to what a fleet that was dead or cut off at the end has left.
        let options = format!("--agents {} --until-idle", machine.agents);
        Ran::of(in_real_time(&mut fleet(&machine.clone, &options, "exit 1"))).ok().says("0 failed");
    }
    assert!(blows >= 2, "the run was over before the network had dropped");
    check(&forge, &stories, &machines, &mut figures);
    println!("seed {seed}, {count} stories, {:.0?}: {figures:#?}", start.elapsed());
}

fn check(forge: &Forge, stories: &[Story], machines: &[Machine<'_>], figures: &mut Figures) {
    assert_eq!(noted(forge, "doubled"), "", "these had two workers");
    assert_eq!(noted(forge, "too-early"), "", "these started without the code that they need");
    soon("no process is left", || !noted(forge, "pids").split_whitespace().any(is_alive));

    let files = |branch: &String| forge.git(&["ls-tree", "--name-only", branch]).ok().stdout;
    let on_main = files(&"main".to_owned());
    let kept: String = branches(forge).iter().map(files).collect();
    let (kept, commits): (HashSet<&str>, _) = (kept.lines().collect(), noted(forge, "commits"));
    let lost: Vec<&str> = commits.lines().filter(|file| !kept.contains(file)).collect();
    assert_eq!(lost, [""; 0], "these commits are lost");
    figures.insert("commits".into(), commits.lines().count());
    figures
        .insert("commits on main".into(), commits.lines().filter(|it| on_main.lines().any(|file| file == *it)).count());

    let trees: String = machines.iter().map(|it| it.clone.git(&["worktree", "list"]).ok().stdout).collect();
    for Story { id, is_hopeless, .. } in stories {
        let has_code = on_main.contains(&format!("code-{id}-"));
        if *is_hopeless {
            assert!(field(forge, id, "action_needed") != "null" && !has_code, "{}", landed(forge, id));
            *figures.entry("blocked for good".into()).or_default() += 1;
            continue;
        }
        assert!(field(forge, id, "status") == "done" && has_code, "{}", landed(forge, id));
        assert!(!trees.contains(&id.to_lowercase()), "{id} has left a work tree:\n{trees}\n{}", landed(forge, id));
        // All of its code has come under its last claim.
        let stamp = format!("{id} generation={} ", field(forge, id, "claim_generation"));
        let format = "--format=%(trailers:key=Kanban-Claim,separator=%x20)";
        let stamps = forge.git(&["log", "--no-merges", format, "main", "--", &format!("code-{id}-*")]).ok().stdout;
        assert!(stamps.lines().all(|line| line.contains(&stamp)), "stale code is on main:\n{stamps}");
    }
    Ran::of(in_real_time(forge.checkout("lead").command(BINARY).args(["check-range", "HEAD"]))).ok();
}
