use super::*;
use crate::artifact::transcript::rules::edit;

/// The file after `old` has become `new` in each segment that has it.
fn edited(name: &str, raw: &str, old: &str, new: &str) -> String {
    let mut transcript = Transcript::parse(name, raw.as_bytes(), None).unwrap();
    assert_eq!(transcript.bytes(), raw.as_bytes());
    for id in 1..=transcript.segments.len() as i64 {
        if let Some(start) = transcript.segment(id).unwrap().text.find(old) {
            transcript.edit(id, edit::between(start, old, new));
        }
    }
    String::from_utf8(transcript.bytes()).unwrap()
}

fn texts(name: &str, raw: &str) -> Vec<String> {
    let transcript = Transcript::parse(name, raw.as_bytes(), None).unwrap();
    transcript.segments.into_iter().map(|segment| segment.text).collect()
}

#[test]
fn every_copy_in_json_follows_and_keeps_its_escapes_and_times() {
    let json = |words: [&str; 2], text: &str| {
        let [a, b] = words;
        format!(
            r#"{{"text":" Zo\u00eb {text}.","segments":[{{"text":" Zo\u00eb {text}.","tokens":[1],"x":"nova tech",
            "words":[{{"word":" Zo\u00eb"}},{{"word":" {a}","start":1.50}},{{"word":"{b}","start":2e0}},{{"word":"."}}]}}]}}"#
        )
    };
    let new = r#"Nov\u00e1\"T"#;
    let written = edited("a.json", &json(["nova", " tech"], "nova tech"), "nova tech", "Nová\"T");
    assert_eq!(written, json([new, ""], new));
}

#[test]
fn a_copy_that_differs_is_named_and_left_alone() {
    let raw = r#"{"text":"else","transcription":[{"text":" a b","tokens":[{"text":"[_BEG_]"},{"text":" a"},{"text":" b"}]}]}"#;
    assert_eq!(Transcript::parse("a.json", raw.as_bytes(), None).unwrap().stale_copies, ["text"]);
    assert_eq!(edited("a.json", raw, "b", "c"), raw.replace(" b", " c"));
}

#[test]
fn rolling_and_highlighted_lines_are_one_segment() {
    let rolling = "WEBVTT\n\n00:01.000 --> 00:02.000\n \nat<00:01.200><c> nova</c><00:01.400><c> tech</c>\n\n\
        00:02.000 --> 00:02.010\nat nova tech\n \n\n00:02.010 --> 00:03.000\nat nova tech\nwe<00:02.500><c> do</c>\n";
    assert_eq!(texts("a.vtt", rolling), ["at nova tech", "we do"]);
    let expected =
        rolling.replace("nova tech", "R&amp;D").replace("<c> nova", "<c> R&amp;D").replace("<c> tech", "<c>");
    assert_eq!(edited("a.vtt", rolling, "nova tech", "R&D"), expected);
    let cue = |text| format!("1\n00:00:01,000 --> 00:00:02,000\n{text}\n\n");
    let cues = ["<u>No</u> way", "No way", "No <u>way</u>", "Yes", "Yes"].map(cue).concat();
    assert_eq!(texts("a.srt", &cues), ["No way", "Yes", "Yes"]);
}

#[test]
fn speakers_notes_and_tags_are_no_speech() {
    let vtt = "WEBVTT\n\nNOTE Monroe\n\nMonroe\n00:01.000 --> 00:02.000\n<v Monroe>Hi,\nMonroe</v>\n\n00:02.000 --> 00:03.000\nAna Monroe: So.\n- [B]: Yes\n";
    assert_eq!(texts("a.vtt", vtt), ["Hi, Monroe", "So.", "Yes"]);
    let timed = "[00:00:01.000 --> 00:00:02.000]  One: two\r\n\r\nthe point is: three\r\nfour";
    assert_eq!(texts("a.txt", timed), ["two", "the point is: three", "four"]);
}

#[test]
fn words_keep_their_lines_and_no_line_is_left_empty() {
    let cue = |text: &str| format!("1\r\n00:00:01,000 --> 00:00:02,000\r\n{text}\r\n\r\n");
    let written = edited("a.srt", &cue("<i>Bret\r\nPonten</i>"), "Bret Ponten", "Brett Ponton");
    assert_eq!(written, cue("<i>Brett\r\nPonton</i>"));
    assert_eq!(edited("a.srt", &cue("a nova \r\n tech\u{a0}co b"), "nova tech co", "N"), cue("a N \r\n b"));
    assert_eq!(edited("a.srt", &cue("um\r\nyes"), "um", ""), cue("yes"));
    assert_eq!(edited("a.srt", &cue("yes\r\num"), "um", ""), cue("yes"));
}

#[test]
fn a_malformed_file_is_refused_at_its_line() {
    let first = "1\n00:00:01,000 --> 00:00:02,000\nHi\n\n";
    for (name, raw, cause) in [
        (
            "a.srt",
            format!("{first}2\n00:00:03,000 -> 00:00:04,000\nHo\n").into_bytes(),
            "line 6: these are no times",
        ),
        ("a.srt", format!("{first}2\nHo\n").into_bytes(), "line 5: this cue has no times"),
        ("a.srt", b"Hello\n".to_vec(), "line 1: this text comes before"),
        ("a.vtt", first.into(), "line 1: a WebVTT file"),
        ("a.json", b"{\"segments\": [\n{\"text\": 1}]}".to_vec(), "line 2: a segment's `text`"),
        ("a.json", b"{\"segments\": [\n\n{".to_vec(), "line 3"),
        (
            "a.json",
            br#"{"text":null,"error":"no audio"}"#.to_vec(),
            "it holds no transcript, but the error `no audio`",
        ),
        ("a.txt", b"one\ncaf\xe9".to_vec(), "line 2: this is not UTF-8"),
    ] {
        let error = format!("{:#}", Transcript::parse(name, &raw, None).unwrap_err());
        assert!(error.starts_with(cause), "{error}");
    }
}

#[test]
fn each_services_copies_follow_an_edit() {
    for shape in [
        r#"{"text":"Use @.","words":[{"text":"Use"},{"text":" "},{"text":"@."}],"utterances":[{"text":"Use @.","words":[{"text":"Use"},{"text":"@."}]}]}"#,
        r#"{"text":"Use @.","segments":[{"text":" Use @.","avg_logprob":NaN,"x":-Infinity}],"words":[{"word":"Use"},{"word":"@"}]}"#,
        r#"{"text":"Use @.","segments":[],"words":[{"word":"Use"},{"word":"@"}]}"#,
        r#"{"sentences":[{"text":"@.","words":[{"text":"@."}]}]}"#,
        r#"{"Transcript":[{"Content":"@.","Items":[{"Content":"@"},{"Content":"."}]}]}"#,
        r#"{"text":" Use @.","chunks":[{"timestamp":[0,2],"text":" Use @."}]}"#,
        r#"{"results":{"channels":[{"alternatives":[{"transcript":"Use @.","words":[{"word":"use","punctuated_word":"Use"},{"word":"~","punctuated_word":"@."}]}]}]}}"#,
        r#"{"results":{"transcripts":[{"transcript":"@."}],"items":[{"alternatives":[{"content":"@"}]},{"alternatives":[{"content":"."}]}]}}"#,
    ] {
        let with = |name: &str| shape.replace('@', name).replace('~', &name.to_lowercase());
        assert_eq!(edited("a.json", &with("Krafanna"), "Krafanna", "Grafana"), with("Grafana"));
    }
}

#[test]
fn speech_is_divided_between_its_speakers_on_each_channel() {
    let turns = r#"{"text":"Send the post grass is green.","utterances":[{"text":"Send the post"},{"text":"grass is green."}]}"#;
    assert_eq!(texts("a.json", turns), ["Send the post", "grass is green."]);
    assert_eq!(texts("a.json", &turns.replace("{\"text\":\"grass", "{\"text\":\"Moss")).len(), 1);
    let words = r#"{"text":"The post. (Grass) is.","words":[{"text":"The","speaker_id":"a"},{"text":"post.","speaker_id":"a"},
        {"text":" ","speaker_id":"b"},{"text":"(Grass)","speaker_id":"b"},{"text":"is.","speaker_id":"b"}]}"#;
    assert_eq!(texts("a.json", words), ["The post.", "(Grass) is."]);
    let channels = r#"{"results":{"channels":[
        {"alternatives":[{"transcript":"Hi. Use @.","paragraphs":{"transcript":"\nSpeaker 0: Hi.\n\nSpeaker 1: Use @."}}]},
        {"alternatives":[{"transcript":"Why @?"}]}],
        "utterances":[{"channel":0,"transcript":"Hi."},{"channel":1,"transcript":"Why @?"},{"channel":0,"transcript":"Use @."}]}}"#;
    let [old, new] = ["Krafanna", "Grafana"].map(|name| channels.replace('@', name));
    assert_eq!(edited("a.json", &old, "Krafanna", "Grafana"), new);
}

#[test]
fn a_merged_word_takes_its_punctuation_along() {
    let json = |text: &str, [a, b]: [&str; 2]| {
        format!(r#"{{"text":"{text}","words":[{{"text":"{a}"}},{{"text":"{b}"}}]}}"#)
    };
    let written = edited("a.json", &json("get hub's,", ["get", "hub's,"]), "get hub", "GitHub");
    assert_eq!(written, json("GitHub's,", ["GitHub's,", ""]));
}

#[test]
fn any_other_field_that_keeps_corrected_words_is_found() {
    let raw = br#"{"text":"Use post grass.","words":[{"text":"Use"},{"text":"post"},{"text":"grass."}],"topic":"compost grass","zh":"\u7528use\u770b",
        "new":{"gist":"On Post Grass"},"tokens":[{"t":" po"},{"t":"st"},{"t":" grass"}],"other":[{"w":"post"},{"w":"grass"}]}"#;
    let transcript = Transcript::parse("a.json", raw, None).unwrap();
    let leftovers = transcript.leftovers([["post grass", "PostgreSQL"]].into_iter());
    assert_eq!(leftovers, ["new.gist", "other.*.w", "tokens.*.t"]);
    assert_eq!(transcript.leftovers([["Use", "Use the"]].into_iter()), [""; 0]);
    assert_eq!(transcript.leftovers([["use", "USE"]].into_iter()), ["zh"]);
}

#[test]
fn meeting_tools_labels_are_no_speech_and_a_lone_word_before_a_colon_is() {
    let meeting = "Ana Monroe  0:03\nana van der Berg | Acme  1:02 PM\n[00:00:20] Ana Monroe\n**Ana:** One.\nMonroe, Ana   0:09\nTwo.\n[Ana Monroe] 10:01:02\nAna Monroe (00:12): Three.\n";
    assert_eq!(texts("a.txt", meeting), ["One.", "Two.", "Three."]);
    assert_eq!(texts("a.txt", "We have one tool.\nGrafanna: it draws.")[1], "Grafanna: it draws.");
    assert_eq!(texts("a.txt", "Ana: Hello.\nMEET ANA AT 10:30"), ["Hello.", "MEET ANA AT 10:30"]);
    let first = Transcript::parse_as(Reading::First, "a.txt", meeting.as_bytes(), None).unwrap();
    assert_eq!(first.segments[0].text, "Ana Monroe  0:03", "a stored run keeps its segments");
}

#[test]
fn sbv_is_read_as_cues_and_formats_with_markup_are_refused() {
    let cue = |text: &str| format!("0:00:01.000,0:00:03.000\n{text}\n");
    assert_eq!(edited("a.sbv", &cue("On nova\ntech, we do."), "nova tech", "N"), cue("On N,\nwe do."));
    for (name, raw) in [("a.ass", ""), ("a.txt", "[Script Info]"), ("a.xml", "<tt xmlns='x'>")] {
        assert!(
            Transcript::parse(name, raw.as_bytes(), None).unwrap_err().to_string().contains("convert it")
        );
    }
}

#[test]
fn one_long_line_is_cut_at_its_sentences() {
    let segments = texts("a.txt", &"It goes on and on. ".repeat(100));
    assert!(segments.len() == 4 && segments.iter().all(|text| text.ends_with("on.")), "{segments:?}");
}

#[test]
fn a_run_that_read_a_named_apostrophe_as_it_is_written_keeps_its_offsets() {
    let raw = b"WEBVTT\n\n00:01.000 --> 00:02.000\nIt&rsquo;s here\n";
    let text = |reading| Transcript::parse_as(reading, "a.vtt", raw, None).unwrap().segments.remove(0).text;
    assert_eq!([Reading::Second, Reading::Third].map(text), ["It&rsquo;s here", "It’s here"]);
}
