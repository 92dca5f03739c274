//! Keeps keys out of what is shown and committed.

use super::credentials::{REDACTED, names_credential, password_in, redact_by_look};

/// Shorter values are not redacted, because they would match ordinary text.
pub const SHORTEST: usize = 8;
/// In a report, only values this long are redacted. Real keys are longer, while a password such as `postgres` may also be
/// a word that a report quotes.
const SHORTEST_IN_REPORTS: usize = 20;

/// Whether a variable is withheld from the code that a model wrote. Other credentials are passed on, since
/// tests may need them, and are redacted from the output.
pub fn is_secret(variable: &str) -> bool {
    ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| variable.to_uppercase().contains(word))
}

/// A line of shell, without the keys that it or the environment holds.
pub fn redact(line: &str) -> String {
    Secrets::of_command(&shlex::split(line).unwrap_or_default()).redact_output(line)
}

pub fn without_keys(text: &str) -> String {
    Secrets::new([], None).redact_report(text)
}

/// Whether `after` holds a key from the environment that `before` did not.
pub fn holds_new_key(before: &str, after: &str) -> bool {
    Secrets::new([], None).redact_new(before, after) != after
}

/// The values to redact, longest first.
pub struct Secrets(Vec<String>);

impl Secrets {
    /// The values of the variables, inherited or `extra`, whose names say that they are secret,
    /// and those that are `known` to be.
    pub fn new(
        extra: impl IntoIterator<Item = (String, String)>,
        known: impl IntoIterator<Item = String>,
    ) -> Self {
        let inherited = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let guessed = inherited.chain(extra).filter_map(|(name, value)| {
            if is_secret(&name) {
                return Some(value.trim().to_owned());
            }
            let is_named = names_credential(&name) && !value.starts_with('/');
            // A password such as `postgres` is also a word, and is redacted only where it is assigned.
            let is_word =
                |value: &&str| value.len() < SHORTEST_IN_REPORTS && value.chars().all(char::is_lowercase);
            let password = if is_named { Some(value.trim()) } else { password_in(&value) };
            password.filter(|password| !is_word(password)).map(str::to_owned)
        });
        let mut values: Vec<_> = guessed.chain(known).filter(|value| value.len() >= SHORTEST).collect();
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self(values)
    }

    /// The environment's secrets, and those in a command's assignments and flags.
    pub fn of_command(words: &[String]) -> Self {
        let assigned = words.iter().filter_map(|word| word.split_once('='));
        let flagged =
            words.windows(2).filter(|pair| pair[0].starts_with('-')).map(|pair| (&*pair[0], &*pair[1]));
        Self::new(assigned.chain(flagged).map(|(name, value)| (name.to_owned(), value.to_owned())), None)
    }

    /// Adds the values of variables that are known to be secret, whatever their names.
    pub fn and_variables(self, names: &[String]) -> Self {
        let values = names.iter().filter_map(|name| Some(std::env::var(name).ok()?.trim().to_owned()));
        Self::new([], self.0.into_iter().chain(values))
    }

    pub fn redact(&self, text: &str) -> String {
        replace(text, self.0.iter())
    }

    /// Redacts what a program printed. A report is not searched by look, since it may quote an example key.
    pub fn redact_output(&self, text: &str) -> String {
        redact_by_look(&self.redact(text))
    }

    pub fn redact_report(&self, text: &str) -> String {
        self.redact_new("", text)
    }

    /// Redacts a file's new text. A value that the file held `before` belongs to the project, and stays.
    pub fn redact_new(&self, before: &str, text: &str) -> String {
        let long = self.0.iter().filter(|value| value.len() >= SHORTEST_IN_REPORTS);
        replace(text, long.filter(|value| !before.contains(*value)))
    }
}

fn replace<'a>(text: &str, secrets: impl Iterator<Item = &'a String>) -> String {
    secrets.fold(text.to_owned(), |text, secret| text.replace(secret, REDACTED))
}
