//! Reads workers' replies about a section, and gives the JSON schemas that ask for them.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::format::Proposal;
use crate::worker::parse_reply;

/// No section has room for more real edits, and each may cost a repair.
const MAX_PROPOSALS: usize = 2000;

/// A reply's JSON, which may stand in a fence.
pub fn read<T: DeserializeOwned>(reply: &str) -> Result<T, String> {
    // A value first, or serde would take a list for an object's fields in order.
    let value: Value = parse_reply(reply).map_err(|error| format!("the reply is not JSON: {error}"))?;
    let value = if value.is_array() { json!({ "proposals": value, "verdicts": value }) } else { value };
    serde_json::from_value(value).map_err(|error| format!("the reply does not fit the schema: {error}"))
}

pub fn read_proposals(reply: &str) -> Result<Vec<Proposal>, String> {
    #[derive(Deserialize)]
    struct ProposalsJson {
        proposals: Vec<Proposal>,
    }
    let ProposalsJson { proposals } = read(reply)?;
    if proposals.len() > MAX_PROPOSALS {
        return Err(format!("at most {MAX_PROPOSALS} proposals are taken"));
    }
    Ok(proposals)
}

/// The revision of the proposal `number`, or else the reason for withdrawing it.
pub fn read_repair(reply: &str, number: usize) -> Result<Result<Proposal, String>, String> {
    #[derive(Deserialize)]
    struct RepairJson {
        proposal_ref: usize,
        action: String,
        correction: Option<Proposal>,
        reason: Option<String>,
    }
    let RepairJson { proposal_ref, action, correction, reason } = read(reply)?;
    match (action.to_lowercase().as_str(), correction) {
        _ if proposal_ref != number => Err(format!("`proposal_ref` must be {number}, not {proposal_ref}")),
        ("revise", Some(correction)) => Ok(Ok(correction)),
        ("revise", None) => Err("`revise` needs a `correction`".to_owned()),
        ("withdraw", _) => Ok(Err(reason.unwrap_or_default())),
        _ => Err("`action` must be `revise` or `withdraw`".to_owned()),
    }
}

/// For each of `numbers`, the objection to it, if there is one.
pub fn read_verdicts(reply: &str, numbers: &[usize]) -> Result<Vec<Option<String>>, String> {
    #[derive(Deserialize)]
    struct VerdictJson {
        proposal_ref: usize,
        approve: bool,
        reason: Option<String>,
    }
    #[derive(Deserialize)]
    struct VerdictsJson {
        verdicts: Vec<VerdictJson>,
    }
    let VerdictsJson { mut verdicts } = read(reply)?;
    verdicts.sort_by_key(|verdict| verdict.proposal_ref);
    if !verdicts.iter().map(|verdict| &verdict.proposal_ref).eq(numbers) {
        return Err(format!("give exactly one verdict for each `proposal_ref` of {numbers:?}"));
    }
    let objection = |verdict: VerdictJson| (!verdict.approve).then(|| verdict.reason.unwrap_or_default());
    Ok(verdicts.into_iter().map(objection).collect())
}

/// An object as every provider's strict mode wants it: all properties required, and no others.
fn object(properties: &[(&str, Value)]) -> Value {
    let names: Vec<_> = properties.iter().map(|(name, _)| name).collect();
    let properties: Value = properties.iter().cloned().collect();
    json!({ "type": "object", "properties": properties, "required": names, "additionalProperties": false })
}

fn typed(name: &str) -> Value {
    json!({ "type": name })
}

fn proposal_schema() -> Value {
    let fields = [
        ("id", "integer"),
        ("original_text", "string"),
        ("corrected_text", "string"),
        ("reason", "string"),
        ("confidence", "number"),
    ];
    object(&fields.map(|(name, kind)| (name, typed(kind))))
}

pub fn proposals_schema() -> Value {
    object(&[("proposals", json!({ "type": "array", "items": proposal_schema() }))])
}

pub fn repair_schema() -> Value {
    object(&[
        ("proposal_ref", typed("integer")),
        ("reason", typed("string")),
        ("action", json!({ "type": "string", "enum": ["revise", "withdraw"] })),
        ("correction", json!({ "anyOf": [proposal_schema(), typed("null")] })),
    ])
}

pub fn verdicts_schema() -> Value {
    let fields = [("proposal_ref", "integer"), ("reason", "string"), ("approve", "boolean")];
    let verdict = object(&fields.map(|(name, kind)| (name, typed(kind))));
    object(&[("verdicts", json!({ "type": "array", "items": verdict }))])
}
