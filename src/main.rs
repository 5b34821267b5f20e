//! The `posemill` command.

use std::process::ExitCode;

/// A short clip is hundreds of small blocks, and most are freed by another thread than made them.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    posemill::cli::main(std::env::args_os()).into()
}
