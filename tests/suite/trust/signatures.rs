use super::{LEAD, new_key, signing};
use crate::support::llm::{FIXTURE, HELD, NO_CLAIM, ONE, SETTINGS, TWO, path, proven};
use crate::support::{Checkout, Forge};

const RULE: &[&str] = &["signature-required"];

/// WB-001 waits for the acceptance of lead, who has the key `lead`.
fn gated(forge: Forge, key_options: &[&str], more_settings: &str) -> Forge {
    let settings = format!("{LEAD}{more_settings}signers:\n  lead: [\"{}\"]\n", new_key(&forge, "lead", key_options));
    let story = proven(ONE, &[&HELD[..], &[("status", "in-review"), ("requires_acceptance", "true")]].concat());
    forge.seed(&[&FIXTURE[..], &[(&path(ONE), &story), (SETTINGS, &settings)]].concat());
    forge
}

fn accept<'a, 'f>(checkout: &'a Checkout<'f>) -> &'a Checkout<'f> {
    checkout.close(ONE).set(ONE, &[("accepted_by", "lead")])
}

/// Rewrites the text of HEAD with a sed script.
fn tamper(checkout: &Checkout<'_>, script: &str) {
    checkout.run(&format!(
        "git update-ref HEAD $(git cat-file commit HEAD | sed '{script}' | git hash-object -t commit -w --stdin)"
    ));
}

#[test]
fn an_acceptance_takes_the_owners_signature() {
    let forge = gated(Forge::new(), &[], "");
    let forger = forge.checkout("lead");
    accept(&forger).commit("Accept WB-001");
    // The key is new in each run, and the commit's id with it.
    let mut refusal = forger.land().refused(RULE);
    refusal.stdout = refusal.stdout.replace(&forger.head()[..7], "COMMIT");
    refusal.snapshot("signature-required");
    accept(&signing(&forge, "lead", "lead")).commit("Accept WB-001").land().clean();
}

#[test]
fn each_kind_of_key_signs_under_either_hash() {
    let kinds: [(&[&str], &str); 4] = [
        (&["-t", "ecdsa"], "sha256"),
        (&["-t", "ecdsa", "-b", "384"], "sha1"),
        (&["-t", "ecdsa", "-b", "521"], "sha1"),
        (&["-t", "rsa", "-b", "2048"], "sha256"),
    ];
    for (options, hash) in kinds {
        let forge = gated(Forge::with(&["--object-format", hash]), options, "");
        accept(&signing(&forge, "lead", "lead")).commit("Accept WB-001").push().clean();
    }
}

#[test]
fn the_finding_says_what_is_wrong_with_the_signature() {
    let forge = gated(Forge::new(), &[], "");
    new_key(&forge, "other", &[]);
    accept(&signing(&forge, "lead", "other")).commit("Accept").land().refused(RULE).says("by another key, SHA256:");
    let lead = signing(&forge, "lead", "lead");
    let signed = accept(&lead).commit("Accept").head();
    for (script, words) in [
        ("s/^Accept$/Approve/", "does not match the commit"),
        ("s/^ U1NI/ !!!!/", "is malformed"),
        ("s/BEGIN SSH SIGNATURE/BEGIN PGP SIGNATURE/", "an OpenPGP signature"),
        ("s/BEGIN SSH SIGNATURE/BEGIN SIGNED MESSAGE/", "an X.509 signature"),
    ] {
        tamper(lead.run(&format!("git reset -q {signed}")), script);
        lead.push().refused(RULE).says(words);
    }
}

#[test]
fn a_signature_for_another_purpose_does_not_count() {
    let forge = gated(Forge::new(), &[], "");
    let lead = forge.checkout("lead");
    accept(&lead).commit("Accept").run(
        "git cat-file commit HEAD | ssh-keygen -q -Y sign -n file -f ~/lead | sed '1s/^/gpgsig/; 1s/-/ -/; 2,$s/^/ /' >.git/sig",
    );
    tamper(&lead, "/^committer /r .git/sig");
    lead.push().refused(RULE).says("namespace `git`");
}

#[test]
fn any_pusher_may_deliver_a_signed_commit() {
    let forge = gated(Forge::new(), &[], "strict_pusher: true\n");
    let lead = signing(&forge, "lead", "lead");
    accept(&lead).commit("Accept").sh("KANBAN_GUARD_PUSHER=agent-b git push -q").clean();
}

#[test]
fn lowering_the_rule_leaves_the_pusher_checked() {
    let forge = gated(Forge::new(), &[], "rules: {signature-required: warning}\n");
    let lead = forge.checkout("lead");
    accept(&lead).commit("Accept").sh("KANBAN_GUARD_PUSHER=agent-b git push -q").refused(&["acceptance-required"]);
    lead.push().warned(RULE);
}

#[test]
fn lifting_a_gate_and_overriding_take_a_signature_too() {
    let forge = gated(Forge::new(), &[], "");
    forge.checkout("lead").set(ONE, &[("requires_acceptance", "false")]).commit("Lift").land().refused(RULE);
    let purge = "Purge\n\nKanban-Override: item-deleted it held a password";
    forge.checkout("lead").remove(&path(TWO)).commit(purge).land().refused(&["item-deleted", RULE[0]]);
    signing(&forge, "lead", "lead").remove(&path(TWO)).commit(purge).land().warned(&["item-deleted"]);
}

#[test]
fn a_commit_brings_no_key_and_a_removed_key_undoes_nothing() {
    let forge = gated(Forge::new(), &[], "");
    let rotated = format!("{LEAD}signers: {{lead: \"{}\"}}\n", new_key(&forge, "next", &[]));
    signing(&forge, "lead", "next").write(SETTINGS, &rotated).commit("Rotate").land().refused(RULE);
    let lead = signing(&forge, "lead", "lead");
    lead.write(SETTINGS, &rotated).commit("Rotate").land().clean();
    lead.guard(&["check-range", "HEAD"]).clean();
    accept(&lead).commit("Accept").land().refused(RULE);
}

#[test]
fn local_hooks_only_warn_and_only_if_git_will_not_sign() {
    let forge = gated(Forge::new(), &[], "");
    let unsigned = forge.checkout("lead").with_hooks();
    accept(&unsigned).sh("git commit -qam Accept").warned(RULE).says("git is not set to sign");
    unsigned.sh("git push -q").refused(RULE);
    accept(&signing(&forge, "lead", "lead").with_hooks()).sh("git commit -qam Accept; git push -q").clean();
}

#[test]
fn a_malformed_key_is_named_with_its_line() {
    let forge = Forge::llm(&[(SETTINGS, LEAD)]);
    let (lead, short) = (forge.checkout("lead"), new_key(&forge, "short", &["-t", "rsa", "-b", "1024"]));
    for (key, words) in [
        ("ssh-ed25519 AAAA", "is not an SSH public key"),
        ("~/.ssh/id_ed25519.pub", "is not an SSH public key"),
        ("-----BEGIN OPENSSH PRIVATE KEY-----", "is a private key"),
        (&short, "under 2048 bits"),
    ] {
        lead.write(SETTINGS, format!("{LEAD}signers:\n  lead:\n    - \"{key}\"\n"));
        lead.attempt().refused(&["config-invalid"]).says(words).says(".kanban-guard.yaml:4");
    }
}

#[test]
fn an_agents_key_covers_its_claim() {
    let forge = Forge::new();
    let [a, b, lead] = ["a", "b", "lead"].map(|name| new_key(&forge, name, &[]));
    let settings = format!("{LEAD}signers: {{agent-a: \"{a}\", agent-b: \"{b}\", lead: \"{lead}\"}}\n");
    forge.seed(&[&FIXTURE[..], &[(SETTINGS, &settings)]].concat());
    forge.checkout("agent-a").claim(ONE).commit("Claim").land().refused(RULE);
    signing(&forge, "agent-a", "a").claim(ONE).commit("Claim").land().clean();

    let release =
        |checkout: Checkout<'_>| checkout.set(ONE, &[("status", "ready")]).set(ONE, &NO_CLAIM).commit("Release").land();
    release(forge.checkout("agent-a")).refused(RULE).says("a maintainer or the acceptance owner");
    release(forge.checkout("lead")).refused(RULE);
    release(signing(&forge, "agent-a", "b")).refused(RULE).says("that of agent-b");
    release(signing(&forge, "agent-b", "b")).refused(&["not-holder"]);
    forge.checkout("agent-a").heartbeat(ONE).commit("Heartbeat").land().refused(RULE);
    forge.checkout("agent-b").note(ONE, "anyone may add a note").commit("Note").land().clean();
    release(signing(&forge, "lead", "lead")).clean();

    signing(&forge, "agent-a", "a").claim(ONE).commit("Claim").land().clean();
    forge.wait_minutes(90);
    signing(&forge, "agent-b", "b").claim(ONE).commit("Reclaim").land().clean();
}

#[test]
fn a_pull_request_is_told_that_a_squash_drops_the_signature() {
    let forge = gated(Forge::new(), &[], "squash: true\n");
    let lead = signing(&forge, "lead", "lead");
    accept(&lead).commit("Accept").guard(&["check-range"]).refused(RULE).says("drops the signature");
    lead.push().clean();
}

#[test]
fn a_command_signs_for_an_agent_that_shares_a_git_identity() {
    let forge = Forge::new();
    let settings = format!("signers: {{agent-a: \"{}\"}}\n", new_key(&forge, "a", &[]));
    let fleet = forge.seed(&[&FIXTURE[..], &[(SETTINGS, &settings)]].concat()).checkout("fleet");
    fleet.guard(&["claim", ONE, "--as", "agent-a"]).refused(RULE);
    fleet.run("git config user.signingKey ~/a").guard(&["claim", ONE, "--as", "agent-a"]).clean();
}

#[test]
fn doctor_lists_who_has_no_key_with_the_lines_that_add_ones_own() {
    let forge = Forge::llm_with(&[("requires_acceptance", "true"), ("acceptance_owner", "agent-b")], LEAD);
    let (key, lead) = (new_key(&forge, "lead", &[]), signing(&forge, "lead", "lead"));
    let said =
        lead.guard(&["doctor"]).says("lead and agent-b have no key").says(key.trim_end_matches(" laptop")).stdout;
    let entry = said.lines().skip_while(|line| line.trim() != "signers:").nth(1).unwrap();
    lead.append(SETTINGS, &format!("signers:\n{entry}\n")).submit("Add my key").clean();
    lead.guard(&["doctor"]).says("warning signers: agent-b has no key").says("git has a key of lead");
    forge.checkout("lead").guard(&["doctor"]).says("names none of the keys of lead");
}
