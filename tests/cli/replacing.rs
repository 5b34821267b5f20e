//! What each command may replace, and what a rerun takes for a changed input.

use crate::support::files::{GAME_WALK, JUMP, RUN, WALK, sample};
use crate::support::{Project, Ran, assert_has};

fn project() -> Project {
    let project = Project::new();
    project.write("in/walk.bvh", sample(WALK));
    project.write("in/run.bvh", sample(RUN));
    project
}

fn command(project: &Project, words: &str) -> Ran {
    project.posemill(&Vec::from_iter(words.split(' ')))
}

#[test]
fn a_forgotten_output_replaces_no_capture() {
    let project = project();
    let said = command(&project, "convert in/run.bvh in/walk.bvh").fails_with("output.exists");
    assert_has(&said, "--force");
    assert_eq!(project.read("in/walk.bvh"), sample(WALK));
}

#[test]
fn other_content_is_replaced_only_when_forced() {
    let project = project();
    for name in ["walk", "run"] {
        command(&project, &format!("convert in/{name}.bvh in/{name}.glb")).exits(0);
    }
    for words in [
        "convert in/NAME.bvh out/a.bvh",
        "convert in/NAME.bvh out/a.npz",
        "convert in/NAME.bvh out/a.glb",
        "retarget in/NAME.bvh --to smpl22 --library out/library.glb",
        "lint in/NAME.glb --fix out/fixed.glb",
    ] {
        let [first, second] = ["walk", "run"].map(|name| words.replace("NAME", name));
        command(&project, &first).exits(0);
        let before = project.snapshot("out");
        command(&project, &first).exits(0);
        command(&project, &second).fails_with("output.exists");
        assert!(project.snapshot("out") == before, "{words}");
        command(&project, &format!("{second} --force")).exits(0);
        assert!(project.snapshot("out") != before, "{words}");
    }
    let hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
    assert!(
        !project.path("out").read_dir().unwrap().any(|file| hidden(&file.unwrap().file_name()))
    );
}

#[test]
fn a_folder_of_mended_copies_is_written_whole_or_not_at_all() {
    let project = project();
    for name in ["walk", "run"] {
        command(&project, &format!("convert in/{name}.bvh glb/{name}.glb")).exits(0);
    }
    project.write("out/walk.glb", "mine");
    command(&project, "lint glb --fix out").fails_with("output.exists");
    assert_eq!(Vec::from_iter(project.snapshot("out").into_keys()), ["walk.glb"]);
}

#[test]
fn an_export_replaces_a_different_one_only_when_forced() {
    let project = Project::with_samples();
    let export =
        |test: &str| command(&project, &format!("inbetween in/studio --export out --test {test}"));
    export("*subject3").exits(0);
    let before = project.snapshot("out");
    export("*subject3").exits(0);
    export("*subject2").fails_with("output.exists");
    assert!(project.snapshot("out") == before);
    export("*subject2 --force").exits(0);
    assert!(project.snapshot("out").iter().all(|(name, bytes)| before[name] != *bytes));
}

#[test]
fn force_spares_folders_and_side_files_and_an_empty_file_needs_none() {
    let project = project();
    project.write("folder.bvh/keep", "mine");
    command(&project, "convert in/run.bvh folder.bvh --force").fails_with("output.foreign_file");

    project.write("out/skeleton.json", "mine");
    project.write("out/a.npz", "");
    for words in ["convert in/run.bvh out/a.npz", "convert in/walk.bvh out/a.npz --force"] {
        assert_has(&command(&project, words).exits(0).stdout, "output.side_file_kept");
    }
    assert_eq!(project.read("out/skeleton.json"), "mine");
}

#[cfg(unix)]
#[test]
fn an_input_is_spared_under_every_name_and_a_links_target_always() {
    use std::os::unix::fs::symlink;
    let project = project();
    std::fs::hard_link(project.path("in/walk.bvh"), project.path("hard.bvh")).unwrap();
    symlink("in/walk.bvh", project.path("soft.bvh")).unwrap();
    symlink("in", project.path("folder")).unwrap();
    for name in ["in/walk.bvh", "hard.bvh", "soft.bvh", "folder/walk.bvh"] {
        for words in [format!("in/walk.bvh {name}"), format!("{name} in/walk.bvh")] {
            command(&project, &format!("convert {words} --force")).fails_with("output.is_input");
        }
    }
    symlink("unmounted/take.bvh", project.path("dangling.bvh")).unwrap();
    for name in ["hard.bvh", "soft.bvh", "dangling.bvh"] {
        command(&project, &format!("convert in/run.bvh {name}")).fails_with("output.exists");
        command(&project, &format!("convert in/run.bvh {name} --force")).exits(0);
        assert!(!project.path(name).is_symlink());
    }
    assert_eq!(project.read("in/walk.bvh"), sample(WALK));

    symlink("unmounted/skeleton.json", project.path("skeleton.json")).unwrap();
    command(&project, "convert in/run.bvh run.npz").exits(0);
    assert!(project.path("skeleton.json").is_symlink());
}

#[cfg(unix)]
#[test]
fn results_get_the_mode_of_any_new_file() {
    let project = project();
    project.recipe("output.clips = ['bvh']");
    project.run(&[]);
    for words in [
        "convert in/run.bvh made/a.npz",
        "view in/run.bvh -o made/a.html",
        "retarget in --to smpl22 --output made",
    ] {
        command(&project, words).exits(0);
    }
    let mode = |path: &str| project.path(path).metadata().unwrap().permissions();
    for folder in ["out", "made"] {
        for name in project.snapshot(folder).keys() {
            assert_eq!(mode(&format!("{folder}/{name}")), mode("in/run.bvh"), "{name}");
        }
    }
    assert_eq!(mode("out/frames"), mode("in"));
}

#[test]
fn no_page_replaces_a_runs_report() {
    let project = Project::with_samples();
    project.run(&[]);
    let report = project.read("out/report.html");
    project.write("copy.html", &report);
    for words in [
        "view out --output",
        "compare in/game in/game --report",
        "retarget in/game --to smpl22 --output clips --report",
        "inbetween in/studio --test *subject3 --report",
    ] {
        command(&project, &format!("{words} out/report.html")).fails_with("output.in_dataset");
        command(&project, &format!("{words} copy.html")).fails_with("output.foreign_file");
    }
    project.write("out/stats.json", "");
    for name in ["manifest.json", "stats.json"] {
        let words = format!("compare in/game in/game --report out/{name}");
        command(&project, &words).fails_with("output.in_dataset");
    }
    assert!(project.read("out/report.html") == report && project.read("copy.html") == report);

    for id in [JUMP, GAME_WALK] {
        command(&project, &format!("view in/{id}.bvh --output out/view.html")).exits(0);
        assert_has(&project.read("out/view.html"), id.split_once('/').unwrap().1);
    }
}

#[cfg(unix)]
#[test]
fn swapped_inputs_of_one_size_and_time_are_read_again() {
    let project = Project::new();
    let texts =
        ["10", "11"].map(|y| sample(WALK).replacen("OFFSET 0 10 0", &format!("OFFSET 0 {y} 0"), 1));
    let put = |name: &str, text: &str| {
        project.write(name, text);
        let file = std::fs::File::options().write(true).open(project.path(name)).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
    };
    let reused = || {
        let retargeted = command(&project, "retarget in --to smpl22 --output clips --json");
        [project.run(&[]), retargeted.exits(0).json()].map(|result| result["inputs_reused"].clone())
    };
    put("in/a.bvh", &texts[0]);
    put("in/b.bvh", &texts[1]);
    assert_eq!([reused(), reused()], [[0, 0], [2, 2]]);

    for (from, to) in [("in/a.bvh", "aside"), ("in/b.bvh", "in/a.bvh"), ("aside", "in/b.bvh")] {
        std::fs::rename(project.path(from), project.path(to)).unwrap();
    }
    assert_eq!(reused(), [0, 0], "swapped by renaming");
    put("in/a.bvh", &texts[0]);
    put("in/b.bvh", &texts[1]);
    assert_eq!(reused(), [0, 0], "swapped in place");
    put("in/a.bvh", &texts[0]);
    assert_eq!(reused(), [2, 2], "written again with the same content");
}
