//! The user's test command, which code runs on each version of the change.

use anyhow::{Context, Result};

use super::failure::excerpt;
use crate::artifact::interface::GateContext;
use crate::artifact::verifier::number_blockers;
use crate::format::{Event, Objection, TestResult};
use crate::git::Checkout;
use crate::run::engine::Raiser;
use crate::run::store::{NewEntry, Run};
use crate::util::error::advise;
use crate::util::id::Id;
use crate::util::text::fenced;

/// It runs in a checkout of its own, so it sees just what was committed, and leaves nothing in the change.
pub async fn test(GateContext { run, settings, announce_test, .. }: GateContext<'_>) -> Result<NewEntry> {
    if let Some(TestResult::Failed { how, output }) = &run.state.steps[run.state.current].test {
        return send_back(run, how, output);
    }
    let again = format!("`git correx resume {} --test CMD` gives one", run.id);
    let Some(line) = &settings.test.command else {
        return match run.spec.requires_test || run.events().any(|event| *event == Event::TestCommandReplaced)
        {
            true => Err(advise("this run is tested, and this clone has no test command", again)),
            false => Ok(Event::Tested { result: TestResult::NotRun }.into()),
        };
    };
    announce_test();
    let (source, checkout) =
        (&run.spec.source.commit, Checkout::new(run.repo, run.cache_folder().join("test"))?);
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
    let text = format!(
        "Code ran the test command on this version, and it {how}:\n\n{}",
        fenced(&excerpt(&run.repo.text(output)?))
    );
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
        && program.is_some_and(|it| output.contains(&format!(" {it}: ")))
}
