//! Git's conventions for colour and the pager.

use std::io::{IsTerminal, Write};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use anstream::{AutoStream, ColorChoice};

use crate::git::{Config, git_here};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum When {
    Auto,
    Always,
    Never,
}

static ASKED: OnceLock<When> = OnceLock::new();

/// The user's `--color`, which overrides the configuration.
pub fn ask_for_colour(when: When) {
    ASKED.get_or_init(|| when);
}

fn config() -> &'static Config {
    static CONFIG: OnceLock<Config> = OnceLock::new();
    CONFIG.get_or_init(|| Config::here().unwrap_or_default())
}

fn is_off(value: &str) -> bool {
    ["never", "false", "no", "off", "0"].contains(&value.to_lowercase().as_str())
}

/// `shown` says whether a person will see the stream.
pub(super) fn colour(shown: bool) -> ColorChoice {
    let configured = || match config().get("color.correx").or(config().get("color.ui")) {
        Some(value) if value.eq_ignore_ascii_case("always") => When::Always,
        Some(value) if is_off(value) => When::Never,
        _ => When::Auto,
    };
    let variable = |name| std::env::var_os(name).unwrap_or_default();
    match ASKED.get_or_init(configured) {
        When::Always => ColorChoice::Always,
        When::Auto if shown && variable("NO_COLOR").is_empty() && variable("TERM") != "dumb" => {
            ColorChoice::Always
        }
        _ => ColorChoice::Never,
    }
}

/// Git itself starts a pager for us if `pager.correx` says so.
pub(super) fn is_watched() -> bool {
    std::io::stdout().is_terminal() || std::env::var_os("GIT_PAGER_IN_USE").is_some()
}

static FAILED_WRITE: OnceLock<std::io::Error> = OnceLock::new();

/// Writes to standard output. A reader that has gone away, as `head` does, is no failure.
pub fn write_out(bytes: &[u8]) {
    let mut out = std::io::stdout().lock();
    if let Err(error) = out.write_all(bytes).and_then(|()| out.flush())
        && error.kind() != std::io::ErrorKind::BrokenPipe
    {
        FAILED_WRITE.get_or_init(|| error);
    }
}

/// Fails if some of the result was lost. That is told last, so that a full disk does not stop a paid run.
pub fn written_whole() -> anyhow::Result<()> {
    FAILED_WRITE.get().map_or(Ok(()), |error| anyhow::bail!("cannot write to standard output: {error}"))
}

/// Prints a long result, through the user's pager if it goes to a terminal.
pub fn page(text: &str) {
    let mut bytes = AutoStream::new(Vec::new(), colour(is_watched()));
    bytes.write_all(text.as_bytes()).ok();
    let bytes = bytes.into_inner();
    // A reader who leaves early is no failure.
    match pager().filter(|_| !text.is_empty()).and_then(|mut pager| pager.spawn().ok()) {
        Some(mut pager) => {
            if let Some(mut input) = pager.stdin.take() {
                input.write_all(&bytes).ok();
            }
            pager.wait().ok();
        }
        None => write_out(&bytes),
    }
}

fn pager() -> Option<Command> {
    if !std::io::stdout().is_terminal() || config().get("pager.correx").is_some_and(is_off) {
        return None;
    }
    let line = git_here(["var", "GIT_PAGER"]).ok().filter(|line| !["", "cat"].contains(&line.trim()))?;
    let mut pager = Command::new("/bin/sh");
    // The shell exits with 127 if the pager is not installed, and the text is still wanted.
    pager.args(["-c", &format!("{{ {line}\n}}; [ $? != 127 ] || cat")]).stdin(Stdio::piped());
    for (name, default) in [("LESS", "FRX"), ("LV", "-c")] {
        pager.env(name, std::env::var_os(name).unwrap_or(default.into()));
    }
    Some(pager)
}
