//! An accepted set outside its run: building it, tagging it, exporting it, sharing it and proving it.

mod build;
mod commonplace;
mod evidence;
mod export;
mod overview;
mod proof;
mod provenance;
mod publish;
mod sharing;

pub use build::{accepted_set, is_published, objection, set_name};
pub use export::export;
pub use proof::Prover;
pub use publish::publish;
pub use sharing::{Pushed, fetch, outgoing, push};
