//! Fuzzes the parser that `POSEMILL_FUZZ` names. Run it with `scripts/fuzz`.

#![no_main]

use std::sync::LazyLock;
use std::{env, fs};

use posemill::fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("POSEMILL_FUZZ").expect("POSEMILL_FUZZ names a target");
    TARGETS.iter().find(|target| target.name == name).expect("there is such a target")
});

fn start() {
    // libFuzzer's hook would also stop at the panics of other crates that posemill makes errors of.
    drop(std::panic::take_hook());
    let corpus = format!("{}/corpus/{}", env!("CARGO_MANIFEST_DIR"), TARGET.name);
    fs::create_dir_all(&corpus).unwrap();
    for (index, seed) in (TARGET.seeds)().iter().enumerate() {
        fs::write(format!("{corpus}/seed-{index}"), seed).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: start(), |bytes: &[u8]| {
    (TARGET.run)(bytes);
});
