//! The page of a sweep.

use serde_json::{Value, json};

use super::actions::Actions;
use super::page::{digits, render};
use super::scatter::Scatter;
use crate::base::Note;
use crate::eval::summary::FEWEST_CLIPS;
use crate::eval::sweep::{
    Analysis, Cell, Grid, Group, Interaction, MainEffect, Score, Setting, Status, TIME, level_text,
    levels_text,
};

/// Heat maps of each score.
const MAPS: usize = 6;
/// The darkest of the classes `heat-0` and so on in `sweep.css`.
const HOTTEST: f64 = 7.0;
/// Suffixes that state a unit. A longer one comes before any suffix of itself.
const UNITS: [(&str, &str); 8] = [
    ("_m_per_s", "m/s"),
    ("_deg_per_s", "degrees/s"),
    ("_per_s", "1/s"),
    ("_m", "m"),
    ("_s", "s"),
    ("_deg", "degrees"),
    ("_j", "J"),
    ("_share", "0 to 1"),
];

pub(crate) struct SweepPage<'a> {
    pub(crate) grid: &'a Grid,
    pub(crate) cells: &'a [Cell],
    pub(crate) analysis: &'a Analysis,
    pub(crate) warnings: &'a [Note],
    pub(crate) notes: &'a [Note],
    /// A table of what the plan runs.
    pub(crate) settings: Value,
}

impl SweepPage<'_> {
    pub(crate) fn render(&self) -> String {
        let Self { grid, cells, analysis, .. } = *self;
        let count = |status| cells.iter().filter(|cell| cell.status == status).count();
        let scores = analysis.scores.iter().map(|score| score.goal.score.as_str());
        let columns: Vec<&str> = scores.filter(|name| *name != TIME).chain([TIME]).collect();
        let row = |cell: &Cell| {
            json!({
                "levels": Vec::from_iter(cell.parameters.values().map(level_text)),
                "seed": cell.seed,
                "status": cell.status,
                "scores": Vec::from_iter(columns.iter().map(|name| cell.score(name))),
                "clips": cell.clips,
                "folder": cell.folder,
                "message": cell.message,
            })
        };
        let sound = cells.iter().filter(|cell| cell.status == Status::Ok);
        let clips = sound.map(|cell| cell.clips);
        let context = json!({
            "parameters": grid.parameters,
            "seeds": grid.seeds.len(),
            "fewest_seeds": FEWEST_CLIPS,
            "statuses": Status::ALL.map(|status| (status.name().replace('_', " "), count(status))),
            "clips": [clips.clone().min(), clips.max()],
            "time": analysis.time,
            "cost": titled(&analysis.cost),
            "scores": Vec::from_iter(analysis.scores.iter().map(|score| self.section(score))),
            "columns": Vec::from_iter(columns.iter().map(|name| titled(name))),
            "cells": Vec::from_iter(cells.iter().map(row)),
            "actions": Actions::default().with_notes(self.warnings).with_notes(self.notes).for_page(),
            "settings": self.settings.as_object().map(Vec::from_iter),
        });
        render("sweep.html", &context)
    }

    fn section(&self, score: &Score) -> Value {
        let maps = &score.interactions[..score.interactions.len().min(MAPS)];
        let alone = score.effects.iter().flat_map(|own| &own.levels).map(|level| &level.group);
        let groups = alone.chain(maps.iter().flat_map(|map| map.levels.iter().flatten()));
        let losses = groups.map(|group| score.goal.loss(group.mean));
        let [best, worst] =
            [f64::min, f64::max].map(|end| losses.clone().reduce(end).unwrap_or(0.0));
        let shaded = |group: &Group| {
            let goodness = (worst - score.goal.loss(group.mean)) / (worst - best);
            json!({
                "mean": digits(group.mean, 3),
                "effect": signed(group.effect),
                "cells": group.cells,
                "failed": group.failed,
                "heat": (goodness * HOTTEST).round() as u8,
            })
        };
        let effect = |MainEffect { parameter, share, levels }: &MainEffect| {
            let rows =
                levels.iter().map(|own| (level_text(&own.value), shaded(&own.group), own.interval));
            json!({ "parameter": parameter, "share": percent(*share), "rows": Vec::from_iter(rows) })
        };
        let map = |Interaction { parameters, share, levels }: &Interaction| {
            let [rows, columns] = parameters.each_ref().map(|name| self.grid.level_texts(name));
            let shades = levels.iter().map(|row| Vec::from_iter(row.iter().map(shaded)));
            let rows = Vec::from_iter(rows.into_iter().zip(shades));
            json!({ "parameters": parameters, "share": percent(*share), "rows": rows, "columns": columns })
        };
        let setting = |own: &Setting| {
            (Vec::from_iter(own.parameters.values().map(level_text)), own.value, own.cost)
        };
        let [cost, title] = [&self.analysis.cost, &score.goal.score].map(|name| titled(name));
        let top = score.front.last().filter(|own| !own.parameters.is_empty());
        json!({
            "best": top.map(|own| (own.value, levels_text(&own.parameters))),
            "is_cost": score.goal.score == self.analysis.cost,
            "maximize": score.goal.maximize,
            "mean": score.mean,
            "worst": score.worst,
            "scale": [score.goal.loss(worst), score.goal.loss(best)],
            "effects": Vec::from_iter(score.effects.iter().map(effect)),
            "maps": Vec::from_iter(maps.iter().map(map)),
            "pairs": score.interactions.len(),
            "scatter": Scatter::new(score, [&cost, &title]),
            "front": Vec::from_iter(score.front.iter().map(setting)),
            "title": title,
        })
    }
}

/// A score's name, with its unit if it has one.
fn titled(name: &str) -> String {
    let unit = |part: &str| UNITS.iter().find(|(end, _)| part.ends_with(end));
    name.split(['.', '@'])
        .find_map(unit)
        .map_or_else(|| name.to_owned(), |(_, unit)| format!("{name} ({unit})"))
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

pub(crate) fn signed(value: f64) -> String {
    match digits(value.abs(), 2) {
        size if size == "0" => size,
        size => format!("{}{size}", if value < 0.0 { '-' } else { '+' }),
    }
}
