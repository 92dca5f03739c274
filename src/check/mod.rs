//! References from ordinary Markdown into the source, and their relocation.
//!
//! A reference is judged by what it meant when it was written. `scan` finds references,
//! `dating` finds that moment, `moves` follows its file from then to now and `content` its lines,
//! and `checker` turns the result into findings. They see history as a [`History`], which
//! `repository` reads from git.

mod basis;
mod boilerplate;
mod checker;
mod content;
mod dating;
mod entry_points;
mod escapes;
mod exempt;
mod formats;
mod history;
mod html;
mod lines;
mod links;
mod moves;
mod names;
mod new_text;
mod regions;
mod repository;
mod rst;
mod safety;
mod scan;
mod spelling;
mod translations;
mod tree_entry;
mod trees;
mod usage;
pub mod watch;
mod weight;

pub use formats::{is_checked_path, is_document_path};
pub use history::History;
pub use new_text::UNKNOWN_PATH;
pub use repository::{Checked, SHALLOW_CLONE, Selection, SkipReason, Skipped, Snapshot, Survey, in_folder};
#[cfg(feature = "fuzz")]
#[allow(unused_imports, reason = "only the fuzzer takes it from here")]
pub use scan::{Forge, references};
