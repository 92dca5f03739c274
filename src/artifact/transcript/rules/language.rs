//! Whether speech is English, the only language in which names are guessed.

use super::file::Transcript;
use super::proposer::words::{Rarity, words};

/// How many segments are looked at, spread over the whole transcript.
const SAMPLE: usize = 200;
/// With less text than this, names can make English look like another language in Latin letters.
const RELIABLE_BYTES: usize = 2000;
/// A text with fewer unknown words than this may be English with a little jargon.
const FOREIGN_UNKNOWN_WORDS: usize = 3;
/// English speech has at least this percentage of common words.
const ENGLISH_COMMON_PERCENT: usize = 60;

/// Whether too many of a text's words in lower case are no English words.
pub fn reads_as_foreign(text: &str) -> bool {
    let plain: Vec<_> = words(text).into_iter().filter(|word| !word.is_capitalised).collect();
    let unknown = plain.iter().filter(|word| word.rarity == Rarity::Unknown).count();
    let common = plain.iter().filter(|word| word.rarity == Rarity::Common).count();
    unknown >= FOREIGN_UNKNOWN_WORDS && common * 100 < plain.len() * ENGLISH_COMMON_PERCENT
}

/// The transcript's language, unless it is English: as the user `named` it, the file says, or it appears.
pub fn other_than_english(transcript: &Transcript, named: Option<&str>) -> Option<String> {
    let stated = named.or(transcript.language.as_deref()).map(str::trim);
    if let Some(stated) = stated.filter(|stated| !stated.is_empty() && !stated.eq_ignore_ascii_case("auto")) {
        return (!stated.to_lowercase().starts_with("en")).then(|| stated.to_owned());
    }
    let sampled = transcript.segments.iter().step_by(transcript.segments.len() / SAMPLE + 1);
    let text = sampled.map(|segment| segment.text.as_str()).collect::<Vec<_>>().join(" ");
    let found = whatlang::detect(&text).filter(|found| found.lang() != whatlang::Lang::Eng)?;
    // A few words, or many names, mislead the detector, so it needs to be sure or to be borne out.
    let is_enough = found.script() != whatlang::Script::Latin || text.len() > RELIABLE_BYTES;
    let is_sure = found.is_reliable() && is_enough;
    (is_sure || reads_as_foreign(&text)).then(|| found.lang().eng_name().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn language(name: &str, raw: &str, named: Option<&str>) -> Option<String> {
        other_than_english(&Transcript::parse(name, raw.as_bytes(), None).unwrap(), named)
    }

    #[test]
    fn the_user_outranks_the_file_and_the_file_the_detector() {
        let json = r#"{"language": "de", "text": "It is so."}"#;
        assert_eq!(language("a.json", json, None).as_deref(), Some("de"));
        assert_eq!(language("a.json", json, Some("en-GB")), None);
        assert!(language("a.txt", "Los gobernantes no se ponen de acuerdo sobre nada.", None).is_some());
        assert_eq!(language("a.txt", "Ask Jurgen Muller about Grafanna.", None), None);
    }
}
