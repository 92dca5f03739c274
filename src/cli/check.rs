use std::path::Path;

use anyhow::{Context, Result};

use super::{Exit, repository};
use crate::error::advise;
use crate::git::{Origin, Repo};
use crate::report::Finding;
use crate::set::{Proof, Prover, Set, find_publication};
use crate::view;

/// Prove a publication or a folder of reports against its manifest and its source
#[derive(clap::Args)]
pub struct Args {
    /// Publications, such as correx/NAME/v1, or folders that hold manifest.yaml or ARTIFACT.yaml
    #[arg(required = true, value_name = "TAG|DIR")]
    sets: Vec<String>,
    /// The source's repository, by its path or URL, if it is not this one
    #[arg(long, value_name = "REPO")]
    source: Option<String>,
    /// Hold the quotations to this commit instead of the one that the set pins
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
}

impl Args {
    pub fn run(self, json: bool) -> Result<Exit> {
        // A folder can be proved outside any repository.
        let home = repository().ok();
        let named = self.source.as_deref().map(|source| Origin::parse(source).obtain()).transpose()?;
        let resolve = |revision: &String| {
            let commit = named.as_ref().or(home.as_ref()).and_then(|repo| repo.resolve(revision));
            commit.with_context(|| format!("`{revision}` names no commit of the source"))
        };
        let prover = Prover {
            home: home.as_ref(),
            source: self.source.as_deref(),
            revision: self.rev.as_ref().map(resolve).transpose()?,
        };
        let mut total = Proof::default();
        for name in &self.sets {
            let proof = Self::prove(&prover, name)?;
            if !json {
                view::proof(name, &proof);
            }
            total.absorb(proof);
        }
        if json {
            view::json(&total)?;
        }
        Ok(if total.findings.iter().any(Finding::blocks) { Exit::Refused } else { Exit::Done })
    }

    fn prove(prover: &Prover<'_>, name: &str) -> Result<Proof> {
        let folder = Path::new(name);
        if Set::is_folder(folder) {
            let mut proof = prover
                .prove(&Set::in_folder(folder)?, None)
                .with_context(|| format!("cannot check {name}"))?;
            for finding in &mut proof.findings {
                finding.file = folder.join(&finding.file).to_string_lossy().into_owned();
            }
            return Ok(proof);
        }
        let published =
            |repo: &Repo| find_publication(repo, name).map(|it| (Set::at(repo, &it.commit), it.commit));
        let (set, commit) = prover.home.and_then(published).ok_or_else(|| {
            let help = "`git tag -l 'correx/*'` lists the publications; a folder needs its manifest.yaml or ARTIFACT.yaml";
            advise(format!("`{name}` is neither a publication nor the folder of a set"), help)
        })?;
        prover.prove(&set?, Some(&commit)).with_context(|| format!("cannot check {name}"))
    }
}
