//! `input.table`.

use serde_json::json;

use crate::support::files::{GAME_WALK, JUMP, RUN, WALK, sample};
use crate::support::{Project, assert_has};

fn project(table: &str, rest: &str) -> Project {
    let project = Project::with_samples();
    project.write("t.csv", table);
    project.recipe(&format!("input.table = 't.csv'\n{rest}"));
    project
}

#[test]
fn rows_find_their_clips_however_spelled_and_the_rest_is_reported() {
    let project = project(
        "File,caption,mood\nstudio\\walk1_subject1.bvh,walks,calm\nwalk1_subject1,strolls,calm\n\
         ./in/game/walk1_subject4.FBX,marches,\nother/walk1_subject1,lost,\n",
        "",
    );
    let stderr = project.try_run(&[]).exits(0).stderr;
    assert_has(&stderr, "found no clip for 1 row, such as `other/walk1_subject1` on line 5");
    assert_has(&stderr, "has no row for 13 inputs");
    let dataset = project.dataset("out");
    let labels = json!({"caption": "walks", "caption.2": "strolls", "mood": "calm"});
    assert_eq!(dataset.labels(WALK), labels);
    assert_eq!(dataset.labels(GAME_WALK), json!({"caption": "marches"}));
    assert_eq!(dataset.noted("table.no_row").len(), 13);
}

#[test]
fn each_range_cuts_a_piece_in_its_source_s_split() {
    let rows = format!("{WALK};0,5;1,5;a;Val\n{WALK};1;99;b;\n{WALK};50;;c;\n{WALK};;;d;\n");
    let project = project(&format!("take;from;to;text;set\n{rows}"), "");
    project.recipe("input.table = {path='t.csv', id='take', start='from', end='to', split='set'}");
    project.try_run(&[]);
    let dataset = project.dataset("out");
    let last = &dataset.clip(WALK)["frames"];
    let (first, second) = (format!("{WALK}@15-45"), format!("{WALK}@30-{last}"));
    assert_eq!(dataset.ids_in("validation"), [WALK, &first, &second]);
    assert_eq!(dataset.labels(&first), json!({"text": "a"}));
    assert_eq!(dataset.noted("table.range_shortened"), [&second]);
    assert_eq!(dataset.rejected()[0]["code"], "table.empty_range");
    assert_eq!(dataset.frames(&first)[0]["positions"], dataset.frames(WALK)[15]["positions"]);
    assert!((dataset.clip(&first)["source_start_s"].as_f64().unwrap() - 0.5).abs() < 1e-4);
}

#[test]
fn a_column_can_group_and_nothing_crosses_splits_silently() {
    let rows = format!("{WALK},ann,\n{RUN},ann,train\n{JUMP},ann,\n{JUMP},bob,\n");
    let project = project(&format!("id,actor,split\n{rows}"), "split = {by='actor', test=['ann']}");
    assert_has(&project.try_run(&[]).fails_with("split.leak"), "(ann, train)");
    project.recipe("input.table = 't.csv'\nsplit = {by='actor', test=['ann'], allow_leaks=true}");
    let dataset = project.build(&[]);
    assert_eq!(dataset.ids_in("test"), [WALK]);
    let jump = dataset.rejected().into_iter().find(|line| line["clip_id"] == JUMP);
    assert_eq!(jump.unwrap()["code"], "split.conflict");
}

#[test]
fn a_fault_names_the_table_s_line() {
    for (row, code) in [
        ("walk1_subject1,,,", "table.ambiguous_id"),
        ("run1_subject1,1,2,test", "table.split_conflict"),
        ("x,2,1,", "table.bad_cell"),
        ("x,soon,,", "table.bad_cell"),
        ("x,,,holdout", "table.bad_cell"),
        (",1,2,", "table.bad_cell"),
    ] {
        let project = project(&format!("id,start,end,split\n{RUN},0,1,train\n{row}\n"), "");
        project.write("in/more/walk1_subject1.bvh", sample(WALK));
        assert_has(&project.try_run(&[]).fails_with(code), "t.csv:3:");
    }
}

#[test]
fn a_changed_row_rebuilds_only_its_own_task() {
    let project = project(&format!("id,text\n{WALK},a\n{RUN},b\n"), "output.shard_mb = 0.001");
    project.run(&[]);
    project.write("t.csv", format!("id,text\n\n{RUN},b\n{WALK},c\n"));
    assert_eq!(project.run(&[])["inputs_reused"], 14);
    assert_eq!(project.dataset("out").labels(WALK), json!({"text": "c"}));
}

#[test]
fn a_twin_s_labels_change_sides_wherever_they_came_from() {
    let project = Project::new();
    project.write("in/turn-left.bvh", sample(RUN));
    project
        .write("t.csv", "id,caption,team,origin\nturn-left,goes left right away,left,left.c3d\n");
    let twin = |table: &str| {
        project.recipe(&format!(
            "input.labels = '(?<theme>.+)'\ninput.rule = [{{labels = {{foot = 'Right'}}}}]\n\
             input.table = {table}\nsplit.by = 'team'\nstage = [{{op='mirror'}}]"
        ));
        project.try_run(&[]).exits(0);
        let dataset = project.dataset("out");
        assert_eq!(dataset.labels("turn-left")["caption"], "goes left right away");
        assert_eq!(dataset.noted("labels.side_not_swapped"), ["turn-left@mirror"]);
        let labels = dataset.labels("turn-left@mirror");
        json!(["theme", "foot", "caption", "team", "origin"].map(|key| &labels[key]))
    };
    let swapped = "goes right right away";
    assert_eq!(twin("'t.csv'"), json!(["turn-right", "Left", swapped, "left", "left.c3d"]));
    assert_eq!(
        twin("{path = 't.csv', swap_sides = ['caption']}"),
        json!(["turn-left", "Right", swapped, "left", "left.c3d"])
    );
}

#[test]
fn a_range_is_in_the_unit_that_its_columns_name() {
    for (header, cells) in
        [("start (ms),end (ms)", "500,1500"), ("startMin,end_us", "0:00.5,1500000")]
    {
        let project = project(&format!("id,{header}\n{WALK},{cells}\n"), "");
        project.try_run(&[]).exits(0);
        assert_eq!(project.dataset("out").labels(&format!("{WALK}@15-45")), json!({}));
    }
    let project = project(&format!("id,start (beats),end (beats)\n{WALK},1,2\n"), "");
    assert_has(&project.try_run(&[]).fails_with("table.unknown_unit"), "`start (beats)`");
}

#[test]
fn adding_files_moves_no_piece_or_twin_to_another_split() {
    let project = Project::new();
    let rows = (0..12).map(|n| format!("t{n},0,5,p{0},left\nt{n},5,9,p{0},left\n", n % 6));
    project
        .write("t.csv", format!("id,start_frame,end_frame,who,text\n{}", String::from_iter(rows)));
    project.recipe("input.table = 't.csv'\nstage = [{op='mirror'}]\nsplit = {by='who', test=0.5}");
    let with = |takes: std::ops::Range<u8>| {
        for n in takes {
            let (theme, subject) = (["walk", "run", "jump"][usize::from(n / 4)], 1 + n % 4);
            let rig = if subject == 4 { "game" } else { "studio" };
            let take = sample(&format!("{rig}/{theme}1_subject{subject}"));
            project.write(&format!("in/t{n}.bvh"), take);
        }
        project.build(&[])
    };
    let (before, after) = (with(5..9), with(0..12));
    assert!(before.ids().iter().all(|id| before.clip(id)["split"] == after.clip(id)["split"]));
    let swapped = after.ids().into_iter().filter(|id| after.labels(id)["text"] == "right");
    assert_eq!((after.clips.len(), swapped.count()), (48, 24));
    let people = |split| after.ids_in(split).into_iter().map(|id| after.labels(id)["who"].take());
    assert!(people("test").count() > 0 && people("train").count() > 0);
    assert!(people("test").all(|held_out| people("train").all(|other| other != held_out)));
}

#[test]
fn a_whole_clip_and_its_ranges_keep_distinct_ids_when_cut_again() {
    let table = format!("id,Start (s),End Time [s]\n{WALK},,\n{WALK},0,1\n{WALK},0,2\n");
    let stages = "stage = [{op='trim', end_s=1}, {op='segment', seconds=1}]";
    let project = project(&table, stages);
    project.try_run(&[]).exits(0);
    let dataset = project.dataset("out");
    let ids = dataset.ids();
    let spans: Vec<_> = ids.iter().filter_map(|id| id.strip_prefix(WALK)).collect();
    assert_eq!(spans, ["@0-30", "@0-30@0-30", "@0-60@0-30"]);
}

#[test]
fn a_file_named_like_a_twin_or_a_piece_stops_the_run() {
    for (name, rest) in [
        ("walk@mirror", "stage = [{op='mirror'}]"),
        ("walk@0-30", "input.table = 't.csv'\noutput.shard_mb = 0.001"),
    ] {
        let project = Project::new();
        project.write("in/walk.bvh", sample(WALK));
        project.write(&format!("in/{name}.bvh"), sample(RUN));
        project.write("t.csv", "id,start,end\nwalk,0,1\n");
        project.recipe(rest);
        assert_has(&project.try_run(&[]).fails_with("run.repeated_id"), &format!("{name}.bvh"));
        assert!(!project.path("out/manifest.json").exists());
        project.remove(&format!("in/{name}.bvh"));
        assert!(project.build(&[]).ids().contains(&name));
        project.posemill(&["verify", "out"]).exits(0);
    }
}

#[test]
fn a_frame_that_could_be_read_two_ways_is_refused() {
    for cell in ["1,200", "1.000", "0:30"] {
        let project = project(&format!("id;end_frame\n{WALK};30.0\n{WALK};{cell}\n"), "");
        assert_has(&project.try_run(&[]).fails_with("table.bad_cell"), cell);
    }
}
