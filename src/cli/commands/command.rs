//! The global flags, and the list of commands.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::{BoolValueParser, TypedValueParser};
use clap::{ArgAction, CommandFactory, FromArgMatches, Parser, Subcommand};

use super::{
    Exit, apply, ask, check, demo, diff, doctor, export, fetch, help, html, list, log, next, prompt, publish,
    push, reopen, resume, rm, run, setup, show, stats, status, submit, verify, waive, why,
};
use crate::cli::output::{self, Output};

/// Check, correct and publish what models write about code
#[derive(Parser)]
#[command(name = "git-correx", bin_name = "git correx", version)]
#[command(after_help = "Start with `git correx demo verify`, which needs no key and no network.")]
pub struct Cli {
    /// Run as if started in this folder
    #[arg(short = 'C', value_name = "PATH")]
    folder: Option<PathBuf>,
    /// Print the result as one JSON document
    #[arg(id = "json", long, global = true, action = ArgAction::SetTrue, value_parser = BoolValueParser::new().map(Output::json_if))]
    pub output: Output,
    /// When to use colour [default: color.correx, else color.ui]
    #[arg(long, global = true, value_name = "WHEN", num_args = 0..=1, require_equals = true, default_missing_value = "always")]
    color: Option<output::When>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Verify(verify::Args),
    Ask(ask::Args),
    Show(show::Args),
    /// Serve check, verify and ask to an agent, by MCP on standard input and output
    Mcp,
    Run(run::Args),
    Resume(resume::Args),
    Next(next::Args),
    Submit(submit::Args),
    Waive(waive::Args),
    Reopen(reopen::Args),
    Status(status::Args),
    /// List the runs of this repository
    List,
    Log(log::Args),
    Diff(diff::Args),
    Why(why::Args),
    Stats(stats::Args),
    Html(html::Args),
    Check(check::Args),
    Apply(apply::Args),
    Publish(publish::Args),
    Export(export::Args),
    Push(push::Args),
    Fetch(fetch::Args),
    Rm(rm::Args),
    Doctor(doctor::Args),
    Prompt(prompt::Args),
    Setup(setup::Args),
    Demo(demo::Args),
}

impl Cli {
    fn definition() -> clap::Command {
        help::with_groups(Self::command())
    }

    /// Exits after a request for help, or a mistake.
    pub fn from_arguments() -> Self {
        Self::from_arg_matches(&Self::definition().get_matches()).unwrap_or_else(|error| error.exit())
    }

    pub fn run(self) -> Result<Exit> {
        if let Some(folder) = &self.folder {
            std::env::set_current_dir(folder)
                .with_context(|| format!("cannot go to {}", folder.display()))?;
        }
        self.color.into_iter().for_each(output::ask_for_colour);
        let output = self.output;
        match self.command {
            Command::Verify(args) => args.run(output),
            Command::Ask(args) => args.run(output),
            Command::Show(args) => args.run(output),
            Command::Mcp => crate::cli::mcp::serve().map(|()| Exit::Done),
            Command::Run(args) => args.run(output),
            Command::Resume(args) => args.run(output),
            Command::Next(args) => args.run(output),
            Command::Submit(args) => args.run(output),
            Command::Status(args) => args.run(output),
            Command::Waive(args) => args.run(output),
            Command::Reopen(args) => args.run(output),
            Command::List => list::run(output),
            Command::Log(args) => args.run(output),
            Command::Diff(args) => args.run(output),
            Command::Why(args) => args.run(output),
            Command::Stats(args) => args.run(output),
            Command::Html(args) => args.run(output),
            Command::Check(args) => args.run(output),
            Command::Apply(args) => args.run(output),
            Command::Publish(args) => args.run(output),
            Command::Export(args) => args.run(output),
            Command::Push(args) => args.run(output),
            Command::Fetch(args) => args.run(output),
            Command::Rm(args) => args.run(output),
            Command::Doctor(args) => args.run(output),
            Command::Prompt(args) => args.run(output),
            Command::Setup(args) => args.run(Self::definition(), output),
            Command::Demo(args) => args.run(output),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_listed_and_has_an_example_that_parses() {
        let listing = Cli::definition().render_help().to_string();
        for command in Cli::definition().get_subcommands() {
            assert!(listing.contains(&format!("\n  {} ", command.get_name())));
            let example = command.get_after_help().unwrap().to_string();
            let words = shlex::split(example.strip_prefix("Example: git ").unwrap()).unwrap();
            assert!(Cli::try_parse_from(words).is_ok(), "{example}");
        }
    }
}
