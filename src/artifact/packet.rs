//! A job laid out as text: `prompt.md`, the files of `in/`, and its own fields of `job.json`.

use std::collections::BTreeMap;
use std::fmt::Display;

use crate::util::text::{fenced, shorten};

/// A prompt is sent again with each turn of a conversation, but a file of `in/` only once it is read.
const MAX_PROMPT_BYTES: usize = 24 << 10;
/// How much of a section stays in the prompt when the whole moves to `in/`.
const OPENING_BYTES: usize = 1000;
/// Stands for the path of the source in a prompt that belongs to no run.
pub const EXAMPLE_CHECKOUT: &str = "SOURCE";

#[derive(Default)]
pub struct Packet {
    pub prompt: String,
    /// The length of the prompt's start that is the same for this role's other jobs, which a provider can cache.
    pub stable_bytes: usize,
    /// The files of `in/`, by name.
    pub inputs: BTreeMap<String, String>,
    pub fields: serde_json::Value,
}

/// Joins the sections, moving the largest to `in/` until the rest fit.
pub fn fit<N: Display>(sections: &mut [(N, String)], inputs: &mut BTreeMap<String, String>) -> String {
    let size = |sections: &[(N, String)]| sections.iter().map(|(_, text)| text.len() + 2).sum::<usize>();
    for _ in 0..sections.len() {
        if size(sections) <= MAX_PROMPT_BYTES {
            break;
        }
        let Some((name, text)) = sections.iter_mut().max_by_key(|(_, text)| text.len()) else { break };
        let file = format!("prompt.{name}.md");
        let (title, body) = text.split_once('\n').unwrap_or(("", text));
        let stub = format!(
            "{}\n\nThis section is in `in/{file}` ({} bytes). Read all of it. It begins:\n\n{}",
            shorten(title, 100),
            text.len(),
            fenced(&shorten(body.trim_start(), OPENING_BYTES).replace("```", "")),
        );
        inputs.insert(file, std::mem::replace(text, stub));
    }
    sections.iter().map(|(_, text)| text.trim_end()).collect::<Vec<_>>().join("\n\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_does_not_fit_moves_whole_and_is_named_with_its_size() {
        let mut inputs = BTreeMap::new();
        let long = format!("## Long\n\n{}", "é".repeat(MAX_PROMPT_BYTES));
        let prompt =
            fit(&mut [("short", "## Short\n\nkept".to_owned()), ("long", long.clone())], &mut inputs);
        assert!(prompt.starts_with("## Short\n\nkept\n\n## Long\n") && prompt.len() <= MAX_PROMPT_BYTES);
        assert!(prompt.contains(&format!("`in/prompt.long.md` ({} bytes)", long.len())));
        assert_eq!(inputs, [("prompt.long.md".to_owned(), long)].into());
    }
}
