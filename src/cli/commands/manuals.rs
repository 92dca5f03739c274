//! Man pages and shell completions, made from the definition of the command line.

use std::path::PathBuf;

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;

use crate::run::workflow;
use crate::util::home;

/// Each file with its path. Without a prefix, the man pages go into the `share` beside the program's `bin`
/// if that is writable, because `man` looks beside each `bin` on the `PATH`.
pub fn files(definition: Command, prefix: Option<PathBuf>) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let mut command = definition.clone().disable_help_subcommand(true);
    command.build();
    let beside_program = std::env::current_exe()?
        .parent()
        .filter(|it| it.ends_with("bin"))
        .map(|it| it.with_file_name("share"));
    let given = prefix.map(|prefix| prefix.join("share"));
    let share = given.clone().unwrap_or_else(home::data_home);
    let manuals = given
        .or(beside_program.filter(|it| it.parent().is_some_and(is_writable)))
        .unwrap_or(share.clone())
        .join("man/man1");
    let mut files = Vec::new();
    for page in [&command].into_iter().chain(command.get_subcommands()) {
        let (manual, mut text) = (clap_mangen::Man::new(page.clone()), Vec::new());
        manual.render(&mut text)?;
        files.push((manuals.join(manual.get_filename()), text));
    }
    files.push((share.join("bash-completion/completions/git-correx"), bash(&command).into_bytes()));
    for (shell, path) in [
        (Shell::Zsh, "zsh/site-functions/_git-correx"),
        (Shell::Fish, "fish/vendor_completions.d/git-correx.fish"),
    ] {
        let mut text = Vec::new();
        clap_complete::generate(shell, &mut definition.clone(), "git-correx", &mut text);
        files.push((share.join(path), text));
    }
    Ok(files)
}

fn is_writable(folder: &std::path::Path) -> bool {
    tempfile::tempfile_in(folder).is_ok()
}

/// Git's completion calls `_git_correx`, which a generated script for `git-correx` would not define.
fn bash(command: &Command) -> String {
    let flags = |it: &Command| {
        Vec::from_iter(it.get_arguments().filter_map(|flag| Some(format!("--{}", flag.get_long()?))))
            .join(" ")
    };
    let cases =
        command.get_subcommands().map(|it| format!("  {},-*) __gitcomp '{}' ;;\n", it.get_name(), flags(it)));
    include_str!("completion.bash")
        .replace("@COMMANDS@", &Vec::from_iter(command.get_subcommands().map(Command::get_name)).join(" "))
        .replace("@WORKFLOWS@", &Vec::from_iter(workflow::built_in()).join(" "))
        .replace("  # @FLAGS@\n", &cases.collect::<String>())
}
