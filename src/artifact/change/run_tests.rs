//! The user's test command, which code runs on each version of the change.

use anyhow::{Context, Result};
use regex::regex;

use crate::artifact::interface::GateContext;
use crate::artifact::verifier::number_blockers;
use crate::format::{Event, Objection, TestResult};
use crate::git::Checkout;
use crate::run::engine::Raiser;
use crate::run::store::{NewEntry, Run};
use crate::util::error::advise;
use crate::util::id::Id;
use crate::util::text::{ends, fenced};

/// It runs in a checkout of its own, so it sees just what was committed, and leaves nothing in the change.
pub async fn test(GateContext { run, settings, announce_test, .. }: GateContext<'_>) -> Result<NewEntry> {
    if let Some(TestResult::Failed { how, output }) = &run.state.steps[run.state.current].test {
        return send_back(run, how, output);
    }
    let again = format!("`git correx resume {} --test CMD` gives one", run.id);
    let Some(line) = &settings.test.command else {
        if run.spec.requires_test || run.events().any(|event| *event == Event::TestCommandReplaced) {
            return Err(advise("this run is tested, and this clone has no test command", again));
        }
        return Ok(Event::Tested { result: TestResult::NotRun }.into());
    };
    announce_test();
    let source = &run.spec.source.commit;
    let checkout = Checkout::new(run.repo, run.cache_folder().join("test"))?;
    checkout.fill(source, &run.repo.tree_with(source, run.state.change())?)?;
    let shell = settings.test.shell(run.repo)?;
    let ended = shell.run(line, &checkout.path).await.context("the test command cannot be started")?;
    checkout.remove()?;
    // No implementer can mend a program that is not installed, so that is the user's error and no blocker.
    if ended.code() == Some(127) && says_not_found(line, &ended.stdout) {
        return Err(advise(format!("the test command was not found{}", ended.last_lines()), again));
    }
    let output = run.repo.store(ended.stdout.replace(&format!("{}/", checkout.path.display()), ""))?;
    let result = match ended.failure() {
        Some(how) => TestResult::Failed { how, output },
        None => TestResult::Passed { output },
    };
    Ok(Event::Tested { result }.into())
}

/// No reviewer is paid to read a change that must be changed anyway.
fn send_back(run: &Run<'_>, how: &str, output: &Id) -> Result<NewEntry> {
    let implementer =
        run.workflow.roles().find(|role| role.changes_source()).context("it has no implementer")?;
    let shown = fenced(&excerpt(&run.repo.text(output)?));
    let text = format!("Code ran the test command on this version, and it {how}:\n\n{shown}");
    let earlier = run.state.open_blockers().filter(|open| open.raiser == Raiser::FailedTest).last();
    let objection = Objection {
        repeats: earlier.map(|open| open.blocker.id.clone()),
        ..Objection::new(implementer.name.as_str(), &text)
    };
    Ok(Event::SentBack { blocker: number_blockers(&run.state, [objection]).remove(0) }.into())
}

/// Whether all the output is the shell's complaint about the command's first word. A program with a
/// slash in its name is one that the change may have to provide.
fn says_not_found(command: &str, output: &str) -> bool {
    let program = command.split_whitespace().next().filter(|program| !program.contains('/'));
    output.starts_with("/bin/sh")
        && output.lines().count() == 1
        && program.is_some_and(|program| output.contains(&format!(" {program}: ")))
}

/// The excerpt is a blocker's text, so it must leave room in the implementer's prompt.
const EXCERPT_BYTES: usize = 4000;

/// The part of a failed test's output that says what failed.
fn excerpt(output: &str) -> String {
    if output.len() <= EXCERPT_BYTES {
        return output.to_owned();
    }
    let progress = regex!(
        r"^(?:\S+ )?[.sxXFE]{4,} *(?:\[ *[0-9]+%\])?$|\.\.\. ok$|\bPASSED\b|^\s*(?:ok |✓|--- PASS|=== RUN)"
    );
    let failure =
        regex!(r"\b(?:FAIL(?:ED|URES?)?|ERRORS?|Traceback|panicked|not ok|\w+Error)\b|(?:^|: )error\b|✗|✕");
    let lines: Vec<_> = output.lines().filter(|line| !progress.is_match(line)).collect();
    let first = lines.iter().position(|line| failure.is_match(line)).unwrap_or(0);
    // If little follows it, that line is a summary, and the cause stands above.
    let first = if lines[first..].concat().len() < EXCERPT_BYTES / 8 { 0 } else { first };
    let left_out = output.lines().count() - (lines.len() - first);
    let shown = ends(&lines[first..].join("\n"), EXCERPT_BYTES).into_owned();
    if left_out == 0 { shown } else { format!("[{left_out} lines left out]\n{shown}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_failure_is_shown_between_progress_and_warnings() {
        let progress = "a.py ........ [ 9%]\n".repeat(500);
        let warnings = "a warning\n".repeat(900);
        let output = format!("{progress}= FAILURES =\nE assert 1 == 2\n{warnings}1 failed\n");
        let shown = excerpt(&output);
        assert!(shown.starts_with("[500 lines left out]\n= FAILURES =\nE assert 1 == 2"), "{shown}");
        assert!(shown.contains("bytes left out]") && shown.ends_with("1 failed") && shown.len() < 4200);
    }
}
