//! What a run's history says to a reader: its status, its rounds, each blocker's history, and each text's versions.

mod comparison;
mod conclusions;
mod marked_text;
mod page_data;
mod shown_text;
mod stats;
mod status;
mod subject;
mod timeline;
mod versions;
mod why;
pub mod words;

pub use comparison::{Difference, between_commits, within_run};
pub use conclusions::Conclusions;
pub use marked_text::{MarkedPassage, MarkedText};
pub use page_data::{PageData, WordDiffs};
pub use shown_text::ShownText;
pub use stats::Stats;
pub use status::{Outcome, Phase, Status, outcome};
pub use subject::{refuse_missing_publication, subject};
pub use timeline::{BlockerHistory, Fate, Timeline, TimelineEvent};
pub use why::{Explanation, why};
