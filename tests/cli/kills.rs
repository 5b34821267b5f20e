//! Real kills and real readers during commits. Each step in turn is in src/pipeline/commit/tests.rs.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use twox_hash::XxHash3_64;

use crate::support::Project;
use crate::support::files::{GAME_WALK, JUMP, RUN, WALK, sample, with_rows};

const KILLS: u64 = 200;
const SEED: u64 = 15;

const JOURNAL: &str = "out/.posemill/journal.json";
const NEXT_FRAMES: &str = "out/.posemill/frames";

/// Two datasets, `0.toml` and `1.toml`, that share one shard and differ in two.
fn project() -> Project {
    let project = Project::new();
    for (name, id) in [("kept", WALK), ("0a", RUN), ("0b", GAME_WALK), ("1a", JUMP), ("1b", RUN)] {
        let start = if name == "1b" { 20 } else { 0 };
        let cut =
            |rows: Vec<&str>| rows[start..start + 8].iter().map(|&row| row.to_owned()).collect();
        project.write(&format!("in/{name}.bvh"), with_rows(&sample(id), cut));
    }
    for which in 0..2 {
        let recipe = format!(
            "input.paths = ['in/kept.bvh', 'in/{which}*']\n\
             output = {{path = 'out', shard_mb = 0.001, clips = ['bvh'], report = false}}"
        );
        project.write(&format!("{which}.toml"), recipe);
    }
    project
}

fn start(project: &Project, which: u64) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_posemill"));
    command.args(["run", &format!("{which}.toml"), "--jobs", "1"]).current_dir(project.path(""));
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn run(project: &Project, which: u64) {
    assert!(start(project, which).wait().unwrap().success());
}

/// Returns early if the run ends.
fn wait_until(child: &mut Child, condition: impl Fn() -> bool) {
    while !condition() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(50));
    }
}

fn globbed(project: &Project) -> BTreeSet<String> {
    project.snapshot("out/frames").into_keys().collect()
}

#[test]
fn random_kills_each_leave_a_whole_dataset() {
    let project = project();
    let (journal, next_frames) = (project.path(JOURNAL), project.path(NEXT_FRAMES));
    let shards = [0, 1].map(|which| {
        run(&project, which);
        globbed(&project)
    });
    assert_eq!(shards[0].intersection(&shards[1]).count(), 1);
    let mut windows = [0, 1, 0, 1, 0, 1].map(|which| {
        let mut child = start(&project, which);
        wait_until(&mut child, || journal.exists());
        let began = Instant::now();
        wait_until(&mut child, || !journal.exists());
        let window = began.elapsed();
        assert!(child.wait().unwrap().success());
        window
    });
    windows.sort();

    let (mut before, mut within, mut within_swapped) = (0, 0, 0);
    for kill in 0..KILLS {
        let random = XxHash3_64::oneshot_with_seed(SEED, &kill.to_le_bytes());
        let (which, share) = (kill % 2, (random >> 11) as f64 / (1_u64 << 53) as f64);
        let mut child = start(&project, which);
        // One in four is timed from the staging of `frames/`, and the others from the journal.
        let signal = if random.is_multiple_of(4) { &next_frames } else { &journal };
        wait_until(&mut child, || signal.exists());
        std::thread::sleep(windows[windows.len() / 2].mul_f64(share * share));
        child.kill().unwrap();
        child.wait().unwrap();

        assert_eq!(posemill::verify(project.path("out")).unwrap(), [], "kill {kill}");
        let found = globbed(&project);
        assert!(shards.contains(&found), "kill {kill}: the glob finds {found:?}");
        let is_swapped = found == shards[which as usize];
        before += u64::from(!journal.exists() && !is_swapped);
        within += u64::from(journal.exists());
        within_swapped += u64::from(journal.exists() && is_swapped);
        run(&project, which);
        assert!(globbed(&project) == shards[which as usize] && !journal.exists(), "kill {kill}");
    }
    // The test harness swallows `eprintln!` from a test that passes.
    let line = format!(
        "of {KILLS} kills, {before} came before the journal and {within} within the commit, \
         {within_swapped} of them after the swap\n"
    );
    std::io::stderr().write_all(line.as_bytes()).unwrap();
    assert!(within >= KILLS / 20, "too few kills hit the commit");
}

#[test]
fn commands_read_a_whole_dataset_while_runs_replace_it() {
    let project = project();
    run(&project, 1);
    std::thread::scope(|scope| {
        let runs = scope.spawn(|| (0..40).for_each(|count| run(&project, count % 2)));
        while !runs.is_finished() {
            project.posemill(&["verify", "out"]).exits(0);
            let facts = project.posemill(&["inspect", "out", "--json"]).exits(0).json();
            assert_eq!(facts["clips"], 3);
            let page = project.posemill(&["view", "out", "--json"]).exits(0).json();
            let ids =
                Vec::from_iter(page["clips"].as_array().unwrap().iter().flat_map(|id| id.as_str()));
            assert!(ids == ["0a", "0b", "kept"] || ids == ["1a", "1b", "kept"], "{ids:?}");
            let scores = project.posemill(&["compare", "out", "out", "--json"]).exits(0).json();
            assert_eq!((&scores["clips"], &scores["left_out"]), (&3.into(), &0.into()));
        }
    });
}
