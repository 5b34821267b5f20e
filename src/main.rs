//! The `posemill` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    posemill::cli::main(std::env::args_os()).into()
}
