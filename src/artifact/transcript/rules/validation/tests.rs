//! The validators, the branches of repair, and application, on the smallest examples.

use super::*;
use crate::artifact::transcript::rules::application::{apply, decide};
use crate::format::{Reply, Task};
use crate::run::engine::{ProposalStatus, SectionState};
use crate::util::id::Id;

const MIRA: &str = "terms:\n- {name: Mira, aliases: [Captain Mira]}\n- Zed\n- Abe\n";
const POLICY: Policy = Policy { min_confidence: 0.7, repairs: 1, removes_repetition: false };

fn proposal(id: i64, old: &str, new: &str, confidence: f64) -> Proposal {
    let original_text = old.into();
    Proposal { segment: id, original_text, corrected_text: new.into(), confidence, ..Proposal::default() }
}

fn with<T>(text: &str, policy: Policy, look: impl FnOnce(&Validator<'_>) -> T) -> T {
    let transcript = Transcript::parse("a.txt", text.as_bytes(), None).unwrap();
    look(&Validator { transcript: &transcript, glossary: &Glossary::parse(MIRA).unwrap(), policy })
}

fn faults(text: &str, policy: Policy, proposal: Proposal) -> Vec<Fault> {
    with(text, policy, |validator| validator.check(&(1..2), proposal).faults)
}

fn codes(text: &str, policy: Policy, proposal: Proposal) -> Vec<FaultCode> {
    faults(text, policy, proposal).into_iter().map(|finding| finding.code).collect()
}

#[test]
fn each_validator_has_its_finding() {
    for (text, proposal, expected) in [
        ("cat\ncat", proposal(2, "cat", "Cat", 1.0), Some(FaultCode::InvalidTargetSegmentId)),
        ("dog\ncat", proposal(1, "cat", "Cat", 1.0), Some(FaultCode::SpanNotFound)),
        ("cat", proposal(1, "", "a ", 1.0), Some(FaultCode::SpanNotFound)),
        ("cat cat", proposal(1, "cat", "Cat", 1.0), Some(FaultCode::AmbiguousSpan)),
        ("cat", proposal(1, "cat", "cat", 1.0), Some(FaultCode::NoEffect)),
        ("cat", proposal(1, "cat", "Cat", 1.5), Some(FaultCode::InvalidConfidence)),
        ("cat", proposal(1, "cat", "Cat", 0.2), Some(FaultCode::LowConfidence)),
        ("cat", proposal(1, "cat", " ", 1.0), Some(FaultCode::BlankResult)),
        ("cat", proposal(1, "cat", "a\nb", 1.0), Some(FaultCode::UnfitText)),
        ("Mira ran", proposal(1, "Mira", "mira", 1.0), Some(FaultCode::ProtectedCapitalisation)),
        ("Mira ran", proposal(1, " ran", "nda", 1.0), Some(FaultCode::ProtectedIdentity)),
        ("cat scatters", proposal(1, "cat", "Cat", 1.0), None),
        ("um yes", proposal(1, "um ", "", 1.0), None),
        ("a  b", proposal(1, "  ", " ", 1.0), None),
        ("Captain Mira ran", proposal(1, "Captain Mira", "Mira", 1.0), None),
    ] {
        assert_eq!(codes(text, POLICY, proposal.clone()), expected.as_slice(), "{proposal:?}");
    }
}

#[test]
fn feedback_has_every_independent_finding_and_a_budget_of_zero_only_the_first() {
    let doubly_wrong = || proposal(1, "Mira", "", 0.1);
    let found = codes("Mira", POLICY, doubly_wrong());
    assert_eq!(found, [FaultCode::LowConfidence, FaultCode::BlankResult, FaultCode::ProtectedIdentity]);
    assert_eq!(codes("Mira", Policy { repairs: 0, ..POLICY }, doubly_wrong()), [FaultCode::LowConfidence]);
    let found = codes("a a", POLICY, proposal(1, "a", "b", 7.0));
    assert_eq!(found, [FaultCode::AmbiguousSpan, FaultCode::InvalidConfidence]);
}

#[test]
fn branches_go_in_order_and_no_effect_or_an_outage_starts_none() {
    let reply = Id::try_from("0".repeat(40)).unwrap();
    let proposals = [("a", "A", 0.1), ("b", "b", 1.0), ("c", "C", 1.0), ("x", "X", 1.0)];
    let proposals = with("a b c", POLICY, |validator| {
        proposals.map(|(old, new, sure)| validator.check(&(1..2), proposal(1, old, new, sure)))
    });
    let mut section = SectionState::default();
    let mut take = |task, said| {
        section.take(task, &reply, &said, 1).unwrap();
        section.tasks().collect::<Vec<_>>()
    };
    let repair = |proposal| Task::Repair { proposal, attempt: 1 };
    let reply = Reply::Proposed { proposals: proposals.into(), skips_meaning_check: false };
    assert_eq!(take(Task::Proposals, reply), [repair(1), repair(4)]);
    assert_eq!(take(repair(4), Reply::Withdrawn { reason: String::new() }), [repair(1)]);
    assert_eq!(take(repair(1), Reply::Withdrawn { reason: String::new() }), [Task::Meaning { batch: 1 }]);
    assert_eq!(take(Task::Meaning { batch: 1 }, Reply::Nothing { cause: "down".into() }), []);
    assert_eq!(section.proposals[2].status, ProposalStatus::Rejected);
    let code = section.proposals[3].defects[0].1.code;
    assert_eq!(code, FaultCode::SpanNotFound, "an excluded proposal keeps its evidence");
}

#[test]
fn one_spelling_is_named_and_a_lost_identity_comes_first() {
    let message =
        |old, new| faults("Zed met Mira and Abe", POLICY, proposal(1, old, new, 1.0)).remove(0).message;
    assert_eq!(message("Zed met Mira and Abe", "they met"), "it removes a mention of `Abe`");
    assert_eq!(message("Zed met Mira and Abe", "he met Mira and abe"), "it removes a mention of `Zed`");
}

#[test]
fn the_finding_names_the_alias_that_went() {
    let found = faults("Mira spoke to Captain Mira", POLICY, proposal(1, "Captain Mira", "the captain", 1.0));
    assert_eq!(found, [Fault::new(FaultCode::ProtectedIdentity, "it removes a mention of `Captain Mira`")]);
}

#[test]
fn a_name_said_twice_may_be_said_once_only_where_the_stage_allows_it() {
    let spoken = Policy { removes_repetition: true, ..POLICY };
    assert_eq!(codes("Mira, Mira ran", spoken, proposal(1, "Mira, Mira", "Mira", 1.0)), []);
    let drops_repetition = proposal(1, "Mira, Mira", "Mira", 1.0);
    assert_eq!(codes("Mira, Mira ran", POLICY, drops_repetition), [FaultCode::ProtectedIdentity]);
    let drops_name = proposal(1, "saw Mira", "saw", 1.0);
    assert_eq!(codes("Mira saw Mira", spoken, drops_name), [FaultCode::ProtectedIdentity]);
}

#[test]
fn application_holds_each_edit_to_the_text_as_it_has_become() {
    let applied = |text: &str, edits: &[(&str, &str)]| {
        with(text, POLICY, |validator| {
            let check = |&(old, new): &(&str, &str)| validator.check(&(1..2), proposal(1, old, new, 1.0));
            let checked: Vec<_> = edits.iter().map(check).collect();
            assert!(checked.iter().all(|edit| edit.faults.is_empty()));
            let skips = decide(validator, &checked.iter().collect::<Vec<_>>());
            let decided = checked.iter().zip(&skips).filter(|(_, skip)| skip.is_none());
            let mut transcript = validator.transcript.clone();
            apply(&mut transcript, &decided.map(|(edit, _)| edit).collect::<Vec<_>>());
            (transcript.segments[0].text.clone(), skips[1].as_ref().map(|skip| skip.code))
        })
    };
    let overlapping = [("their going", "they're going"), ("going too", "going to")];
    assert_eq!(applied("their going too", &overlapping), ("they're going to".into(), None));
    let repeated = [("go", "go on"), ("go", "go on")];
    assert_eq!(applied("go home", &repeated), ("go on home".into(), Some(FaultCode::Conflict)));
    assert_eq!(applied("um uh", &[("um ", ""), ("uh", "")]), ("uh".into(), Some(FaultCode::BlankResult)));
    let adjacent = [("mirror", "Mira"), (" ran", "ge")];
    assert_eq!(applied("mirror ran", &adjacent), ("Mira ran".into(), Some(FaultCode::ProtectedIdentity)));
}
