//! Random proposals against random files of each format.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::application::{apply, decide};
use super::file::Transcript;
use super::glossary::Glossary;
use super::validation::Validator;
use crate::format::Proposal;
use crate::run::workflow::Policy;

const WORDS: [&str; 8] = ["um", "cat", "Mira", "Captain Mira", "Zoë", "so,", "12", "東京"];
const REPLACEMENTS: [&str; 14] = [
    "",
    " ",
    "dog",
    "a b",
    "Mira",
    "mira",
    "R&D",
    "<b>",
    "-->",
    "\n\n",
    "\"\\",
    "é😀",
    "7",
    "00:09.000 --> 00:10.000",
];

fn file(format: usize, cues: &[Vec<&str>]) -> (&'static str, String) {
    let each = |cue: &dyn Fn(usize, &[&str]) -> String| {
        Vec::from_iter(cues.iter().enumerate().map(|(n, it)| cue(n, it)))
    };
    match format {
        0 => (
            "a.srt",
            each(&|n, it| format!("{n}\r\n00:00:0{n},000 --> 00:00:09,000\r\n{}\r\n\r\n", it.join("\r\n")))
                .concat(),
        ),
        1 => {
            let cues =
                each(&|n, it| format!("\n00:0{n}.000 --> 00:09.000\n<v A>{}</v>\n", it.join("<i> </i>")));
            ("a.vtt", format!("WEBVTT\n{}", cues.concat()))
        }
        _ => {
            let words = |it: &[&str]| {
                Vec::from_iter(it.iter().map(|word| serde_json::json!({ "word": word, "start": 1 })))
            };
            let segments = each(&|n, it| {
                serde_json::json!({ "start": n, "text": it.join(" "), "words": words(it) }).to_string()
            });
            (
                "a.json",
                format!(r#"{{"text": "{}", "segments": [{}]}}"#, cues.concat().join(" "), segments.join(",")),
            )
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), cases: 400, failure_persistence: None, ..Config::default() })]

    #[test]
    fn times_cues_and_names_outlast_any_proposals(
        format in 0..3usize,
        cues in prop::collection::vec(prop::collection::vec(select(&WORDS[..]), 1..6), 1..5),
        stages in prop::collection::vec(prop::collection::vec((any::<[Index; 3]>(), select(&REPLACEMENTS[..])), 0..12), 1..4),
    ) {
        let ((name, raw), glossary) = (file(format, &cues), Glossary::parse("- {name: Mira, aliases: Captain Mira}").unwrap());
        let original = Transcript::parse(name, raw.as_bytes(), None).unwrap();
        let mut transcript = original.clone();
        for picks in stages {
            let policy = Policy { min_confidence: 0.5, repairs: 0, removes_repetition: false };
            let validator = Validator { transcript: &transcript, glossary: &glossary, policy };
            let check = |([segment, start, length], new): ([Index; 3], &str)| {
                let at = segment.index(transcript.segments.len());
                let chars = Vec::from_iter(transcript.segments[at].text.chars());
                let rest = &chars[start.index(chars.len())..];
                let original_text = rest[..=length.index(rest.len())].iter().collect();
                let proposal = Proposal { segment: at as i64 + 1, original_text, corrected_text: new.into(), confidence: 1.0, occurrence: Some(1), ..Proposal::default() };
                validator.check(&(1..99), proposal)
            };
            let checked = Vec::from_iter(picks.into_iter().map(check).filter(|it| it.faults.is_empty()));
            let skips = decide(&validator, &Vec::from_iter(&checked));
            let decided = Vec::from_iter(checked.iter().zip(skips).filter(|(_, skip)| skip.is_none()).map(|it| it.0));
            prop_assert!(apply(&mut transcript, &decided).is_empty());
        }
        let written = Transcript::parse(name, &transcript.bytes(), None).unwrap();
        let starts = |it: &Transcript| Vec::from_iter(it.segments.iter().map(|segment| segment.start.clone()));
        prop_assert_eq!(starts(&written), starts(&original));
        prop_assert!(written.stale_copies.is_empty());
        let names = |text: &str| glossary.spellings.find(text).iter().filter(|it| it.spelling == "Mira").count();
        for ((before, meant), after) in original.segments.iter().zip(&transcript.segments).zip(&written.segments) {
            prop_assert_eq!(crate::util::text::collapse_whitespace(&after.text), crate::util::text::collapse_whitespace(&meant.text));
            prop_assert!(names(&after.text) >= names(&before.text));
        }
    }
}
