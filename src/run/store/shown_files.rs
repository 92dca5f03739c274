//! The files in which a run's branch shows verdicts and test output to a reader of `git log -p`.

use crate::format::{Event, HandedEvidence, Part, TestResult};
use crate::git::TreeEdit;
use crate::run::workflow::Workflow;
use crate::util::id::Id;

pub const VERDICTS_FOLDER: &str = ".correx/verdicts/";

/// Those that an event's commit writes or removes.
pub fn shown_files(event: &Event, workflow: &Workflow) -> Vec<TreeEdit> {
    if let Some((turn, work)) = event.accepted().filter(|(turn, _)| workflow.is_verification(&turn.job)) {
        of_verdict(turn.job.role.as_str(), &work.wrote, &work.evidence)
    } else if let Event::PartAccepted { turn, verdict } = event
        && let Part::Number(number) = turn.job.part
    {
        of_verdict(&format!("{}.{number}", turn.job.role), &verdict.wrote, &verdict.evidence)
    } else if let Event::Tested {
        result: TestResult::Passed { output } | TestResult::Failed { output, .. },
    } = event
    {
        vec![(".correx/test.txt".to_owned(), Some(output.clone()))]
    } else {
        Vec::new()
    }
}

fn of_verdict(name: &str, verdict: &Id, evidence: &HandedEvidence) -> Vec<TreeEdit> {
    let HandedEvidence { written, accounts, .. } = evidence.clone();
    let files = [("md", Some(verdict.clone())), ("evidence.md", written), ("jsonl", accounts)];
    files.map(|(extension, blob)| (format!("{VERDICTS_FOLDER}{name}.{extension}"), blob)).into()
}
