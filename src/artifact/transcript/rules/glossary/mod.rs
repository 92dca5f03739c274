//! The names that a transcript should spell in one way.

mod finder;
mod table;
mod term;

use anyhow::{Result, bail, ensure};

use crate::util::text::{clean, collapse_whitespace};
pub use finder::{Finder, is_unspaced, is_whole, is_wordlike, lowercased};
pub use term::Term;
use term::{GlossaryFile, Listed};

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
        let unfenced = text.split_inclusive('\n').map(|it| if it.starts_with("```") { "\n" } else { it });
        let text = String::from_iter(unfenced);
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
                let is_name = spelling.len() <= 200 && !spelling.contains(char::is_control);
                ensure!(is_name, "term {number} is longer than 200 bytes, or has a control character");
            }
        }
        let mut meant = std::collections::HashMap::new();
        for (heard, name) in
            terms.iter().flat_map(|term| term.misheard.iter().map(|heard| (heard, &term.name)))
        {
            if let Some(other) = meant.insert(lowercased(heard), name).filter(|other| *other != name) {
                bail!("`{heard}` is listed as misheard for both `{other}` and `{name}`");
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
        let triples: std::collections::HashSet<_> = text.as_bytes().windows(3).collect();
        let missing = |spelling: &String| {
            let spelling = lowercased(spelling);
            100 * spelling.as_bytes().windows(3).filter(|it| !triples.contains(it)).count() / spelling.len()
        };
        let mut terms = Vec::from_iter(&self.terms);
        terms.sort_by_cached_key(|term| term.spellings().chain(&term.misheard).map(missing).min());
        let mut used = 0;
        let fits = |term: &&Term| {
            used += term.spellings().chain(&term.misheard).map(|it| it.len() + 14).sum::<usize>();
            used <= bytes
        };
        terms.into_iter().take_while(fits).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
            let names =
                Vec::from_iter(Glossary::parse(text).unwrap().terms.into_iter().map(|term| term.name));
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
