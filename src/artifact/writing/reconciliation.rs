//! Checks a reconciliation, the text that says how several reports relate. It may state that one record
//! supersedes another, but may not change a record or ask an author for corrections.

use std::sync::LazyLock;

use regex::{Regex, regex};

use crate::format::Supersession;
use crate::page::finding::Finding;
use crate::page::record::{Register, prefix_of};
use crate::page::{Block, Page, labelled, unadorned};
use crate::util::text::pattern;

/// The supersessions that a reconciliation states, and a finding for each thing that it may not do.
pub fn parse(document: &Page<'_>, register: &Register) -> (Vec<Supersession>, Vec<Finding>) {
    let returns = regex!(
        r"^(?:returns?|returned|blockers?|corrections?|findings? returned.*|(?:returns?|returned|returning) (?:findings?|to|for)\b.*|findings? (?:to|for) .*|(?:requested|required) corrections?|correction requests?)$"
    );
    let mut supersessions = Vec::new();
    let mut findings = Vec::new();
    for (index, line) in document.lines.iter().enumerate().filter(|(_, line)| line.block == Block::Prose) {
        if line.heading().is_some_and(|(_, title)| returns.is_match(&unadorned(title))) {
            let message = "a reconciliation does not return findings to authors";
            let help = "describe the disagreement as `Unresolved conflict: …`; the verifier judges it";
            findings.push(Finding::new("returned-findings", message).on(*line).help(help));
        }
        let Some((label, rest)) = labelled(line.content().trim_start_matches(['#', ' '])) else { continue };
        if label != "amendment" || unadorned(rest) == "none" {
            continue;
        }
        // The sentence may be wrapped once.
        let next = document.lines.get(index + 1).map_or("", |next| next.text);
        match supersession(&format!("{rest} {next}"), register) {
            Some(found) => supersessions.push(found),
            None => findings.push(
                Finding::new("value-amendment", "the only amendment allowed is that one record supersedes another")
                    .on(*line)
                    .help("write `Amendment: X is superseded by Y.` with two record IDs, or `Unresolved conflict: …`; only a record's author changes what it says"),
            ),
        }
    }
    (supersessions, findings)
}

fn supersession(sentence: &str, register: &Register) -> Option<Supersession> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        let id = r"[\[*`]*([A-Za-z0-9_-]+)[*`]*(?:\]\([^)]*\))?";
        pattern(&format!(r"^\s*{id}\s+(?i:is\s+superseded\s+by)\s+{id}"))
    });
    let found = FORM.captures(sentence)?;
    let record = &found[1];
    let by = &found[2];
    let is_id = |word: &str| register.has_prefix(word) && prefix_of(word) != word;
    (record != by && is_id(record) && is_id(by))
        .then(|| Supersession { record: record.to_owned(), by: by.to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (Vec<Supersession>, Vec<String>) {
        let (found, findings) = parse(&Page::parse(text), &Register::new(["RT", "MEM"]));
        (found, findings.iter().map(|finding| finding.code.to_string()).collect())
    }

    #[test]
    fn a_supersession_is_read_bare_linked_or_wrapped() {
        for text in [
            "Amendment: MEM-a is superseded by RT-b.",
            "- **Amendment:** [MEM-a](memory.md#mem-a) is superseded by\n  `RT-b`, which says more.",
        ] {
            let expected = Supersession { record: "MEM-a".into(), by: "RT-b".into() };
            assert_eq!(read(text), (vec![expected], vec![]), "{text}");
        }
    }

    #[test]
    fn judging_and_returning_are_refused_but_a_topic_is_not() {
        assert_eq!(read("Amendment: RT-b's status becomes claimed.").1, ["value-amendment"]);
        assert_eq!(read("Amendment: RT-b is superseded by the following value").1, ["value-amendment"]);
        assert_eq!(read("Amendment: RT-b is superseded by RT-b").1, ["value-amendment"]);
        assert_eq!(read("## Returned to the memory analyst").1, ["returned-findings"]);
        assert_eq!(read("## Return values\nUnresolved conflict: RT-b and MEM-a differ."), (vec![], vec![]));
    }
}
