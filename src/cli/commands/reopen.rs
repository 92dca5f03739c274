use std::path::PathBuf;

use anyhow::Result;

use super::driving::Driver;
use super::driving_args::DrivingArgs;
use super::request::read_text;
use super::{Exit, repository};
use crate::cli::output::{self, Output};
use crate::driver::publication::is_published;
use crate::driver::{parse_objections, reopen};
use crate::git::Repo;
use crate::page::{Page, entries};
use crate::run::store::{Publication, Run, Settings, Writer, choose, find_publication};
use crate::util::error::advise;
use crate::util::text::clean;

/// Send an accepted or published set round again, with a finding of your own
#[derive(clap::Args)]
pub struct Args {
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

impl Args {
    pub fn run(self, output: Output) -> Result<Exit> {
        let (repo, texts) = (repository()?, self.texts()?);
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
            match listed.iter().all(|entry| entry.is_item) {
                true => texts.extend(listed.into_iter().map(|entry| entry.text)),
                false => texts.push(text.clone()),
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
