//! The names that a transcript should spell in one way.

mod finder;
mod table;

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_yaml::Value;

use crate::util::text::{clean, collapse_whitespace};
pub use finder::{
    APOSTROPHES, Finder, divided_mishearings, folded, is_unspaced, is_whole, is_wordlike, lowercased,
};

/// Anything longer is a pasted sentence, and no name.
const MAX_NAME_BYTES: usize = 200;
/// About what the JSON around one spelling takes in a prompt.
const JSON_BYTES_PER_SPELLING: usize = 14;

/// One person or thing. Its name and its aliases are all correct spellings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Term {
    pub name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "one_or_many")]
    pub aliases: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "one_or_many")]
    pub misheard: Vec<String>,
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let listed = match Value::deserialize(deserializer)? {
        Value::Null => Vec::new(),
        Value::Sequence(many) => many,
        one => vec![one],
    };
    let spelling = |value: Value| {
        scalar(&value).ok_or_else(|| D::Error::custom("a spelling must be text; put it in quotes"))
    };
    listed.into_iter().map(spelling).collect()
}

fn scalar(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_u64().map(|number| number.to_string()))
}

fn term_or_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Term, D::Error> {
    let value = Value::deserialize(deserializer)?;
    if let Some(name) = scalar(&value) {
        return Ok(Term { name, ..Term::default() });
    }
    let name = scalar(&value["name"]).unwrap_or_default();
    serde_yaml::from_value(value)
        .map_err(|error| D::Error::custom(format!("the term `{name}` has {error}, in the list")))
}

#[derive(Deserialize)]
struct Listed(#[serde(deserialize_with = "term_or_name")] Term);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "struct File")]
struct GlossaryFile {
    #[serde(alias = "Terms", alias = "TERMS")]
    terms: Option<Vec<Listed>>,
}

impl Term {
    pub fn spellings(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.name).chain(&self.aliases)
    }
}

pub struct Glossary {
    pub terms: Vec<Term>,
    pub spellings: Finder,
    /// Whether it is a table whose columns were taken for names and mishearings, with no header to say so.
    pub lacks_header: bool,
}

impl Glossary {
    pub fn new(terms: Vec<Term>) -> Result<Self> {
        Ok(Self { spellings: Finder::new(&terms, Term::spellings)?, terms, lacks_header: false })
    }

    pub fn mishearings(&self) -> Result<Finder> {
        Finder::new(&self.terms, |term| term.misheard.iter())
    }

    /// Reads a spreadsheet's CSV or TSV.
    pub fn parse_table(text: &str) -> Result<Self> {
        let (terms, has_header) = table::rows(&clean(text))?;
        Ok(Self { lacks_header: !has_header, ..Self::checked(terms)? })
    }

    /// Reads YAML with `terms:`, one name a line, or rows that were pasted from a spreadsheet.
    pub fn parse(text: &str) -> Result<Self> {
        // YAML does not take a pasted no-break space for a space, and would read `name: A` as one string.
        let text = clean(text).replace('\u{a0}', " ");
        let unfence = |line| if str::starts_with(line, "```") { "\n" } else { line };
        let text: String = text.split_inclusive('\n').map(unfence).collect();
        let is_content = |line: &&str| !line.is_empty() && !line.starts_with('#') && *line != "---";
        let lines = text.lines().map(str::trim).filter(is_content);
        let has_keys = lines.clone().any(|line| line.to_lowercase().starts_with("terms:"));
        let listed: Vec<Listed> = match lines.clone().next().unwrap_or_default() {
            first if first.starts_with("- ") || first.starts_with('[') => crate::util::yaml::parse(&text)?,
            first if has_keys || first.ends_with(':') || first.starts_with('{') => {
                crate::util::yaml::parse::<GlossaryFile>(&text)?.terms.unwrap_or_default()
            }
            _ if lines.clone().any(|line| line.contains('\t')) => return Self::parse_table(&text),
            first if first.matches([',', ';']).count() > 1 => {
                bail!("`{first}` looks like several names; give one a line, or save a table as .csv")
            }
            _ => return Self::checked(lines.map(table::listed_name).collect::<Result<_>>()?),
        };
        Self::checked(listed.into_iter().map(|Listed(term)| term).collect())
    }

    fn checked(mut terms: Vec<Term>) -> Result<Self> {
        for (term, number) in terms.iter_mut().zip(1..) {
            for spelling in std::iter::once(&mut term.name).chain(&mut term.aliases).chain(&mut term.misheard)
            {
                *spelling = collapse_whitespace(spelling);
                ensure!(!spelling.is_empty(), "term {number} has an empty name or spelling");
                let is_name = spelling.len() <= MAX_NAME_BYTES && !spelling.contains(char::is_control);
                ensure!(
                    is_name,
                    "term {number} is longer than {MAX_NAME_BYTES} bytes, or has a control character"
                );
            }
        }
        let mut meant = HashMap::new();
        for Term { name, misheard, .. } in &terms {
            for heard in misheard {
                if let Some(other) = meant.insert(lowercased(heard), name).filter(|other| *other != name) {
                    bail!("`{heard}` is listed as misheard for both `{other}` and `{name}`");
                }
            }
        }
        Self::new(terms)
    }

    /// The form in which a run keeps it.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!({ "terms": self.terms }))
    }

    /// The terms that share most letters with a text, as many as fit into some bytes.
    pub fn nearest(&self, text: &str, bytes: usize) -> Vec<&Term> {
        let text = lowercased(text);
        let triples: HashSet<_> = text.as_bytes().windows(3).collect();
        let percent_missing = |spelling: &String| {
            let spelling = lowercased(spelling);
            let missing = spelling.as_bytes().windows(3).filter(|triple| !triples.contains(triple));
            100 * missing.count() / spelling.len()
        };
        let mut terms: Vec<_> = self.terms.iter().collect();
        terms.sort_by_cached_key(|term| term.spellings().chain(&term.misheard).map(percent_missing).min());
        let mut used = 0;
        let fits = |term: &&Term| {
            let spellings = term.spellings().chain(&term.misheard);
            used += spellings.map(|spelling| spelling.len() + JSON_BYTES_PER_SPELLING).sum::<usize>();
            used <= bytes
        };
        terms.into_iter().take_while(fits).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::artifact::transcript::rules::file::Transcript;

    #[test]
    fn every_way_to_list_names_gives_the_same_terms() {
        for text in [
            "\u{feff}Monro\r\n\r\n# people\r\n  Mira   Vale \r\n",
            "terms:\n- name: Monro\n  aliases:\n- Mira Vale\n",
            "```\n* Monro  # a firm\n2. Mira Vale\n```\n",
            "terms:\n- name:\u{a0}Monro\n-\u{a0}Mira Vale\n",
            "# names\n- Monro\n- {name: Mira Vale}\n",
            r#"{"terms": [{"name": "Monro"}, "Mira Vale"]}"#,
        ] {
            let names: Vec<_> =
                Glossary::parse(text).unwrap().terms.into_iter().map(|term| term.name).collect();
            assert_eq!(names, ["Monro", "Mira Vale"], "{text}");
        }
    }

    #[test]
    fn a_script_without_spaces_has_words_too() {
        let glossary = Glossary::parse("サト\n京\n민수").unwrap();
        let mentions = ["サトが来た", "サトイモ", "東京都", "민수가", "국민수"]
            .map(|text| glossary.spellings.find(text).len());
        assert_eq!(mentions, [1, 0, 0, 1, 0]);
    }

    #[test]
    fn only_a_mishearing_that_crosses_a_break_is_found() {
        let glossary = Glossary::parse("terms: [{name: A, misheard: [post grass, 人天堂]}]").unwrap();
        let text = "post grass is post\ngrass\n昨日は人天 堂に\n人天堂";
        let transcript = Transcript::parse("a.txt", text.as_bytes(), None).unwrap();
        let finder = glossary.mishearings().unwrap();
        assert_eq!(divided_mishearings(&transcript.segments, &finder), [(1, "post grass"), (3, "人天堂")]);
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, cause) in [
            ("terms:\n- name: A\n  alias: B\n", "unknown field `alias`"),
            ("A, B, C", "one a line"),
            ("names:\n- A\n", "expected one of `"),
            ("terms:\n- name: ''\n", "term 1 has an empty name"),
            ("terms:\n- {name: A, misheard: x}\n- {name: B, misheard: [X]}\n", "both `A` and `B`"),
        ] {
            let error = Glossary::parse(text).err().unwrap().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
