//! Installs the scripts of `hooks/` beside the user's own hooks, and has those call them.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::git::Repo;
use crate::util::error::advise;
use crate::util::files;

const MARK: &str = "# Added by `git correx setup --hooks`.";

/// Each hook, its script, and the lines that call it. `pre-push` gives its input back, because
/// the rest of the hook will want to read it too.
const HOOKS: [(&str, &str, &str); 2] = [
    (
        "pre-commit",
        include_str!("../../hooks/pre-commit"),
        "\"$(dirname \"$0\")/correx-pre-commit\" || exit\n",
    ),
    (
        "pre-push",
        include_str!("../../hooks/pre-push"),
        "correx_refs=$(cat)\n\
         printf '%s\\n' \"$correx_refs\" | \"$(dirname \"$0\")/correx-pre-push\" || exit\n\
         [ -z \"$correx_refs\" ] || exec <<CORREX\n$correx_refs\nCORREX\n",
    ),
];

/// The hook with our call first, where no `exit` or `exec` of its own can skip it.
/// `None` if it is no shell script.
fn with_call(hook: &str, call: &str) -> Option<String> {
    if hook.contains(MARK) {
        return Some(hook.to_owned());
    }
    let (first, rest) = hook.split_once('\n').unwrap_or((hook, ""));
    let is_shell = first.split([' ', '/']).any(|word| ["sh", "bash", "dash", "zsh", "ksh"].contains(&word));
    (first.starts_with("#!") && is_shell).then(|| format!("{first}\n{MARK}\n{call}{rest}"))
}

fn write_executable(path: &Path, text: &str) -> Result<()> {
    files::write(path, text)?;
    Ok(fs::set_permissions(path, fs::Permissions::from_mode(0o755))?)
}

/// Returns the hooks that now run ours. If one cannot be extended, none is touched.
pub fn install(repo: &Repo) -> Result<Vec<PathBuf>> {
    let folder = repo.hooks_dir()?;
    let mut extended = Vec::new();
    for (name, _, call) in HOOKS {
        let path = folder.join(name);
        // A link leads to someone else's file, and a hook that was switched off must stay so.
        let existing = match path.symlink_metadata() {
            Ok(file) if file.is_file() && file.mode() & 0o100 != 0 => fs::read_to_string(&path).ok(),
            Ok(_) => None,
            Err(_) => Some("#!/bin/sh\n".to_owned()),
        };
        let Some(hook) = existing.and_then(|hook| with_call(&hook, call)) else {
            let path = path.display();
            let cause = format!("{path} is not a plain, executable shell script, so no hook is installed");
            let help = "move it away, or have it call `git correx check --staged --since HEAD` itself";
            return Err(advise(cause, help));
        };
        extended.push((path, hook));
    }
    for ((name, script, _), (path, hook)) in HOOKS.iter().zip(&extended) {
        write_executable(&folder.join(format!("correx-{name}")), script)?;
        write_executable(path, hook)?;
    }
    Ok(extended.into_iter().map(|(path, _)| path).collect())
}
