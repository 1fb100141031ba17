//! The dependency graph: what is not done yet, with each item to the right of those that it waits for.

use std::collections::HashMap;

use maud::{Markup, html};

use super::Section;
use super::plot::legend;
use crate::query::cards::{Filter, Listed};
use crate::report::html::{rest, text};

const MOST_NODES: usize = 40;
const WIDTH: usize = 190;
const HEIGHT: usize = 44;
const ACROSS: usize = WIDTH + 50;
const DOWN: usize = HEIGHT + 12;
/// The room that an arrow takes in a column that it only passes.
const LANE: usize = 10;

struct DrawnItem<'a> {
    item: &'a Listed,
    /// The places of the nodes that it waits for.
    awaits: Vec<usize>,
    column: usize,
    top: usize,
    /// For each of `awaits`, the height at which its arrow passes each column between the two.
    lanes: Vec<Vec<usize>>,
}

pub fn dependencies(section: &Section<'_>) -> Markup {
    let (mut nodes, all) = nodes(section);
    let groups = lay_out(&mut nodes);
    html! {
        figure.panel {
            figcaption { h3 { "Dependencies" } p.muted { "An arrow leads from an unfinished item to one that waits for it." } }
            @if nodes.is_empty() {
                p.empty { "No item waits for another." }
            } @else {
                div.scroll tabindex="0" role="group" aria-label="Dependency graph" {
                    @for group in &groups { (drawing(section, &nodes, group)) }
                }
                (legend(section.colours_of(nodes.iter().map(|node| node.item))))
                (rest(all, nodes.len(), "most urgent items"))
            }
        }
    }
}

/// The best items that wait, and those that they wait for. Also tells how many there would be without a limit.
fn nodes<'a>(section: &Section<'a>) -> (Vec<DrawnItem<'a>>, usize) {
    let cards = &section.board.cards;
    let (mut nodes, mut places) = (Vec::<DrawnItem<'a>>::new(), HashMap::<&str, usize>::new());
    for item in cards.best_first(&Filter::default()).into_iter().filter(|item| item.summary.card.stage.is_open()) {
        for awaited in cards.awaited(item).into_iter().filter_map(|id| cards.get(id)) {
            let [from, to] = [awaited, item].map(|item| {
                *places.entry(&item.summary.id).or_insert_with(|| {
                    nodes.push(DrawnItem { item, awaits: Vec::new(), column: 0, top: 0, lanes: Vec::new() });
                    nodes.len() - 1
                })
            });
            if from < MOST_NODES {
                nodes[to].awaits.push(from);
            }
        }
    }
    let all = nodes.len();
    nodes.truncate(MOST_NODES);
    (nodes, all)
}

/// Gives each node its column and height, and returns the places of each group of connected nodes.
fn lay_out(nodes: &mut [DrawnItem<'_>]) -> Vec<Vec<usize>> {
    let count = nodes.len();
    let edges: Vec<(usize, usize)> =
        nodes.iter().zip(0..).flat_map(|(node, to)| node.awaits.iter().map(move |from| (*from, to))).collect();
    let mut groups: Vec<usize> = (0..count).collect();
    // No chain is longer than this, and a cycle must not go on for ever.
    for _ in 0..count {
        for (from, to) in edges.iter().copied() {
            nodes[to].column = nodes[to].column.max(nodes[from].column + 1).min(count - 1);
            let group = groups[from].min(groups[to]);
            (groups[from], groups[to]) = (group, group);
        }
    }
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by_key(|place| (groups[*place], nodes[*place].column));
    let groups: Vec<Vec<usize>> = order.chunk_by(|a, b| groups[*a] == groups[*b]).map(<[usize]>::to_vec).collect();
    for group in &groups {
        let mut heights = vec![0; count];
        for place in group {
            let node = &mut nodes[*place];
            node.top = heights[node.column];
            heights[node.column] += DOWN;
        }
        // Below the nodes, where nothing hides it.
        for place in group {
            let mut lane = |column: usize| {
                heights[column] += LANE;
                heights[column] - LANE
            };
            let passed = |from: &usize| nodes[*from].column + 1..nodes[*place].column;
            let lanes = nodes[*place].awaits.iter().map(|from| passed(from).map(&mut lane).collect()).collect();
            nodes[*place].lanes = lanes;
        }
    }
    groups
}

fn drawing(section: &Section<'_>, nodes: &[DrawnItem<'_>], group: &[usize]) -> Markup {
    let members = || group.iter().map(|place| &nodes[*place]);
    let width = members().map(|node| node.column * ACROSS).max().unwrap_or(0) + WIDTH + 4;
    let lanes = members().flat_map(|node| node.lanes.iter().flatten().copied());
    let height = members().map(|node| node.top + HEIGHT).chain(lanes).max().unwrap_or(0) + 4;
    html! {
        svg width=(width) height=(height) viewBox={ "-2 -2 " (width) " " (height) } {
            @for node in members() { @for (from, lanes) in node.awaits.iter().zip(&node.lanes) { (arrow(&nodes[*from], lanes, node)) } }
            @for node in members() { (shape(section, node)) }
        }
    }
}

fn arrow(from: &DrawnItem<'_>, lanes: &[usize], to: &DrawnItem<'_>) -> Markup {
    let bend = |(x1, y1): (usize, usize), (x2, y2): (usize, usize)| {
        let middle = x1.midpoint(x2);
        format!("C{middle} {y1} {middle} {y2} {x2} {y2}")
    };
    let mut at = (from.column * ACROSS + WIDTH, from.top + HEIGHT / 2);
    let mut path = format!("M{} {}", at.0, at.1);
    for (column, y) in (from.column + 1..).zip(lanes) {
        path += &format!("{}h{WIDTH}", bend(at, (column * ACROSS, *y)));
        at = (column * ACROSS + WIDTH, *y);
    }
    path += &bend(at, (to.column * ACROSS, to.top + HEIGHT / 2));
    html! { path.arrow d={ (path) "m-7 -4l7 4l-7 4" } {} }
}

fn shape(section: &Section<'_>, node: &DrawnItem<'_>) -> Markup {
    let item = &node.item.summary;
    let (x, y, id, title) = (node.column * ACROSS, node.top, text(&item.id), text(&item.card.title));
    html! {
        a href=[(section.href)(&item.id)] {
            title { (id) " " (title) }
            rect.node x=(x) y=(y) width=(WIDTH) height=(HEIGHT) rx="4" {}
            rect class=(section.colour(&item.status)) x=(x) y=(y) width="6" height=(HEIGHT) rx="2" {}
            foreignObject x=(x + 12) y=(y + 3) width=(WIDTH - 18) height=(HEIGHT - 4) {
                div.label { b { (id) } bdi { (title) } }
            }
        }
    }
}
