//! A request, given as to `git commit`.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::files::expand_home;
use crate::report::MAX_BYTES;
use crate::text::clean;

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
    pub fn read(&self) -> Result<Option<String>> {
        let mut text = self.message.join("\n\n");
        if let Some(path) = &self.file {
            let reader: std::io::Result<Box<dyn Read>> = match path.as_os_str() == "-" {
                true => Ok(Box::new(std::io::stdin())),
                false => std::fs::File::open(expand_home(path)).map(|file| Box::new(file) as _),
            };
            let read = reader.and_then(|reader| reader.take(MAX_BYTES + 1).read_to_string(&mut text));
            read.with_context(|| format!("cannot read the request from {}", path.display()))?;
            anyhow::ensure!(
                text.len() as u64 <= MAX_BYTES,
                "the request is larger than {} MiB",
                MAX_BYTES >> 20
            );
        }
        Ok(Some(clean(&text).trim().to_owned()).filter(|text| !text.is_empty()))
    }
}
