//! Refs, which move only by compare-and-swap, and the signed tags and commits of a publication.

use anyhow::{Context, Result};
use git2::ErrorCode;

use super::convert::{id, oid, optional};
use super::program::{output, printed_id};
use super::repo::Repo;
use crate::util::error::advise;
use crate::util::id::Id;

impl Repo {
    /// The commit that a full ref name leads to.
    pub fn target(&self, name: &str) -> Option<Id> {
        Some(id(self.inner.find_reference(name).ok()?.peel_to_commit().ok()?.id()))
    }

    /// The full names of the refs that match a glob, sorted.
    pub fn refs(&self, glob: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for reference in self.inner.references_glob(glob)? {
            names.push(String::from_utf8_lossy(reference?.name_bytes()).into_owned());
        }
        names.sort();
        Ok(names)
    }

    /// Moves a ref from `old`, or creates it if that is `None`. False if the ref had another value.
    pub fn swap(&self, name: &str, old: Option<&Id>, new: &Id) -> Result<bool> {
        // Unlike `force = false`, comparing with zero is atomic.
        let absent = oid(&self.zero());
        match self.inner.reference_matching(name, oid(new), true, old.map_or(absent, oid), "correx") {
            Ok(_) => Ok(true),
            Err(error) if error.code() == ErrorCode::Modified => Ok(false),
            Err(error) => {
                Err(anyhow::anyhow!("{}", error.message())).with_context(|| format!("cannot update {name}"))
            }
        }
    }

    /// Creates an annotated tag under any ref name. False if that name is taken.
    pub fn create_tag(&self, name: &str, commit: &Id, message: &str) -> Result<bool> {
        let short = name.strip_prefix("refs/tags/").or(name.strip_prefix("refs/")).unwrap_or(name);
        let target = self.inner.find_object(oid(commit), None)?;
        let tag = self.inner.tag_annotation_create(short, &target, &self.signature("committer")?, message)?;
        self.swap(name, None, &id(tag))
    }

    /// The new name is written first, so that a crash leaves at least one of the two.
    pub fn rename_ref(&self, old: &str, new: &str) -> Result<()> {
        let object = self.inner.refname_to_id(old)?;
        self.inner.reference(new, object, true, "correx").with_context(|| format!("cannot update {new}"))?;
        self.delete_ref(old)
    }

    pub fn delete_ref(&self, name: &str) -> Result<()> {
        if let Some(mut reference) = optional(self.inner.find_reference(name))? {
            reference.delete().with_context(|| format!("cannot delete {name}"))?;
        }
        Ok(())
    }

    /// Removes the lock file that a killed process left on a ref. The caller must own that ref.
    pub fn unlock_ref(&self, name: &str) -> Result<()> {
        let lock = self.common_dir().join(format!("{name}.lock"));
        if lock.exists() { crate::util::files::remove(&lock) } else { Ok(()) }
    }

    /// Whether git's configuration asks for a signature on a commit, and on an annotated tag.
    pub fn wants_signatures(&self) -> Result<[bool; 2]> {
        let config = self.config()?;
        let signs_tags = config.is_on("tag.gpgsign") || config.is_on("tag.forcesignannotated");
        Ok([config.is_on("commit.gpgsign"), signs_tags])
    }

    /// Whether a tag carries a signature, good or not.
    pub fn is_signed(&self, tag: &str) -> bool {
        let reference = self.inner.find_reference(&format!("refs/tags/{tag}"));
        let Ok(tag) = reference.and_then(|reference| reference.peel_to_tag()) else { return false };
        memchr::memmem::find(tag.message_bytes().unwrap_or_default(), b"\n-----BEGIN ").is_some()
    }

    /// Runs a git command that signs, which libgit2 cannot do.
    fn signing(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut git = self.command();
        for role in ["author", "committer"] {
            let person = self.signature(role)?;
            let prefix = format!("GIT_{}", role.to_uppercase());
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
        if let Some(parent) = parent {
            arguments.extend(["-p", parent.as_str()]);
        }
        printed_id(&self.signing(&arguments)?)
    }

    pub fn create_signed_tag(&self, tag: &str, commit: &Id, message: &str) -> Result<()> {
        self.signing(&["tag", "--sign", "-m", message, tag, commit.as_str()]).map(drop)
    }
}
