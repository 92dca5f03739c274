//! Signed commits and tags. libgit2 never signs, so these go through git.

use anyhow::Result;

use super::program::{output, printed_id};
use super::repo::Repo;
use crate::util::error::advise;
use crate::util::id::Id;

impl Repo {
    /// Whether git's configuration asks for a signature on a commit, and on an annotated tag.
    pub fn wants_signatures(&self) -> Result<[bool; 2]> {
        let config = self.config()?;
        let signs_tags = config.is_on("tag.gpgsign") || config.is_on("tag.forcesignannotated");
        Ok([config.is_on("commit.gpgsign"), signs_tags])
    }

    /// Whether a tag carries a signature, good or not.
    pub fn is_signed(&self, tag: &str) -> bool {
        let tag = self.inner.find_reference(&format!("refs/tags/{tag}")).and_then(|it| it.peel_to_tag());
        tag.is_ok_and(|tag| {
            memchr::memmem::find(tag.message_bytes().unwrap_or_default(), b"\n-----BEGIN ").is_some()
        })
    }

    fn signing(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut git = self.command();
        for role in ["author", "committer"] {
            let (person, prefix) = (self.signature(role)?, format!("GIT_{}", role.to_uppercase()));
            git.env(format!("{prefix}_NAME"), &*String::from_utf8_lossy(person.name_bytes()));
            git.env(format!("{prefix}_EMAIL"), &*String::from_utf8_lossy(person.email_bytes()));
        }
        output(git.stdin(std::process::Stdio::inherit()).args(arguments)).map_err(|error| {
            let cause = format!("git's configuration asks for a signature, and {error:#}");
            advise(cause, "mend the signing key, or publish with --no-sign")
        })
    }

    pub fn write_signed_commit(&self, tree: &Id, parent: Option<&Id>, message: &str) -> Result<Id> {
        let mut arguments = vec!["commit-tree", "-S", "-m", message, tree.as_str()];
        arguments.extend(parent.into_iter().flat_map(|parent| ["-p", parent.as_str()]));
        printed_id(&self.signing(&arguments)?)
    }

    pub fn create_signed_tag(&self, tag: &str, commit: &Id, message: &str) -> Result<()> {
        self.signing(&["tag", "--sign", "-m", message, tag, commit.as_str()]).map(drop)
    }
}
