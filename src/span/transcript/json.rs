//! The JSON of Whisper, faster-whisper, whisperX and whisper.cpp.

use std::ops::Range;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::builder::Builder;

#[derive(Default, Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    text: Option<&'a RawValue>,
    #[serde(alias = "transcription")]
    segments: Option<Vec<Speech<'a>>>,
    word_segments: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Speech<'a> {
    #[serde(borrow)]
    text: &'a RawValue,
    words: Option<&'a RawValue>,
    tokens: Option<&'a RawValue>,
    start: Option<&'a RawValue>,
    #[serde(default)]
    timestamps: Value,
    #[serde(default)]
    speaker: Value,
}

#[derive(Deserialize)]
struct Word<'a> {
    #[serde(borrow, alias = "text")]
    word: &'a RawValue,
}

pub fn read(builder: &mut Builder<'_>) -> Result<()> {
    let json = builder.raw.trim_start_matches('\u{feff}');
    let document = match json.trim_start().starts_with('[') {
        true => serde_json::from_str(json).map(|segments| Document { segments, ..Document::default() }),
        false => serde_json::from_str(json),
    };
    let Document { text, segments, word_segments } =
        document.map_err(|error| anyhow!("line {}: {error}", error.line()))?;
    let segments = segments.context("line 1: this JSON has neither `segments` nor `transcription`")?;
    for speech in segments {
        let place = inside(builder, speech.text).with_context(|| {
            let line = builder.raw[..builder.range_of(speech.text.get()).start].matches('\n').count() + 1;
            format!("line {line}: a segment's `text` is not a string")
        })?;
        let start = speech.start.map(RawValue::get).or(speech.timestamps["from"].as_str());
        let added = builder.add(&[place], speech.speaker.as_str(), start);
        copy(builder, "words", words(builder, speech.words), added.clone());
        copy(builder, "tokens", words(builder, speech.tokens), added);
    }
    let all = 0..builder.segments.len();
    copy(builder, "text", Vec::from_iter(text.and_then(|text| inside(builder, text))), all.clone());
    copy(builder, "word_segments", words(builder, word_segments), all);
    Ok(())
}

/// What is between a string's quotes.
fn inside(builder: &Builder<'_>, value: &RawValue) -> Option<Range<usize>> {
    Some(builder.range_of(value.get().strip_prefix('"')?.strip_suffix('"')?))
}

/// A list of anything but words, such as Whisper's token numbers, holds no text.
fn words(builder: &Builder<'_>, list: Option<&RawValue>) -> Vec<Range<usize>> {
    let words: Vec<Word<'_>> =
        list.and_then(|list| serde_json::from_str(list.get()).ok()).unwrap_or_default();
    // whisper.cpp lists its marks, such as `[_BEG_]`, among the tokens.
    let spoken = words.iter().filter(|it| !it.word.get().starts_with("\"[_"));
    spoken.filter_map(|it| inside(builder, it.word)).collect()
}

fn copy(builder: &mut Builder<'_>, field: &'static str, place: Vec<Range<usize>>, of: Range<usize>) {
    if !place.is_empty() && !builder.copy(&place, of) && !builder.stale_copies.contains(&field) {
        builder.stale_copies.push(field);
    }
}
