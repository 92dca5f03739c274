//! Refs, which move only by compare-and-swap.

use anyhow::{Context, Result};
use git2::ErrorCode;

use super::convert::{id, oid, optional};
use super::repo::Repo;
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

    /// The full name of the branch that is checked out here.
    pub fn current_branch(&self) -> Option<String> {
        Some(self.inner.find_reference("HEAD").ok()?.symbolic_target().ok()??.to_owned())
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
}
