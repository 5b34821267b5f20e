//! commands.md, from the definitions that `--help` prints.

use std::collections::BTreeSet;

use clap::{Arg, Command, CommandFactory};
use regex::Regex;

use super::{Blocks, hold, section_link, table};
use crate::cli::Arguments;

#[test]
fn the_page_lists_every_command_and_flag() {
    let mut root = Arguments::command().disable_help_subcommand(true);
    root.build();
    let commands = Vec::from_iter(root.get_subcommands());
    let overview =
        commands.iter().map(|command| [section_link(command.get_name()), about(command)]);
    let mut blocks = Blocks::from([("commands".into(), table(["Command", "Does"], overview))]);

    // Flags under a heading that several commands have are listed once, in a block of that name.
    let is_shared = |heading: &&str| {
        commands.iter().filter(|command| headings(command).contains(heading)).count() > 1
    };
    for command in &commands {
        let shared = Vec::from_iter(headings(command).into_iter().filter(is_shared));
        for &heading in &shared {
            let flags = arguments(command).filter(|flag| flag.get_help_heading() == Some(heading));
            blocks.insert(heading.to_lowercase(), flag_table(flags));
        }
        blocks.insert(command.get_name().into(), section(command, &shared));
    }
    hold("commands.md", blocks);
}

fn section(command: &Command, shared: &[&str]) -> String {
    let usage = command.clone().render_usage().to_string().replace("Usage: ", "");
    let own = arguments(command)
        .filter(|flag| flag.get_help_heading().is_none_or(|heading| !shared.contains(&heading)));
    let mut text = format!("{}.\n\n    {usage}\n\n{}", about(command), flag_table(own));
    let links = Vec::from_iter(shared.iter().map(|heading| {
        let heading = heading.to_lowercase();
        format!("[{heading}](#{})", heading.replace(' ', "-"))
    }));
    if !links.is_empty() {
        text += &format!("\nIt also takes the flags for {}.", links.join(" and "));
    }
    text
}

/// Without `--help` and `--json`, which every command has.
fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|flag| !flag.is_global_set() && flag.get_id() != "help")
}

fn headings(command: &Command) -> BTreeSet<&str> {
    arguments(command).filter_map(Arg::get_help_heading).collect()
}

fn about(command: &Command) -> String {
    markdown(&command.get_about().expect("a command has a doc comment").to_string())
}

fn flag_table<'a>(flags: impl Iterator<Item = &'a Arg>) -> String {
    table(["Argument", "Default", "Meaning"], flags.map(row))
}

fn row(flag: &Arg) -> [String; 3] {
    let help = flag.get_help().unwrap_or_else(|| panic!("{flag} has no help")).to_string();
    // A default that is decided later, such as the number of threads, is stated in the help.
    let (meaning, default) = match help.split_once(" [default: ") {
        Some((meaning, default)) => (meaning, markdown(default.trim_end_matches(']'))),
        None => (&*help, default_values(flag)),
    };
    let mut meaning = markdown(meaning);
    let choices = flag.get_possible_values();
    if !choices.is_empty() {
        let names = Vec::from_iter(choices.iter().map(|one| format!("`{}`", one.get_name())));
        meaning += &format!(": {}", names.join(", "));
    }
    let short = flag.get_short().map(|letter| format!("`-{letter}`, ")).unwrap_or_default();
    [format!("{short}`{flag}`"), default, meaning]
}

fn default_values(flag: &Arg) -> String {
    if !flag.get_action().takes_values() || flag.get_default_values().is_empty() {
        return String::new();
    }
    let values = Vec::from_iter(flag.get_default_values().iter().map(|one| one.to_string_lossy()));
    format!("`{}`", values.join("`, `"))
}

/// Help is plain text, in which flags and quoted examples have no backticks.
fn markdown(help: &str) -> String {
    let code = Regex::new(r"`([^`]*)`|(--[a-z-]+|\B'[^' ]+')").unwrap();
    code.replace_all(help, "`$1$2`").into_owned()
}
