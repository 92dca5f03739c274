//! A run or a publication as one HTML page.

mod blockers;
mod coverage;
mod document;
mod edits;
mod excerpt;
mod layout;
mod mark;
mod note;
mod picture;
mod prose;

pub use layout::render;
