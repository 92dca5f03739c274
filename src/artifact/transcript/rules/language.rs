//! Whether speech is English, the only language in which names are guessed.

use super::file::Transcript;
use super::proposer::reads_as_foreign;

/// How many segments are looked at, spread over the whole transcript.
const SAMPLE: usize = 200;

/// The transcript's language, unless it is English: as the user `named` it, the file says, or it appears.
pub fn other_than_english(transcript: &Transcript, named: Option<&str>) -> Option<String> {
    let stated = named.or(transcript.language.as_deref()).map(str::trim);
    if let Some(stated) = stated.filter(|it| !it.is_empty() && !it.eq_ignore_ascii_case("auto")) {
        return (!stated.to_lowercase().starts_with("en")).then(|| stated.to_owned());
    }
    let sampled = transcript.segments.iter().step_by(transcript.segments.len() / SAMPLE + 1);
    let text = Vec::from_iter(sampled.map(|segment| segment.text.as_str())).join(" ");
    let found = whatlang::detect(&text).filter(|found| found.lang() != whatlang::Lang::Eng)?;
    // A few words, or many names, mislead the detector, so it needs to be sure or to be borne out.
    let is_sure = found.is_reliable() && (found.script() != whatlang::Script::Latin || text.len() > 2000);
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
