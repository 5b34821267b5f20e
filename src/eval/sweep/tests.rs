use serde_json::json;

use super::*;

/// `a` is -1, 0 or 1, and `b` is -1 or 1.
fn grid(seeds: u32) -> Grid {
    let parameter = |name: &str, levels: &[i32]| Parameter {
        name: name.to_owned(),
        levels: levels.iter().map(|level| json!(level)).collect(),
    };
    let parameters =
        vec![parameter("a", &[-1, 0, 1]), parameter("b", &[-1, 1]), parameter("fixed", &[7])];
    Grid { parameters, seeds: (0..seeds).collect() }
}

/// `of` gives the score `y` and the time, from `a`, `b` and the seed.
fn cells(grid: &Grid, of: impl Fn(f64, f64, f64) -> (f64, f64)) -> Vec<Cell> {
    let cell = |index| {
        let (parameters, seed) = (grid.values(index), grid.seed(index));
        let [a, b] = ["a", "b"].map(|name| parameters[name].as_f64().unwrap());
        let (y, time_s) = of(a, b, seed.unwrap_or(0).into());
        Cell { parameters, seed, time_s, scores: [("y".to_owned(), y)].into(), ..Cell::default() }
    };
    (0..grid.cells()).map(cell).collect()
}

fn analysed(grid: &Grid, cells: &[Cell], maximize: bool) -> Analysis {
    analyse(grid, cells, &[Goal { score: "y".to_owned(), maximize }], TIME)
}

fn assert_near(found: impl IntoIterator<Item = f64>, expected: &[f64]) {
    let found: Vec<f64> = found.into_iter().collect();
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9);
    assert!(is_near && found.len() == expected.len(), "{found:?} for {expected:?}");
}

fn means(score: &Score, parameter: &str) -> Vec<f64> {
    let effect = score.effects.iter().find(|effect| effect.parameter == parameter).unwrap();
    effect.levels.iter().map(|level| level.group.mean).collect()
}

#[test]
fn a_bilinear_score_gives_back_its_terms() {
    let grid = grid(2);
    let cells = cells(&grid, |a, b, seed| (10.0 + 3.0 * a + b + 1.5 * a * b + 2.0 * seed, 1.0));
    let Analysis { scores, .. } = analysed(&grid, &cells, false);
    let (Score { mean, effects, interactions, .. }, time) = (&scores[0], &scores[1]);
    assert_near([*mean], &[11.0]);
    assert_near(effects[0].levels.iter().map(|level| level.group.effect), &[-3.0, 0.0, 3.0]);
    assert_near(means(&scores[0], "b"), &[10.0, 12.0]);
    let [pair] = &interactions[..] else { panic!("{interactions:?}") };
    let groups = || pair.levels.iter().flatten();
    assert_near(groups().map(|group| group.effect), &[1.5, -1.5, 0.0, 0.0, -1.5, 1.5]);
    assert_near(groups().map(|group| group.mean), &[8.5, 7.5, 10.0, 12.0, 11.5, 16.5]);
    // The terms' variances are 9 * 2/3, 1, 2.25 * 2/3, and 1 for the seed.
    let shares = effects.iter().map(|effect| effect.share).chain([pair.share]);
    assert_near(shares, &[6.0 / 9.5, 1.0 / 9.5, 1.5 / 9.5]);
    assert!(effects[0].levels[0].interval.is_none());
    assert_near(time.effects.iter().map(|effect| effect.share), &[0.0, 0.0]);
}

#[test]
fn an_interval_spans_the_seeds_and_not_the_other_parameters() {
    let grid = grid(100);
    let analysis =
        analysed(&grid, &cells(&grid, |a, b, seed| (1e3 * a + 500.0 * b + seed, 1.0)), false);
    let found = analysis.scores[0].effects[0].levels[1].interval.unwrap();
    let reach = 1.96 * (9999.0f32 / 12.0).sqrt() / 10.0;
    assert!((found.low - (49.5 - reach)).abs() < 0.5, "{found:?}");
    assert!((found.high - (49.5 + reach)).abs() < 0.5, "{found:?}");
}

#[test]
fn a_cell_that_is_not_ok_counts_as_the_worst() {
    let grid = grid(0);
    for status in [Status::Incomplete, Status::Failed, Status::TimedOut] {
        let mut cells = cells(&grid, |a, b, _| (a + 2.0 * b, 5.0 + a));
        // Of a = 0 and b = 1. It is the quickest, and `y` runs from -3 to 3 without it.
        (cells[3].status, cells[3].time_s) = (status, 0.0);
        let [low, high] = [false, true].map(|maximize| analysed(&grid, &cells, maximize).scores);
        assert_near(means(&low[0], "a"), &[-1.0, 0.5, 1.0]);
        assert_near(means(&high[0], "a"), &[-1.0, -2.5, 1.0]);
        assert_near(means(&low[1], "a"), &[4.0, 5.5, 6.0]);
        let failed = low[0].interactions[0].levels.iter().flatten().map(|group| group.failed);
        assert_eq!(Vec::from_iter(failed), [0, 0, 0, 1, 0, 0]);
        assert!(high[0].front.iter().all(|setting| setting.cost > 0.0));
    }
}

#[test]
fn with_no_cell_that_is_ok_there_is_nothing_to_show() {
    let grid = grid(0);
    let mut cells = cells(&grid, |_, _, _| (1.0, 1.0));
    cells.iter_mut().for_each(|cell| cell.status = Status::Failed);
    let analysis = analysed(&grid, &cells, false);
    assert!(analysis.scores.is_empty() && analysis.time.is_none());
}

#[test]
fn the_front_is_what_nothing_dominates() {
    let place = |index: u32| Setting {
        parameters: Map::from_iter([("index".to_owned(), json!(index))]),
        value: f64::from(index * 7 % 5 + index * 3 % 11),
        cost: f64::from(index * 3 % 11 / 2 + index % 3),
    };
    let settings: Vec<Setting> = (0..400).map(place).collect();
    for maximize in [false, true] {
        let goal = Goal { score: String::new(), maximize };
        let beats = |a: &Setting, b: &Setting| {
            let is_no_worse = a.cost <= b.cost && goal.loss(a.value) <= goal.loss(b.value);
            is_no_worse && (a.cost, a.value) != (b.cost, b.value)
        };
        let mut expected = settings.clone();
        expected.retain(|own| !settings.iter().any(|other| beats(other, own)));
        expected.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        assert!(expected.len() > 1);
        assert_eq!(front::undominated(&settings, &goal), expected);
    }
}

#[test]
fn a_setting_is_the_mean_of_its_seeds_and_needs_them_all() {
    let grid = grid(2);
    let mut cells = cells(&grid, |a, b, seed| (b - a + seed, 2.0 + a + 4.0 * seed));
    cells[5].status = Status::TimedOut;
    let front = &analysed(&grid, &cells, false).scores[0].front;
    assert_near(front.iter().flat_map(|own| [own.cost, own.value]), &[3.0, 0.5, 5.0, -1.5]);
}

#[test]
fn time_percentiles_leave_out_crashes_and_keep_time_outs() {
    let cell = |(time_s, status)| Cell { time_s, status, ..Cell::default() };
    let sound = (0..100).map(|second| (f64::from(second), Status::Ok));
    let cells = sound.chain([(100.0, Status::TimedOut), (0.0, Status::Failed)]).map(cell);
    let found = times(&Vec::from_iter(cells)).unwrap();
    assert_eq!((found.cells, found.total_s, found.max_s), (101, 5050.0, 100.0));
    for (found, exact) in [(found.p50_s, 50.0), (found.p90_s, 90.0), (found.p99_s, 99.0)] {
        assert!((found - exact).abs() < 1e-4, "{found}");
    }
}
