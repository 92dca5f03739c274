//! `.correx/run.yaml`: what a run was asked to do, fixed in its first commit.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::advise;
use crate::git::{Origin, Repo, Source};
use crate::id::Id;
use crate::workflow::Section;

/// The version of everything that is stored: runs and publications.
pub const FORMAT: u32 = 1;

pub const METHOD_PATH: &str = ".correx/run.yaml";
pub const WORKFLOW_FOLDER: &str = ".correx/workflow";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Method {
    pub format: u32,
    pub run: String,
    pub workflow: String,
    pub source: Pin,
    pub scope: Vec<String>,
    pub request: Option<String>,
    /// The name of the set that it refreshes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The paths of the documents that it reviews.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub documents: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub transcripts: Vec<Given>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sections: Vec<Section>,
    /// Whether it was opened with a test command, which every clone must then give.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tested: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Given {
    pub name: String,
    pub encoding: String,
}

impl Method {
    pub fn new(workflow: String, source: Pin) -> Self {
        let (run, scope, request, name, documents, transcripts, sections) = Default::default();
        Self {
            format: FORMAT,
            run,
            workflow,
            source,
            scope,
            request,
            name,
            documents,
            transcripts,
            sections,
            tested: false,
        }
    }
}

/// Where the source is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub commit: Id,
    /// A path or URL; absent for the repository that holds the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
}

impl Pin {
    /// The source, from the first repository at hand that has its commit. Never uses the network.
    pub fn find(&self, home: Option<&Repo>, given: Option<&str>, scope: &[String]) -> Option<Source> {
        let at_hand = |name: &str| Origin::parse(name).at_hand();
        let recorded = self.repository.as_deref().into_iter().filter_map(at_hand).map(Repo::distrusted);
        let named = given.into_iter().filter_map(at_hand).chain(recorded);
        let mut candidates = named.chain(home.into_iter().filter_map(|home| home.reopen().ok()));
        let repo = candidates.find(|repo| repo.contains(&self.commit))?;
        Some(Source { repo, commit: self.commit.clone(), scope: scope.to_vec() })
    }
}

/// Reads a stored YAML document, looking at its format first so that a newer one is not misread.
pub fn read_stored<T: DeserializeOwned>(name: &str, yaml: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let yaml = crate::text::clean(yaml);
    let Versioned { format } = serde_yaml::from_str(&yaml).with_context(|| format!("cannot read {name}"))?;
    if format > FORMAT {
        return Err(advise(
            format!("{name} has format {format}, and this version reads up to {FORMAT}"),
            "upgrade git-correx",
        ));
    }
    serde_yaml::from_str(&yaml).with_context(|| format!("cannot read {name}"))
}
