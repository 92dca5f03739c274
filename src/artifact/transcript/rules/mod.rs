//! The rules for correcting a transcript span by span: what a segment is, which proposals pass,
//! how a rejected one is repaired, and how the rest are applied. None knows git, HTTP or a clock.

pub mod application;
pub mod divided;
mod edit;
pub mod file;
pub mod glossary;
pub mod language;
#[cfg(test)]
mod properties;
pub mod proposal;
pub mod proposer;
mod protection;
pub mod section;
pub mod validation;
