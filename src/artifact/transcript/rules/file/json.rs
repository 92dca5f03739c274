//! The JSON of Whisper, faster-whisper, whisperX and whisper.cpp.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::builder::Builder;
use super::services;
use crate::artifact::transcript::rules::QUOTED_BYTES;
use crate::format::Reading;
use crate::util::text::shorten;

#[derive(Default, Deserialize)]
#[serde(expecting = "struct Document")]
struct JsonTranscript<'a> {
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
struct JsonWord<'a> {
    #[serde(borrow)]
    word: Option<&'a RawValue>,
    text: Option<&'a RawValue>,
}

/// Python writes `NaN` and `Infinity`, which are no JSON. Numbers of the same length keep every offset true.
pub fn without_nan(raw: &str) -> Cow<'_, str> {
    let number = |found: &regex::Captures<'_>| match &found[0] {
        word @ ("NaN" | "Infinity") => "1".repeat(word.len()),
        string => string.to_owned(),
    };
    regex::regex!(r#""(?:[^"\\]|\\.)*"|NaN|Infinity"#).replace_all(raw, number)
}

pub fn read(builder: &mut Builder<'_>) -> Result<()> {
    let json = builder.raw.trim_start_matches('\u{feff}');
    let has_speech = read_whisper(builder, json)?;
    let root: &RawValue = serde_json::from_str(json)?;
    if !has_speech && !services::read_speech(builder, root) {
        match services::failure(root) {
            Some(error) => bail!("it holds no transcript, but the error `{}`", shorten(error, QUOTED_BYTES)),
            None => bail!(
                "line 1: this JSON has no `segments`, `transcription` or `text`, and no `results` of Deepgram or AWS"
            ),
        }
    }
    if builder.reading >= Reading::Second {
        services::read_copies(builder, root);
    }
    Ok(())
}

/// Returns whether the document has speech where Whisper puts it.
fn read_whisper(builder: &mut Builder<'_>, json: &str) -> Result<bool> {
    let document = if json.trim_start().starts_with('[') {
        serde_json::from_str(json).map(|segments| JsonTranscript { segments, ..JsonTranscript::default() })
    } else {
        serde_json::from_str(json)
    };
    let JsonTranscript { text, segments, word_segments } =
        document.map_err(|error| anyhow!("line {}: {error}", error.line()))?;
    let lacks_segments = segments.as_ref().is_none_or(|list| list.is_empty() && text.is_some());
    if builder.reading >= Reading::Second && lacks_segments {
        return Ok(false);
    }
    let whole = text.and_then(|text| builder.inside_quotes(text.get()));
    let Some(segments) = segments else {
        let Some(whole) = whole else { return Ok(false) };
        builder.add(&[whole], None, None);
        return Ok(true);
    };
    for speech in segments {
        let place = builder.inside_quotes(speech.text.get()).with_context(|| {
            let line = builder.raw[..builder.range_of(speech.text.get()).start].matches('\n').count() + 1;
            format!("line {line}: a segment's `text` is not a string")
        })?;
        let start = speech.start.map(RawValue::get).or(speech.timestamps["from"].as_str());
        let added = builder.add(&[place], speech.speaker.as_str(), start);
        copy_words(builder, "words", speech.words, &added);
        copy_words(builder, "tokens", speech.tokens, &added);
    }
    let all = 0..builder.segments.len();
    builder.copy_field("text", whole.as_slice(), all.clone());
    copy_words(builder, "word_segments", word_segments, &all);
    Ok(true)
}

/// A list of anything but words, such as Whisper's token numbers, holds no text.
fn copy_words(builder: &mut Builder<'_>, field: &'static str, list: Option<&RawValue>, of: &Range<usize>) {
    let words: Vec<JsonWord<'_>> =
        list.and_then(|list| serde_json::from_str(list.get()).ok()).unwrap_or_default();
    let under_word: Vec<_> = words.iter().filter_map(|entry| entry.word).collect();
    let under_text: Vec<_> = words.iter().filter_map(|entry| entry.text).collect();
    for texts in [under_word, under_text] {
        // whisper.cpp lists its marks, such as `[_BEG_]`, among the tokens.
        let spoken = texts.into_iter().filter(|text| !text.get().starts_with("\"[_"));
        let place: Vec<_> = spoken.filter_map(|text| builder.inside_quotes(text.get())).collect();
        builder.copy_field(field, &place, of.clone());
    }
}
