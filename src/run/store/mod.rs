//! Runs and publications in git: their refs, reading a run from its branch, and adding to it.

mod applied;
mod catalogue;
mod evidence;
mod history;
mod lock;
mod message;
mod new_run;
mod refs;
mod removal;
mod run;
mod saving;
mod set;
mod settings;
mod shown_files;
mod source;
mod writer;

pub use applied::{is_applied, note_applied};
pub use catalogue::{
    Publication, divergence, enclosing_run, fetched, find_publication, is_local, run_ids, tip,
};
pub use evidence::{INHERITED_EVIDENCE, evidence_after, same_worker, texts_with_results, verification};
pub use history::Entry;
pub use lock::Lock;
pub use message::{event_name, part_summary, reply_summary, subject, work_summary};
pub use new_run::{Import, NewRun};
pub use refs::{branch, publication_source_ref};
pub use removal::remove_run;
pub use run::{Run, choose};
pub use saving::{save_files, save_tree};
pub use set::Set;
pub use settings::{Settings, WorkerChoice, attempts_file, debug_folder};
pub use shown_files::{VERDICTS_FOLDER, shown_files};
pub use source::{find_source, obtain_source};
pub use writer::{NewEntry, Writer};
