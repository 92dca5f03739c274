//! Where hosted recognisers keep the speech in their JSON, and its copies. `fields` explains the paths.

use std::ops::Range;

use regex::regex;
use serde_json::value::RawValue;

use super::builder::Builder;
use super::fields::{fields, select};

/// A shape of JSON that has no `segments`.
struct JsonShape {
    /// The parts that each have speech of their own, such as the channels of a recording.
    parts: &'static str,
    /// From a part: its speech, and the copies of that.
    speech: &'static str,
    copies: &'static [&'static str],
    /// From the root: the same speech as the turns of its speakers.
    turns: Option<Turns>,
}

struct Turns {
    list: &'static str,
    /// From a turn.
    speech: &'static str,
    copies: &'static [&'static str],
}

const ELEVENLABS_WORDS: &[&str] = &["words.*.text", "words.*.characters.*.text"];

/// A document is read by the first of these that finds speech in it.
const SHAPES: [JsonShape; 8] = [
    // AssemblyAI, ElevenLabs, OpenAI and Hugging Face. Their other copies are among `COPIES`.
    JsonShape {
        parts: "",
        speech: "text",
        copies: &[],
        turns: Some(Turns { list: "utterances.*", speech: "text", copies: &["words.*.text"] }),
    },
    // Deepgram.
    JsonShape {
        parts: "results.channels.*.alternatives.0",
        speech: "transcript",
        copies: &[
            "words.*.word",
            "words.*.punctuated_word",
            "paragraphs.transcript",
            "paragraphs.paragraphs.*.sentences.*.text",
        ],
        turns: Some(Turns {
            list: "results.utterances.*",
            speech: "transcript",
            copies: &["words.*.word", "words.*.punctuated_word"],
        }),
    },
    // AWS Transcribe, and its Call Analytics.
    JsonShape {
        parts: "results.transcripts.*",
        speech: "transcript",
        copies: &[],
        turns: Some(Turns { list: "results.audio_segments.*", speech: "transcript", copies: &[] }),
    },
    JsonShape { parts: "Transcript.*", speech: "Content", copies: &["Items.*.Content"], turns: None },
    // ElevenLabs, with several channels and in a webhook.
    JsonShape { parts: "transcripts.*", speech: "text", copies: ELEVENLABS_WORDS, turns: None },
    JsonShape { parts: "data.transcription", speech: "text", copies: ELEVENLABS_WORDS, turns: None },
    // AssemblyAI's other views of a transcript.
    JsonShape { parts: "sentences.*", speech: "text", copies: &["words.*.text"], turns: None },
    JsonShape { parts: "paragraphs.*", speech: "text", copies: &["words.*.text"], turns: None },
];

/// The fields, from the root, that repeat the whole speech.
const COPIES: &[&str] = &[
    // OpenAI's verbose form, and Hugging Face.
    "words.*.word",
    "chunks.*.text",
    "speakers.*.text",
    // AssemblyAI and ElevenLabs.
    "words.*.text",
    "words.*.characters.*.text",
    "sentiment_analysis_results.*.text",
    // Deepgram.
    "results.paragraphs.transcript",
    // AWS Transcribe.
    "results.items.*.alternatives.0.content",
    "results.channel_labels.channels.*.items.*.alternatives.0.content",
    "results.segments.*.alternatives.0.transcript",
    "results.segments.*.alternatives.0.items.*.content",
];

const LANGUAGES: [&str; 6] = [
    "language",
    "language_code",
    "LanguageCode",
    "result.language",
    "results.language_code",
    "results.channels.0.detected_language",
];

/// Where the strings at a path lie, without the labels that Deepgram puts before each paragraph.
fn strings(builder: &Builder<'_>, root: &RawValue, path: &str) -> Vec<Range<usize>> {
    let places = select(root, path).into_iter().filter_map(|value| builder.inside_quotes(value.get()));
    if !path.ends_with("paragraphs.transcript") {
        return places.collect();
    }
    let label = regex!(r"(?:^|\\n)(?:Speaker|Channel) [0-9]+:");
    places.flat_map(|place| label.split(&builder.raw[place]).map(|piece| builder.range_of(piece))).collect()
}

/// A string or a number of an object, as the file spells it.
fn scalar<'a>(object: &'a RawValue, keys: &[&str]) -> Option<&'a str> {
    let fields = fields(object);
    let value = keys.iter().find_map(|key| fields.get(*key))?.get();
    let unquoted = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    (value != "null").then_some(unquoted.unwrap_or(value))
}

impl Turns {
    /// Adds speech as these turns, so that no edit joins the words of two speakers. `None`, with nothing added,
    /// unless they have the same words as its `whole` text.
    fn add(
        &self,
        builder: &mut Builder<'_>,
        turns: &[&RawValue],
        whole: &[Range<usize>],
    ) -> Option<Range<usize>> {
        let first = builder.segments.len();
        let add = |turn: &&RawValue| {
            let speaker = scalar(turn, &["speaker", "speaker_label"]);
            let start = scalar(turn, &["start", "start_time"]);
            builder.add(&strings(builder, turn, self.speech), speaker, start)
        };
        let added: Vec<_> = turns.iter().map(add).collect();
        let all = first..builder.segments.len();
        if !builder.copy_in_any_form(whole, all.clone()) {
            builder.segments.truncate(first);
            return None;
        }
        for (turn, segments) in turns.iter().zip(added) {
            for path in self.copies {
                builder.copy_in_any_form(&strings(builder, turn, path), segments.clone());
            }
        }
        Some(all)
    }
}

/// Adds a part's `whole` text, cut wherever its list of words names another speaker.
fn add_by_speaker(builder: &mut Builder<'_>, part: &RawValue, whole: &[Range<usize>]) -> Range<usize> {
    let first = builder.segments.len();
    let [whole] = whole else { return builder.add(whole, None, None) };
    let letters = |place: Range<usize>| {
        let glyphs = builder.escape.glyphs(builder.raw, std::slice::from_ref(&place));
        glyphs.filter(|(c, _)| c.is_alphanumeric()).map(|(_, bytes)| bytes).collect::<Vec<_>>()
    };
    let word = |word| {
        let length = letters(builder.range_of(scalar(word, &["text", "word"])?)).len();
        (length > 0).then_some((scalar(word, &["speaker_id", "speaker"])?, length))
    };
    let words: Vec<_> = select(part, "words.*").into_iter().filter_map(word).collect();
    let all = letters(whole.clone());
    if words.is_empty() || words.iter().map(|(_, length)| length).sum::<usize>() != all.len() {
        return builder.add(std::slice::from_ref(whole), None, None);
    }
    let mut start = whole.start;
    let mut count = 0;
    for turn in words.chunk_by(|a, b| a.0 == b.0) {
        count += turn.iter().map(|(_, length)| length).sum::<usize>();
        // Punctuation before the last space closes this turn, and any after it opens the next.
        let end = all.get(count).map_or(whole.end, |next| {
            let gap = all[count - 1].end..next.start;
            builder.raw[gap.clone()].rfind(' ').map_or(gap.end, |space| gap.start + space)
        });
        builder.add(std::slice::from_ref(&(start..end)), Some(turn[0].0), None);
        start = end;
    }
    first..builder.segments.len()
}

impl JsonShape {
    /// Returns whether the document has this shape.
    fn read(&self, builder: &mut Builder<'_>, root: &RawValue) -> bool {
        let parts = select(root, self.parts);
        let mut is_found = false;
        let mut by_channel = vec![Vec::new(); parts.len()];
        for turn in self.turns.iter().flat_map(|turns| select(root, turns.list)) {
            let channel = scalar(turn, &["channel"]).filter(|_| parts.len() > 1);
            let channel = channel.and_then(|number| number.parse().ok()).unwrap_or(0);
            if let Some(turns) = by_channel.get_mut(channel) {
                turns.push(turn);
            }
        }
        for (part, turns) in parts.into_iter().zip(by_channel) {
            let whole = strings(builder, part, self.speech);
            if whole.is_empty() {
                continue;
            }
            let added = self.turns.as_ref().and_then(|layout| layout.add(builder, &turns, &whole));
            let added = added.unwrap_or_else(|| add_by_speaker(builder, part, &whole));
            for path in self.copies {
                builder.copy_field(path, &strings(builder, part, path), added.clone());
            }
            is_found = true;
        }
        is_found
    }
}

/// Adds the speech of a document that has no `segments`. Returns whether it has any.
pub fn read_speech(builder: &mut Builder<'_>, root: &RawValue) -> bool {
    SHAPES.iter().any(|shape| shape.read(builder, root))
}

pub fn read_copies(builder: &mut Builder<'_>, root: &RawValue) {
    // Each path reads the document again, so those that cannot be there are passed over.
    let keys = fields(root);
    let may_exist = |path: &&&str| path.split('.').next().is_some_and(|key| keys.contains_key(key));
    let all = 0..builder.segments.len();
    for path in COPIES.iter().filter(may_exist) {
        builder.copy_field(path, &strings(builder, root, path), all.clone());
    }
    // Hugging Face gives a list of results for a batch of recordings.
    builder.copy_field("chunks.*.text", &strings(builder, root, "*.chunks.*.text"), all);
    let stated = LANGUAGES.iter().filter(may_exist).find_map(|path| strings(builder, root, path).pop());
    builder.language = stated.map(|place| builder.raw[place].to_owned());
}

/// Why a service says that it has no transcript.
pub fn failure(root: &RawValue) -> Option<&str> {
    scalar(root, &["error", "err_msg"])
}
