//! The correction loop: state = fold(events), next = plan(state), and the driver between them.

mod catalogue;
mod crew;
mod decision;
mod driver;
mod event;
mod flight;
mod history;
mod job;
mod leads;
mod lock;
mod message;
mod method;
mod open;
mod outcome;
mod plan;
#[cfg(test)]
mod plan_properties;
mod prompt;
mod recording;
mod refresh;
mod run;
mod selection;
mod settings;
mod state;
mod status;
mod workspace;
mod writer;

pub use catalogue::{choose, enclosing_run, is_local, run_ids};
pub use crew::Crew;
pub use driver::{Driver, Ending, Progress};
pub use event::{Blocker, Event, JobId, Stop};
pub use history::Entry;
pub use job::Job;
pub use method::{FORMAT, Pin, read_stored};
pub use open::{Opening, Request};
pub use recording::recording;
pub use refresh::Predecessor;
pub use run::Run;
pub use settings::Settings;
pub use state::State;
pub use status::{Outcome, Phase, Status};
pub use workspace::{Ticket, Workspace};
pub use writer::Writer;
