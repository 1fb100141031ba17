//! A proposal as it would land if it were squashed, so that a green pull request cannot turn the board branch red.

use crate::base::error::Result;
use crate::git::{Graph, Objects, OidSet, Person, Tip};
use crate::judge::Guard;
use crate::judge::commit::Judged;
use crate::judge::plan::Agenda;
use crate::judge::run::judge_each;
use crate::judge::scope::Scope;
use crate::judge::verdict::RawFindings;
use crate::model::finding::{Finding, Weight};
use crate::model::remedy::Remedy;
use crate::model::rules::{Level, Rule};
use crate::model::trailers;
use crate::model::trailers::{CLAIM_KEY, OVERRIDE_KEY};

/// The commit that a forge would make of a proposal, as far as that is known.
#[derive(Debug, Default)]
pub struct SquashForecast {
    /// Whoever opened the request. Otherwise the last commit's author stands in.
    pub author: Option<Person>,
    /// The whole message, where the forge drops those of the commits.
    pub message: Option<String>,
}

/// Adds what the net change would be refused for as one commit, beyond what its commits are refused for anyway.
pub fn with_squash(
    guard: &Guard<'_>,
    scope: &Scope<'_>,
    graph: &mut Graph<'_>,
    base: Tip,
    head: Tip,
    forecast: Option<&SquashForecast>,
    mut raw: RawFindings,
) -> Result<RawFindings> {
    let Some(forecast) = forecast.filter(|_| scope.settings.squash) else { return Ok(raw) };
    // A squash of one commit differs from it only in its author, its message and its lost signature.
    let alters_one = forecast.author.is_some() || forecast.message.is_some() || !scope.settings.signers.is_empty();
    if raw.plan.jobs.len() < if alters_one { 1 } else { 2 } {
        return Ok(raw);
    }
    let objects = &guard.repo.objects;
    let message = forecast.message.clone().map_or_else(|| kept_lines(objects, &raw.plan), Ok)?;
    let (last, fork) = (objects.commit(head.commit)?, graph.split(&[head.commit], &[base.commit])?.bases);
    let author = forecast.author.as_ref().unwrap_or(&last.author);
    let squash = objects.commit_in_memory(head.tree, fork.get(..1).unwrap_or_default(), author, &message)?;
    let plan = Agenda::new(graph, squash, &OidSet::from_iter([squash]), scope.landed, &|_| true)?;
    let Some(Judged { mut findings, lifts, .. }) = judge_each(guard, scope, &plan)?.pop() else { return Ok(raw) };
    let refuses = |fault: &Finding| {
        matches!(fault.weight, Weight::Full | Weight::OnArrival) && scope.settings.level(fault.rule) == Level::Error
    };
    // An override in one of the commits does not survive a squash by someone who is not a maintainer.
    let is_lifted_before = |fault: &Finding| raw.judged.iter().any(|judged| judged.lifts.contains(&fault.rule));
    let reported: Vec<&Finding> = raw
        .judged
        .iter()
        .flat_map(|judged| &judged.findings)
        .filter(|known| refuses(known) && !is_lifted_before(known))
        .collect();
    let is_reported =
        |fault: &Finding| reported.iter().any(|known| known.rule == fault.rule && known.item == fault.item);
    findings.retain(|fault| refuses(fault) && !lifts.contains(&fault.rule) && !is_reported(fault));
    for finding in &mut findings {
        finding.message = format!("once squashed, {}", finding.message);
        finding.help = help(finding.rule, forecast);
        finding.remedy = Remedy::None;
    }
    // It has no commit of its own, so no override of a real commit lifts it.
    raw.judged.push(Judged { commit: squash, ..Judged::new(&last, findings, Vec::new()) });
    Ok(raw)
}

/// The lines of the commits' messages that mean something to the judge.
fn kept_lines(objects: &Objects, plan: &Agenda) -> Result<String> {
    let mut lines = std::collections::BTreeSet::new();
    for job in &plan.jobs {
        let text = objects.commit(job.commit)?.message;
        for key in [CLAIM_KEY, OVERRIDE_KEY] {
            lines.extend(trailers::values(&text, key).map(|value| format!("{key}: {value}\n")));
        }
    }
    Ok(String::from_iter(lines))
}

fn help(rule: Rule, forecast: &SquashForecast) -> String {
    match rule {
        Rule::SignatureRequired => {
            "a squash on the forge drops the signature. Push the signed commit straight to the board branch.".into()
        }
        Rule::ClaimRequired if forecast.message.is_some() => {
            "the squash's message would be the title alone, without the claim line. Have the forge keep the commits' \
             messages, and then give this job `--squash-message commits`."
                .into()
        }
        _ => {
            let by = forecast.author.as_ref().map(|author| format!(", by {}, who opened the request", author.name));
            format!(
                "these commits would land as one{}. Land the board's steps one by one, straight on the board branch or \
                 in pull requests of their own.",
                by.unwrap_or_default()
            )
        }
    }
}
