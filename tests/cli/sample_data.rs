//! The committed sample data is what its generator makes.

use std::process::Command;

#[test]
fn the_samples_are_up_to_date() {
    let output = Command::new("python3")
        .args(["-B", "data/generate", "--check"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .expect("python3 must be on the PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
