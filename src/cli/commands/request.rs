//! A request, given as to `git commit`.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::git::git_here;
use crate::util::files::MAX_BYTES;
use crate::util::files::{expand_home, read_stream};
use crate::util::text::clean;

#[derive(clap::Args)]
pub struct RequestArgs {
    /// The request. Several are joined as paragraphs
    #[arg(short, long, value_name = "REQUEST", allow_hyphen_values = true)]
    message: Vec<String>,
    /// Read the request from a file, or with - from standard input
    #[arg(short = 'F', long, value_name = "FILE", conflicts_with = "message")]
    file: Option<PathBuf>,
}

impl RequestArgs {
    pub fn is_given(&self) -> bool {
        self.file.is_some() || !self.message.is_empty()
    }

    pub fn read(&self) -> Result<Option<String>> {
        let text = self.file.as_deref().map_or_else(|| Ok(clean(&self.message.join("\n\n"))), read_text)?;
        Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
    }

    /// For a workflow that needs one: without a flag, it comes from standard input or the editor.
    pub fn ask(&self) -> Result<Option<String>> {
        if self.is_given() {
            return self.read();
        }
        let is_terminal = std::io::stdin().is_terminal();
        let mut text = if is_terminal { String::new() } else { read_text(Path::new("-"))? };
        if text.trim().is_empty() && (is_terminal || std::env::var_os("GIT_EDITOR").is_some()) {
            text = edit()?;
        }
        Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
    }
}

/// A request is Markdown, in which `#` starts a heading, so only what follows git's scissors is cut.
fn edit() -> Result<String> {
    const SCISSORS: &str = "# ------------------------ >8 ------------------------";
    let (editor, file) =
        (git_here(["var", "GIT_EDITOR"])?, tempfile::NamedTempFile::with_suffix("-REQUEST.md")?);
    std::fs::write(
        &file,
        format!("\n\n{SCISSORS}\n# Write the request above that line. An empty one starts no run.\n"),
    )?;
    let mut shell = std::process::Command::new("/bin/sh");
    let status =
        shell.args(["-c", &format!("{} \"$@\"", editor.trim()), "editor"]).arg(file.path()).status()?;
    anyhow::ensure!(status.success(), "the editor `{}` failed", editor.trim());
    Ok(read_text(file.path())?.split(SCISSORS).next().unwrap_or_default().to_owned())
}

/// The text of a file, or for `-` of standard input.
pub fn read_text(path: &Path) -> Result<String> {
    let reader: std::io::Result<Box<dyn Read>> = match path.as_os_str() == "-" {
        true => Ok(Box::new(std::io::stdin())),
        false => std::fs::File::open(expand_home(path)).map(|file| Box::new(file) as _),
    };
    let read = || Ok::<_, anyhow::Error>(String::from_utf8(read_stream(reader?, MAX_BYTES)?)?);
    Ok(clean(&read().with_context(|| format!("cannot read {}", path.display()))?))
}
