//! The command line: arguments in, text out.

mod answers;
mod compare;
mod convert;
mod inbetween;
mod inspect;
mod keying;
mod lint;
mod output;
mod reading;
mod recipe;
mod retarget;
mod run;
mod summary;
mod sweep;
mod verify;
mod view;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use output::Output;

/// Turns folders of raw motion capture into Parquet training data.
#[derive(Parser)]
#[command(name = "posemill", version, max_term_width = 100)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Build the dataset that a recipe describes
    Run(run::Arguments),
    /// List the ready recipes, or print one to edit
    Recipe(recipe::Arguments),
    /// Describe motion files, a folder, a dataset or a robot: skeletons, units, rates and notes
    Inspect(inspect::Arguments),
    /// Play motion in a page, draw it as a strip of poses, or explore it with --serve
    View(view::Arguments),
    /// Check a dataset's checksums and invariants
    Verify(verify::Arguments),
    /// Write motion in another format
    Convert(convert::Arguments),
    /// Score in-betweening methods by the LAFAN1 protocol, on any motion
    Inbetween(Box<inbetween::Arguments>),
    /// Score candidate motion against a reference, or set up a blind study with --blind
    Compare(Box<compare::Arguments>),
    /// Combine the answers that people gave on the page of `compare --blind`
    Answers(answers::Arguments),
    /// Run a recipe or a program over a grid of settings, and score each combination
    Sweep(sweep::Arguments),
    /// Put motion onto another skeleton or a robot
    Retarget(Box<retarget::Arguments>),
    /// Find faults in animation files, and mend the mechanical ones
    Lint(lint::Arguments),
}

/// Runs the `posemill` command and returns its exit status. `arguments` starts with its name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Arguments { command, json } = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(usage) => {
            drop(usage.print());
            return usage.exit_code() as u8;
        }
    };
    if matches!(command, Command::Run(_) | Command::Sweep(_)) {
        crate::output::install_signal_handlers(|_| false);
    }
    let output = Output { json };
    let succeeded = match command {
        Command::Run(arguments) => run::main(arguments, output),
        Command::Recipe(arguments) => recipe::main(arguments, output),
        Command::Inspect(arguments) => inspect::main(arguments, output),
        Command::View(arguments) => view::main(arguments, output),
        Command::Verify(arguments) => verify::main(arguments, output),
        Command::Convert(arguments) => convert::main(arguments, output),
        Command::Inbetween(arguments) => inbetween::main(*arguments, output),
        Command::Compare(arguments) => compare::main(*arguments, output),
        Command::Answers(arguments) => answers::main(arguments, output),
        Command::Sweep(arguments) => sweep::main(arguments, output),
        Command::Retarget(arguments) => retarget::main(*arguments, output),
        Command::Lint(arguments) => lint::main(arguments, output),
    };
    match succeeded {
        Ok(ok) => u8::from(!ok),
        Err(error) => {
            output.error(&error);
            1
        }
    }
}
