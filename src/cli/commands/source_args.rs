//! The flags that say which code a new run is about, and what it is called.

use crate::artifact::Request;
use crate::git::Origin;

#[derive(clap::Args)]
pub struct SourceArgs {
    /// Read another repository, by its path or URL
    #[arg(long, value_name = "REPO")]
    pub source: Option<String>,
    /// The commit to read [default: HEAD]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// Take that commit as a branch from REV, and give every job its diff
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// The name of the run [default: the workflow's, with a number]
    #[arg(long, value_name = "RUN")]
    pub id: Option<String>,
}

impl SourceArgs {
    pub fn is_given(&self) -> bool {
        self.source.is_some() || self.rev.is_some() || self.base.is_some()
    }

    /// The other repository, as the run's settings remember it.
    pub fn origin(&self) -> Option<String> {
        self.source.as_deref().map(|source| Origin::parse(source).name())
    }

    pub fn request(&self) -> Request<'_> {
        Request {
            source: self.source.as_deref(),
            revision: self.rev.as_deref(),
            base: self.base.as_deref(),
            ..Request::default()
        }
    }
}
