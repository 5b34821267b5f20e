//! A Pareto front among the settings that it beats, laid out for `sweep.html`.

use serde::Serialize;

use super::page::digits;
use super::plot::{Axis, Scale};
use crate::eval::sweep::{Score, Setting, levels_text};

#[derive(Serialize)]
pub(super) struct Scatter {
    x: Axis,
    y: Axis,
    beaten: Vec<Dot>,
    front: Vec<Dot>,
    /// The corners of the step line through the front, which gives the best score at each cost.
    stairs: Vec<[f64; 2]>,
}

#[derive(Serialize)]
struct Dot {
    x: f64,
    y: f64,
    hint: String,
}

impl Scatter {
    /// `titles` are those of the cost and of the score.
    pub(super) fn new(score: &Score, titles: [&str; 2]) -> Self {
        let x = Axis::new(titles[0], Scale::Linear, score.settings.iter().map(|own| own.cost));
        let y = Axis::new(titles[1], Scale::Linear, score.settings.iter().map(|own| own.value));
        let dot = |Setting { parameters, value, cost }: &Setting| Dot {
            x: x.across(*cost),
            y: y.down(*value),
            hint: format!(
                "{}: {} at {}",
                levels_text(parameters),
                digits(*value, 3),
                digits(*cost, 3)
            ),
        };
        let front: Vec<Dot> = score.front.iter().map(dot).collect();
        let beaten =
            score.settings.iter().filter(|own| !score.front.contains(own)).map(dot).collect();
        let ends = front.iter().skip(1).map(|next| next.x).chain([100.0]);
        let stairs =
            front.iter().zip(ends).flat_map(|(own, end)| [[own.x, own.y], [end, own.y]]).collect();
        Self { x, y, beaten, front, stairs }
    }
}
