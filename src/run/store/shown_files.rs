//! The files in which a run's branch shows verdicts and test output to a reader of `git log -p`.

use crate::format::{Event, HandedEvidence, Part, TestResult};
use crate::git::TreeEdit;
use crate::run::workflow::Workflow;
use crate::util::id::Id;

pub const VERDICTS_FOLDER: &str = ".correx/verdicts/";

/// Those that an event's commit writes or removes.
pub fn shown_files(event: &Event, workflow: &Workflow) -> Vec<TreeEdit> {
    if let Some((launch, work)) = event.accepted().filter(|(launch, _)| workflow.is_verification(&launch.job))
    {
        of_verdict(launch.job.role.as_str(), &work.wrote, &work.evidence)
    } else if let Event::PartAccepted { launch, verdict } = event
        && let Part::Number(number) = launch.job.part
    {
        of_verdict(&format!("{}.{number}", launch.job.role), &verdict.wrote, &verdict.evidence)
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
    let HandedEvidence { written, results, .. } = evidence.clone();
    let files = [("md", Some(verdict.clone())), ("evidence.md", written), ("jsonl", results)];
    files.map(|(extension, blob)| (format!("{VERDICTS_FOLDER}{name}.{extension}"), blob)).into()
}
