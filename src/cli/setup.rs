use std::path::PathBuf;

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use super::Exit;
use crate::error::advise;
use crate::git::Repo;
use crate::text::{commas, count, shell_word};
use crate::{files, hooks, view, workflow};

/// Install git hooks, print a skill for a coding agent, or copy a built-in workflow for editing
#[derive(clap::Args)]
pub struct Args {
    /// Install the pre-commit and pre-push hooks, beside any that you have
    #[arg(long, required_unless_present_any = ["workflow", "agent"], conflicts_with_all = ["workflow", "dir"])]
    hooks: bool,
    /// Print a skill file with which a coding agent drives runs
    #[arg(long, conflicts_with_all = ["hooks", "workflow", "dir"])]
    agent: bool,
    /// The workflow to copy
    #[arg(long, value_name = "NAME", requires = "dir", value_parser = PossibleValuesParser::new(workflow::built_in()))]
    workflow: Option<String>,
    /// Where to put it. No file is overwritten
    dir: Option<PathBuf>,
}

impl Args {
    pub fn run(self, json: bool) -> Result<Exit> {
        if self.agent {
            return print_skill(json);
        }
        let Some((name, dir)) = self.workflow.zip(self.dir) else { return install_hooks(json) };
        let (folder, (_, workflow)) = (files::expand_home(dir), workflow::find(&name)?);
        let dir = folder.to_string_lossy();
        let in_the_way =
            commas(workflow.files.keys().filter(|name| folder.join(name).symlink_metadata().is_ok()));
        if !in_the_way.is_empty() {
            return Err(advise(format!("{dir} already holds {in_the_way}"), "name another folder"));
        }
        workflow.files.iter().try_for_each(|(name, text)| files::write(&folder.join(name), text))?;
        if json {
            view::json(&serde_json::json!({ "dir": dir, "files": Vec::from_iter(workflow.files.keys()) }))?;
        } else {
            view::say(view::printable(format_args!(
                "wrote {} to {dir}",
                count(workflow.files.len(), "file")
            )));
            // A bare name would mean the built-in workflow, if there is one of that name.
            let path = if dir.contains('/') { dir.into_owned() } else { format!("./{dir}") };
            view::hint(format_args!("edit them, then `git correx run {}`", shell_word(&path)));
        }
        Ok(Exit::Done)
    }
}

fn print_skill(json: bool) -> Result<Exit> {
    let skill = workflow::common("skill");
    if json {
        view::json(&serde_json::json!({ "skill": skill }))?
    } else {
        view::say(skill.trim_end())
    }
    view::hint("save it where your agent looks for skills, such as .claude/skills/git-correx/SKILL.md");
    Ok(Exit::Done)
}

fn install_hooks(json: bool) -> Result<Exit> {
    let installed = hooks::install(&Repo::discover()?)?;
    let installed: Vec<_> = installed.iter().map(|path| path.to_string_lossy()).collect();
    if json {
        view::json(&serde_json::json!({ "hooks": installed }))?;
    } else {
        installed.iter().for_each(|path| view::say(view::printable(format_args!("installed {path}"))));
    }
    Ok(Exit::Done)
}
