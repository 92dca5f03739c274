//! Findings as SARIF 2.1.0, which code scanning services and editors read.

use std::collections::{BTreeSet, HashMap};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::check::rules::Rule;
use crate::page::finding::Finding;
use crate::util::home::sha256;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn sarif(findings: &[Finding]) -> Value {
    let codes: BTreeSet<_> = findings.iter().map(|finding| &*finding.code).collect();
    let mut copies = HashMap::new();
    let results = findings.iter().map(|finding @ Finding { file, code, text, .. }| {
        // No line number goes in, so that an edit above a finding does not make it a new one.
        let hash = sha256(format!("{file}\0{code}\0{text}").as_bytes())[..32].to_owned();
        let copy = copies.entry(hash.clone()).and_modify(|copies| *copies += 1).or_insert(1);
        result(finding, &format!("{hash}:{copy}"))
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "git correx",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": codes.into_iter().map(rule).collect::<Value>(),
            } },
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    })
}

/// A finding about a publication has a code that is no rule's, and no documentation.
fn rule(code: &str) -> Value {
    let Ok(rule) = Rule::named(code) else { return json!({ "id": code }) };
    json!({
        "id": code,
        "shortDescription": { "text": rule.summary },
        "fullDescription": { "text": rule.explanation },
        "help": { "text": rule.explanation },
    })
}

fn result(finding: &Finding, fingerprint: &str) -> Value {
    let Finding { file, line, column, text, code, message, help, fix, .. } = finding;
    let location = json!({ "uri": utf8_percent_encode(file, ESCAPED_IN_PATHS).to_string() });
    let region = match text.chars().count() {
        0 => json!({ "startLine": line }),
        length => {
            json!({ "startLine": line, "startColumn": column, "endLine": line, "endColumn": column + length })
        }
    };
    let message = help.as_ref().map_or(message.clone(), |help| format!("{message}\n{help}"));
    let mut result = json!({
        "ruleId": code,
        "level": if finding.blocks() { "error" } else { "note" },
        "message": plain(&message),
        "locations": [{ "physicalLocation": { "artifactLocation": location, "region": region } }],
        "partialFingerprints": { "reference/v1": fingerprint },
    });
    if let Some(fix) = fix {
        let replacement = json!({ "deletedRegion": region, "insertedContent": { "text": fix.text } });
        result["fixes"] = json!([{
            "description": plain(if fix.safe { "Safe fix" } else { "Suggestion: read the sentence before you take it" }),
            "artifactChanges": [{ "artifactLocation": location, "replacements": [replacement] }],
            "properties": { "safe": fix.safe },
        }]);
    }
    result
}

/// In a message's text, square brackets make a link and braces a placeholder, unless they are escaped.
fn plain(text: &str) -> Value {
    json!({ "text": text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}") })
}
