//! Sets published by Commonplace (github.com/zby/commonplace), in both of its dialects.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use regex::regex;
use serde::Deserialize;

use super::proof::{pin_fault, unlisted};
use crate::artifact::{ParsedTexts, Proof, check_quotations, check_records, parse_all};
use crate::format::{COMMONPLACE_MANIFEST as ARTIFACT, Pin};
use crate::git::Source;
use crate::page::finding::Finding;
use crate::page::record::Register;
use crate::run::store::Set;
use crate::util::home::sha256;
use crate::util::id::Id;
use crate::util::text::clean;

/// The prefixes of record IDs: those of its three analysts, and of the rows of its source register.
const PREFIXES: [&str; 4] = ["RT", "MEM", "EPI", "SRC"];

#[derive(Deserialize)]
struct CommonplaceManifest {
    members: BTreeMap<String, Member>,
}

#[derive(Deserialize)]
struct Member {
    sha256: String,
}

/// Returns the file that names the source, and that source.
pub fn prove(
    set: &Set,
    find_source: impl Fn(&Pin) -> Option<Source>,
    proof: &mut Proof,
) -> Result<(String, Pin)> {
    let yaml = clean(&set.text(ARTIFACT).unwrap_or_default());
    let CommonplaceManifest { members } =
        crate::util::yaml::parse(&yaml).with_context(|| format!("cannot read {ARTIFACT}"))?;
    for (file, member) in &members {
        let matches = |bytes: &[u8]| sha256(bytes).eq_ignore_ascii_case(&member.sha256);
        proof.findings.extend(pin_fault(set, ARTIFACT, file, matches, None));
    }
    proof.findings.extend(unlisted(set, ARTIFACT, |file| members.contains_key(file)));

    let texts: Vec<_> = members.keys().filter_map(|file| Some((file.as_str(), set.text(file)?))).collect();
    let documents = parse_all(&texts);
    proof.reports = documents.len();
    let mut register = source_register(&documents);
    check_records(&documents, &mut register, proof);
    proof.findings.extend(broken_links(&documents, &register));

    let (file, commit) =
        source_commit(&documents).context("no member's front matter has a `reviewed-boundary` commit")?;
    let pin = Pin { commit, repository: None, base: None };
    let source = find_source(&pin);
    check_quotations(&documents, None, source.as_ref().map(|source| source as _).as_slice(), proof);
    Ok((file.to_owned(), pin))
}

fn source_register(documents: &ParsedTexts<'_>) -> Register {
    let source_row = regex!(r"^\|\s*`?(SRC-[0-9]+)`?\s*\|");
    let mut register = Register::new(PREFIXES);
    for (file, document) in documents {
        for row in document.prose().filter_map(|line| source_row.captures(line.text)) {
            register.insert(&row[1], file);
        }
    }
    register
}

/// The commit that most members name, so that one altered member cannot switch the check off.
fn source_commit<'a>(documents: &ParsedTexts<'a>) -> Option<(&'a str, Id)> {
    let mut named: BTreeMap<Id, Vec<&str>> = BTreeMap::new();
    for (file, document) in documents {
        let value = document.lines.iter().find_map(|line| line.text.strip_prefix("reviewed-boundary:"));
        let value = value.map(|value| value.trim().trim_matches(['"', '\'']).to_owned());
        if let Some(Ok(commit)) = value.map(Id::try_from) {
            named.entry(commit).or_default().push(file);
        }
    }
    named.into_iter().max_by_key(|(_, files)| files.len()).map(|(commit, files)| (files[0], commit))
}

/// The later dialect also cites a record as `member.md#its-id`, in links and in front matter.
fn broken_links(documents: &ParsedTexts<'_>, register: &Register) -> Vec<Finding> {
    let links = regex!(r"([a-z-]+\.md)?#((?:rt|mem|epi)-[a-z]{3}(?:-[A-Za-z0-9]+)+)");
    let owners: HashMap<_, _> = register.ids().map(|id| (id.to_lowercase(), register.owner(id))).collect();
    let mut findings = Vec::new();
    for (file, document) in documents {
        for line in document.prose() {
            for link in links.captures_iter(line.text) {
                let target = link.get(1).map_or(*file, |name| name.as_str());
                if owners.get(&link[2]) != Some(&Some(target)) {
                    let message = format!("{target} declares no record `{}`", &link[2]);
                    let finding = Finding::new("unknown-record", message);
                    findings.push(finding.at(line, link.get_match().range()).in_file(file));
                }
            }
        }
    }
    findings
}
