//! Keeps keys out of what is shown and committed.

/// Shorter values would match ordinary text.
const SHORTEST: usize = 8;

pub struct Secrets(Vec<String>);

impl Secrets {
    /// The values of the variables, inherited or `extra`, whose names say that they are secret.
    pub fn new(extra: impl IntoIterator<Item = (String, String)>) -> Self {
        let inherited = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let is_secret = |name: &str| {
            ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.to_uppercase().contains(word))
        };
        let secret =
            inherited.chain(extra).filter(|(name, value)| is_secret(name) && value.len() >= SHORTEST);
        let mut values: Vec<_> = secret.map(|(_, value)| value).collect();
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self(values)
    }

    pub fn redact(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[redacted]"))
    }
}
