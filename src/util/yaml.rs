//! Reads YAML that someone else wrote.
//!
//! The reader copies what each alias stands for, and slows down with each level of nesting, so a small file
//! could take gigabytes or hours. A streaming parser that copies nothing measures the file first.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use granit_parser::{Event, Parser};
use serde::de::DeserializeOwned;

const MAX_BYTES: usize = 64 << 20;
const MAX_DEPTH: usize = 100;
/// What a value costs beside its text.
const BYTES_PER_VALUE: usize = 64;
/// A file within both of these sizes, and without aliases, is read quickly however it is nested.
const HARMLESS_BYTES: usize = 1 << 18;
const HARMLESS_BRACKETS: usize = 1000;

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    // The two parsers differ on malformed YAML, so the stricter one is asked only where there is a danger.
    let has_aliases = text.contains('&') && text.contains('*');
    if has_aliases || text.len() > HARMLESS_BYTES || text.matches(['[', '{']).count() > HARMLESS_BRACKETS {
        measure(text)?;
    }
    serde_yaml::from_str(text).or_else(|error| {
        // The reader goes on with what came before a mistake of syntax, and then complains of something else.
        serde_yaml::from_str::<serde::de::IgnoredAny>(text).map_err(|syntax| {
            let line = syntax.location().and_then(|at| text.lines().nth(at.line().checked_sub(1)?));
            let has_tab = line.is_some_and(|line| line.trim_start_matches(' ').starts_with('\t'));
            anyhow::anyhow!("{syntax}{}", if has_tab { "; indent with spaces, not with a tab" } else { "" })
        })?;
        Err(error.into())
    })
}

fn measure(text: &str) -> Result<()> {
    let mut size = 0;
    let mut open = Vec::new();
    let mut anchored = HashMap::new();
    for event in Parser::new_from_str(text) {
        match event?.0 {
            Event::Scalar { value, anchor_id, .. } => {
                size += value.len() + BYTES_PER_VALUE;
                anchored.insert(anchor_id, value.len() + BYTES_PER_VALUE);
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push((anchor_id, size));
                size += BYTES_PER_VALUE;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                if let Some((anchor, start)) = open.pop() {
                    anchored.insert(anchor, size - start);
                }
            }
            // An alias inside its own anchor has no size yet, and no end.
            Event::Alias { anchor_id, .. } => size += anchored.get(&anchor_id).unwrap_or(&MAX_BYTES),
            _ => {}
        }
        ensure!(open.len() <= MAX_DEPTH, "it is nested more than {MAX_DEPTH} levels deep");
        let limit = MAX_BYTES >> 20;
        ensure!(size <= MAX_BYTES, "with its aliases written out, it would take more than {limit} MiB");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        parse::<serde_yaml::Value>(text).unwrap_err().to_string()
    }

    #[test]
    fn a_tab_is_named_before_whatever_follows_from_it() {
        let error = parse::<HashMap<String, u8>>("a: x\nb:\n\t- c\n").unwrap_err().to_string();
        assert!(error.contains("line 3") && error.contains("tab"), "{error}");
    }

    #[test]
    fn aliases_work_until_they_would_fill_the_memory() {
        assert_eq!(parse::<Vec<Vec<u8>>>("- &a [1]\n- *a\n").unwrap(), [[1], [1]]);
        let level = |n: usize| format!("- &a{} [{}]\n", n + 1, format!("*a{n},").repeat(9));
        let levels: String = (0..12).map(level).collect();
        assert!(refusal(&format!("- &a0 x\n{levels}")).contains("64 MiB"));
        assert!(refusal(&format!("[&a {}, {}]", "x".repeat(100_000), "*a,".repeat(1000))).contains("64 MiB"));
        assert!(refusal("&a [*a]").contains("64 MiB"));
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert!(refusal(&("[".repeat(100_000) + &"]".repeat(100_000))).contains("limit"));
    }
}
