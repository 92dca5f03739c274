//! `git correx` checks, corrects and publishes what models write about code.
//! `docs/architecture.md` is the map of these modules.

mod audit;
mod cache;
mod cli;
mod demo;
mod engine;
mod error;
mod files;
mod git;
mod hooks;
mod id;
mod interrupt;
mod reference;
mod report;
mod set;
mod span;
mod survey;
mod text;
mod view;
mod worker;
mod workflow;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let cli = cli::Cli::parse();
    let json = cli.json;
    let exit = cli.run().unwrap_or_else(|error| {
        view::error(&error, json);
        cli::Exit::Error
    });
    ExitCode::from(exit as u8)
}
