//! The rules for correcting a transcript span by span: what a segment is, which proposals pass,
//! how a rejected one is repaired, and how the rest are applied. None knows git, HTTP or a clock.

pub mod application;
mod capital;
mod edit;
pub mod file;
pub mod glossary;
pub mod language;
#[cfg(test)]
mod properties;
pub mod proposal;
pub mod proposer;
mod protection;
pub mod validation;

/// How much of a model's or a service's text a message quotes, so that the message stays readable.
const QUOTED_BYTES: usize = 200;
