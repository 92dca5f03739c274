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
const REPLACEMENTS: [&str; 14] =
    ["", " ", "dog", "a b", "Mira", "mira", "R&D", "<b>", "-->", "\n\n", "\"\\", "é😀", "7", TIMES];
const TIMES: &str = "00:09.000 --> 00:10.000";

fn file(format: usize, cues: &[Vec<&str>]) -> (&'static str, String) {
    let each = |cue: &dyn Fn(usize, &[&str]) -> String| -> Vec<String> {
        cues.iter().enumerate().map(|(n, words)| cue(n, words)).collect()
    };
    let srt =
        each(&|n, words| format!("{n}\r\n00:00:0{n},000 --> 00:00:09,000\r\n{}\r\n\r\n", words.join("\r\n")));
    let vtt = each(&|n, words| format!("\n00:0{n}.000 --> 00:09.000\n<v A>{}</v>\n", words.join("<i> </i>")));
    let segments = each(&|n, words| {
        let timed: Vec<_> =
            words.iter().map(|word| serde_json::json!({ "word": word, "start": 1 })).collect();
        serde_json::json!({ "start": n, "text": words.join(" "), "words": timed }).to_string()
    });
    let text = cues.concat().join(" ");
    match format {
        0 => ("a.srt", srt.concat()),
        1 => ("a.vtt", format!("WEBVTT\n{}", vtt.concat())),
        _ => ("a.json", format!(r#"{{"text": "{text}", "segments": [{}]}}"#, segments.join(","))),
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
        let (name, raw) = file(format, &cues);
        let glossary = Glossary::parse("- {name: Mira, aliases: Captain Mira}").unwrap();
        let original = Transcript::parse(name, raw.as_bytes(), None).unwrap();
        let mut transcript = original.clone();
        for picks in stages {
            let policy = Policy { min_confidence: 0.5, repairs: 0, removes_repetition: false };
            let validator = Validator { transcript: &transcript, glossary: &glossary, policy };
            let check = |([segment, start, length], new): ([Index; 3], &str)| {
                let at = segment.index(transcript.segments.len());
                let chars: Vec<_> = transcript.segments[at].text.chars().collect();
                let rest = &chars[start.index(chars.len())..];
                let original_text = rest[..=length.index(rest.len())].iter().collect();
                let proposal = Proposal { segment: at as i64 + 1, original_text, corrected_text: new.into(), confidence: 1.0, occurrence: Some(1), ..Proposal::default() };
                validator.check(&(1..99), proposal)
            };
            let checked: Vec<_> = picks.into_iter().map(check).filter(|edit| edit.faults.is_empty()).collect();
            let skips = decide(&validator, &checked.iter().collect::<Vec<_>>());
            let decided: Vec<_> = checked.iter().zip(skips).filter(|(_, skip)| skip.is_none()).map(|(edit, _)| edit).collect();
            prop_assert!(apply(&mut transcript, &decided).is_empty());
        }
        let written = Transcript::parse(name, &transcript.bytes(), None).unwrap();
        let starts = |transcript: &Transcript| transcript.segments.iter().map(|segment| segment.start.clone()).collect::<Vec<_>>();
        prop_assert_eq!(starts(&written), starts(&original));
        prop_assert!(written.stale_copies.is_empty());
        let names = |text: &str| glossary.spellings.find(text).iter().filter(|mention| mention.spelling == "Mira").count();
        for ((before, meant), after) in original.segments.iter().zip(&transcript.segments).zip(&written.segments) {
            prop_assert_eq!(crate::util::text::collapse_whitespace(&after.text), crate::util::text::collapse_whitespace(&meant.text));
            prop_assert!(names(&after.text) >= names(&before.text));
        }
    }
}
