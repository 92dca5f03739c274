//! Conversions between git2's types and ours.

use anyhow::Result;
use git2::{ErrorCode, ObjectFormat, Oid};

use crate::util::id::Id;

pub fn id(oid: Oid) -> Id {
    Id::try_from(oid.to_string()).expect("libgit2 prints full object names")
}

pub fn format_of(id: &Id) -> ObjectFormat {
    if id.is_sha256() { ObjectFormat::Sha256 } else { ObjectFormat::Sha1 }
}

pub fn oid(id: &Id) -> Oid {
    Oid::from_str_ext(id.as_str(), format_of(id)).expect("an Id is a full object name")
}

/// Turns git2's "not found" errors into `None`.
pub fn optional<T>(result: Result<T, git2::Error>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::UnbornBranch) => Ok(None),
        Err(error) => Err(error.into()),
    }
}
