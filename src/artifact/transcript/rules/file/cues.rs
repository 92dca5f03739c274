//! The formats that are made of lines: SRT, SBV, WebVTT and plain text.

use std::ops::Range;
use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use regex::{Regex, regex};

use super::ByteRanges;
use super::builder::Builder;
use super::glyph::{Escape, line_break};
use super::label::Labels;
use crate::format::Reading;
use crate::util::text::pattern;

static TIMING: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"[0-9]+:[0-9]{1,2}(?::[0-9]{1,2})?(?:[.,:][0-9]+)?";
    pattern(&format!(
        r"^\s*({time})(?:\s*-->\s*{time}(?:\s|$)|,[0-9]+:[0-9]{{2}}:[0-9]{{2}}\.[0-9]{{3}}\s*$)"
    ))
});

struct Cue<'a> {
    start: &'a str,
    lines: Vec<&'a str>,
}

fn lines(raw: &str) -> impl Iterator<Item = &str> + Clone {
    let ended = raw.trim_start_matches('\u{feff}').split('\n');
    ended.flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
}

pub fn begins_with_cue(body: &str, reading: Reading) -> bool {
    lines(body)
        .take(2)
        .any(|line| TIMING.is_match(line) && (reading >= Reading::Second || line.contains("-->")))
}

pub fn read_plain(builder: &mut Builder<'_>) {
    let spoken = lines(builder.raw).filter(|line| !line.trim().is_empty());
    let labels = Labels::of(spoken.clone(), builder.reading);
    for label in spoken.map(|line| labels.split(line, true)) {
        builder.add(&[builder.range_of(label.rest)], label.speaker, None);
    }
}

fn cues(raw: &str, is_vtt: bool) -> Result<Vec<Cue<'_>>> {
    let like_timing =
        regex!(r"[0-9]:[0-9].*-->|-->.*[0-9]:[0-9]|^\s*[0-9]+:[0-9:]+[.,][0-9]+[\s–—>-]+[0-9]+:");
    let aside = regex!(r"^(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)");
    let lines: Vec<_> = lines(raw).collect();
    let mut cues: Vec<Cue<'_>> = Vec::new();
    let mut in_cue = false;
    let mut in_aside = false;
    let mut after_blank = true;
    for (line, number) in lines.iter().zip(1..) {
        let begins_block = std::mem::replace(&mut after_blank, line.trim().is_empty());
        if let Some(start) = TIMING.captures(line).and_then(|timing| timing.get(1)) {
            cues.push(Cue { start: start.as_str(), lines: Vec::new() });
            in_cue = true;
            in_aside = false;
            continue;
        }
        // An SRT cue runs up to the next, and a WebVTT cue up to an empty line.
        let has_text = cues.last().is_some_and(|cue| !cue.lines.is_empty());
        if is_vtt && line.is_empty() {
            in_cue &= !has_text;
            in_aside = false;
        }
        in_aside |= is_vtt && begins_block && aside.is_match(line);
        if after_blank || in_aside {
            continue;
        }
        let is_broken = |line: &str| like_timing.is_match(line) || (is_vtt && line.contains("-->"));
        ensure!(
            !is_broken(line),
            "line {number}: these are no times of a cue, such as `00:00:01.000 --> 00:00:02.500`"
        );
        let is_number = !is_vtt && line.trim().bytes().all(|byte| byte.is_ascii_digit());
        let skips_blanks = is_number && begins_block;
        let next = lines[number..].iter().find(|next| !skips_blanks || !next.trim().is_empty());
        let follows_empty = lines[..number - 1].last().is_none_or(|above| above.is_empty());
        let may_be_name = is_number || (begins_block && (has_text || follows_empty));
        match cues.last_mut().filter(|_| in_cue) {
            _ if may_be_name && next.is_some_and(|next| TIMING.is_match(next) || is_broken(next)) => {}
            _ if skips_blanks && has_text => bail!("line {number}: this cue has no times"),
            Some(cue) => cue.lines.push(line),
            None => ensure!(is_vtt, "line {number}: this text comes before any cue's times"),
        }
    }
    Ok(cues)
}

/// One speaker's lines of a cue.
struct SpeakerLines<'a> {
    place: ByteRanges,
    speaker: Option<&'a str>,
    /// Whether it has a word's time, or an underlined word.
    is_marked: bool,
}

pub fn read(builder: &mut Builder<'_>) -> Result<()> {
    let word_time = regex!(r"<[0-9]+:[0-9:.]+><c[>.]");
    let cues = cues(builder.raw, matches!(builder.escape, Escape::WebVtt { .. }))?;
    let labels = Labels::of(cues.iter().filter_map(|cue| cue.lines.first().copied()), builder.reading);
    let header = lines(builder.raw).take_while(|line| !line.is_empty() && !line.contains("-->"));
    builder.language = header.filter_map(|line| line.strip_prefix("Language:")).last().map(str::to_owned);
    // YouTube shows a line with its words' times, and then twice more as it rolls up.
    // Whisper's highlighting repeats a cue for each word that it underlines.
    let rolls = word_time.is_match(builder.raw);
    let mut last = 0..0;
    let mut last_is_marked = false;
    for cue in &cues {
        for SpeakerLines { place, speaker, is_marked } in speeches(builder, cue, &labels, rolls) {
            let may_repeat = if rolls { !is_marked } else { is_marked || last_is_marked };
            if !(may_repeat && builder.copy(&place, last.clone())) {
                last = builder.add(&place, speaker, Some(cue.start));
            }
            last_is_marked = is_marked;
        }
    }
    Ok(())
}

fn speeches<'a>(
    builder: &Builder<'a>,
    cue: &Cue<'a>,
    labels: &Labels<'a>,
    rolls: bool,
) -> Vec<SpeakerLines<'a>> {
    static TAGS: LazyLock<[Regex; 2]> =
        LazyLock::new(|| [r"</?[A-Za-z][^<>]*>|\{[^{}]*\}", r"<[^>]*>?"].map(pattern));
    let voice_tag = regex!(r"<v[^ >]* ([^>]*)>");
    let tags = &TAGS[usize::from(matches!(builder.escape, Escape::WebVtt { .. }))];
    let mut speeches: Vec<SpeakerLines<'a>> = Vec::new();
    let mut last_break = 0..0;
    for (index, line) in cue.lines.iter().enumerate() {
        let mut parts: Vec<_> = tags.split(line).skip_while(|part| part.trim().is_empty()).collect();
        let voice = voice_tag.captures(line).and_then(|voice| Some(voice.get(1)?.as_str()));
        let label = labels.split(parts.first().unwrap_or(&&line[..0]), index == 0);
        parts.splice(..parts.len().min(1), [label.rest]);
        if let Some(last) = parts.last_mut() {
            *last = last.trim_end();
        }
        let place: ByteRanges = parts.iter().map(|part| builder.range_of(part)).collect();
        let speaker = voice.or(label.speaker);
        let is_marked = line.contains(if rolls { "><c" } else { "<u>" });
        match speeches.last_mut().filter(|_| !rolls && !label.is_turn && voice.is_none()) {
            Some(speech) => {
                speech.place.push(last_break);
                speech.place.extend(place);
                speech.is_marked |= is_marked;
            }
            None => speeches.push(SpeakerLines { place, speaker, is_marked }),
        }
        last_break = break_after(builder, line);
    }
    speeches
}

fn break_after(builder: &Builder<'_>, line: &str) -> Range<usize> {
    let end = builder.range_of(line.trim_end_matches(' ')).end;
    let whole = builder.range_of(line).end;
    line_break(&builder.raw[end..])
        .map_or(whole..builder.raw.len().min(whole + 1), |length| end..end + length)
}
