//! `waive` and `reopen`: the user overrules a verifier.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::driving::Driver;
use super::driving_args::DrivingArgs;
use super::request::read_text;
use super::{Exit, repository};
use crate::cli::output::{self, Output};
use crate::driver::publication::is_published;
use crate::driver::{import_edits, parse_objections, reopen, waive};
use crate::format::BlockerId;
use crate::git::Repo;
use crate::page::{Page, entries};
use crate::run::store::{Publication, Run, Settings, Writer, choose, find_publication};
use crate::util::error::advise;
use crate::util::text::clean;

/// Turn open blockers into limits, which are published with the set, and go on with the run
#[derive(clap::Args)]
#[command(override_usage = "git correx waive [RUN] BLOCKER... --reason TEXT")]
pub struct WaiveArgs {
    /// Blockers such as B3, after their run if several could be meant
    #[arg(value_name = "[RUN] BLOCKER", required = true)]
    names: Vec<String>,
    /// Why the set is usable all the same. Its readers will see this
    #[arg(long, short = 'm', value_name = "TEXT")]
    reason: String,
}

impl WaiveArgs {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let reason = clean(self.reason.trim());
        anyhow::ensure!(!reason.is_empty(), "a waiver needs a reason");
        let is_blocker = |name: &str| crate::page::is_number(&name.to_uppercase(), 'B');
        let (named, blockers) = self.names.split_at(usize::from(!is_blocker(&self.names[0])));
        anyhow::ensure!(!blockers.is_empty(), "name the blocker to waive, such as B3");
        let has_blockers = |run: &Run<'_>| run.state.open_blockers().next().is_some();
        let mut writer = Writer::open(choose(&repo, named.first().map(String::as_str), has_blockers)?)?;
        import_edits(&mut writer)?;
        let blockers: Vec<_> = blockers.iter().map(|name| BlockerId::new(name.to_uppercase())).collect();
        for (blocker, limit) in waive(&mut writer, &blockers, &reason)? {
            output::note(format!("{blocker} is now the limit {limit}"));
        }
        let settings = Settings::load(&repo, &writer.id)?;
        let driver =
            Driver::new(&writer, settings).context("the waiver is recorded, but the run cannot go on")?;
        // The exit code is about the waiver, even if other blockers are left or a job waits.
        Ok(match driver.drive(&mut writer)?.conclude(output)? {
            Exit::Refused | Exit::Waiting => Exit::Done,
            other => other,
        })
    }
}

/// Send an accepted or published set round again, with a finding of your own
#[derive(clap::Args)]
pub struct ReopenArgs {
    /// A run, or a publication such as correx/NAME/v1, which stays as it is
    #[arg(value_name = "RUN|TAG")]
    set: String,
    /// What is wrong, after the role that must answer: "runtime: RT-OBJ-store drops a condition"
    #[arg(value_name = "FINDING")]
    findings: Vec<String>,
    /// The same as a FINDING
    #[arg(short, long, value_name = "FINDING", allow_hyphen_values = true)]
    message: Vec<String>,
    /// Read a finding, or a Markdown list of them, from a file, or with - from standard input
    #[arg(short = 'F', long, value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    flags: DrivingArgs,
}

impl ReopenArgs {
    pub fn run(self, output: Output) -> Result<Exit> {
        let repo = repository()?;
        let texts = self.texts()?;
        let (run, revived) = match find_publication(&repo, &self.set) {
            Some(publication) => run_of(&repo, publication)?,
            None => (choose(&repo, Some(&self.set), |_| true)?, None),
        };
        let findings = parse_objections(&run, &texts)?;
        self.flags.admit(&run.workflow)?;
        let remembered = Settings::load(&repo, &run.id)?;
        let driver = Driver::new(&run, self.flags.settle(remembered.clone(), repo.config()?)?)?;
        let mut writer = match revived {
            Some(Publication { tag, commit }) => {
                output::warn(format!(
                    "no run stands at {tag}, so one starts from it, without anything that was done since"
                ));
                Writer::revive(run, &tag, &commit)?
            }
            None => Writer::open(run)?,
        };
        reopen(&mut writer, findings)?;
        driver.save_settings(&mut writer, &remembered)?;
        output::note(format!("reopened the run {}", writer.id));
        driver.drive(&mut writer)?.conclude(output)
    }

    fn texts(&self) -> Result<Vec<String>> {
        let mut texts: Vec<_> = self.findings.iter().chain(&self.message).map(|text| clean(text)).collect();
        if let Some(text) = self.file.as_deref().map(read_text).transpose()? {
            let listed = entries(&Page::parse(&text).lines);
            if listed.iter().all(|entry| entry.is_item) {
                texts.extend(listed.into_iter().map(|entry| entry.text));
            } else {
                texts.push(text.clone());
            }
        }
        if texts.is_empty() {
            let help = "give one, as in `-m \"ROLE: what is wrong\"`";
            return Err(advise("a set is reopened with a finding", help));
        }
        Ok(texts)
    }
}

/// The run that made a publication, if it has not gone on since. Otherwise the run as the publication's
/// history has it, together with the publication from which it must be revived.
fn run_of(repo: &Repo, publication: Publication) -> Result<(Run<'_>, Option<Publication>)> {
    let Publication { tag, commit } = &publication;
    let is_at_it = |run: &Run<'_>| run.state.published.as_ref() == Some(tag) && is_published(run);
    if let Some(run) = choose(repo, None, is_at_it).ok().filter(is_at_it) {
        return Ok((run, None));
    }
    let run = Run::behind(repo, commit)?.ok_or_else(|| {
        let help = format!(
            "start from its reports with `git correx run WORKFLOW --from {tag}`, and reopen that run"
        );
        advise(format!("{tag} was published without its history, and no run here stands at it"), help)
    })?;
    Ok((run, Some(publication)))
}
