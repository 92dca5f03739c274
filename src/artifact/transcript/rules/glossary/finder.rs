//! Finds spellings in a text as whole words, in any script.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use anyhow::Result;

use super::Term;
use crate::artifact::transcript::rules::file::Segment;

/// A place where a text has one of a list's spellings, in any case and with any apostrophe.
pub struct TermMention<'g> {
    /// The index of its term.
    pub term: usize,
    pub spelling: &'g str,
    pub span: Range<usize>,
}

impl TermMention<'_> {
    /// Whether it has the capitals of its spelling, in the `text` where it was found.
    pub fn is_well_cased(&self, text: &str) -> bool {
        text[self.span.clone()].chars().map(straight).eq(self.spelling.chars().map(straight))
    }
}

/// Finds whole words. Mentions may overlap.
pub struct Finder {
    spellings: Vec<(usize, String)>,
    automaton: AhoCorasick,
}

/// In lower case wherever that keeps the offsets.
pub fn lowercased(text: &str) -> String {
    let lower =
        |c: char| c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c);
    text.chars().map(lower).collect()
}

/// Keyboards, word processors and recognisers each write their own.
pub const APOSTROPHES: [char; 4] = ['\'', '’', '‘', 'ʼ'];

fn straight(c: char) -> char {
    if APOSTROPHES.contains(&c) { '\'' } else { c }
}

/// The form in which spellings are compared: in lower case, and with straight apostrophes.
pub fn folded(text: &str) -> String {
    lowercased(text).chars().map(straight).collect()
}

/// For each byte of the folded text, and for its end, the offset in `text`. A curly apostrophe is longer than
/// a straight one.
fn unfolded_offsets(text: &str) -> Vec<usize> {
    let bytes = text.char_indices().flat_map(|(at, c)| at..at + straight(c).len_utf8());
    bytes.chain([text.len()]).collect()
}

/// Korean has spaces, but joins particles to its words.
fn is_hangul(c: char) -> bool {
    matches!(c, '가'..='힣')
}

/// Whether a character is of a script that is written without spaces between words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..)
}

/// Whether a character continues a word. In scripts that are written without spaces, none does.
pub fn is_wordlike(c: char) -> bool {
    (c.is_alphanumeric() || ('\u{300}'..='\u{36f}').contains(&c)) && !is_unspaced(c) && !is_hangul(c)
}

/// Where no spaces mark the words, a run of one kana script counts as one, and so does a run of Han characters
/// around a single one. A Korean word may go on after a name, with its particle.
pub fn is_whole(text: &str, span: &Range<usize>) -> bool {
    let joins =
        |at: usize, kind: &dyn Fn(char) -> bool| text[..at].ends_with(kind) && text[at..].starts_with(kind);
    let is_single = text[span.clone()].chars().nth(1).is_none();
    // Particles are hiragana too, so a spelling that has other characters may stand beside them.
    let is_hiragana = |c| matches!(c, 'ぁ'..='ゖ');
    let is_all_hiragana = text[span.clone()].chars().all(is_hiragana);
    let is_cut = |at: usize| {
        joins(at, &is_wordlike)
            || joins(at, &|c| matches!(c, 'ァ'..='ヺ' | 'ー'))
            || (is_all_hiragana && joins(at, &is_hiragana))
            || (is_single && joins(at, &|c| matches!(c, '\u{4e00}'..='\u{9fff}')))
            // A Thai vowel or tone belongs to the consonant before it.
            || text[at..].starts_with(|c| matches!(c, '\u{e30}'..='\u{e3a}' | '\u{e47}'..='\u{e4e}'))
    };
    !is_cut(span.start) && !is_cut(span.end) && !joins(span.start, &is_hangul)
}

impl Finder {
    pub fn new<'t, I: Iterator<Item = &'t String>>(
        terms: &'t [Term],
        of: impl Fn(&'t Term) -> I,
    ) -> Result<Self> {
        let mut spellings = Vec::new();
        for (index, term) in terms.iter().enumerate() {
            spellings.extend(of(term).map(|spelling| (index, spelling.clone())));
        }
        let automaton = AhoCorasick::new(spellings.iter().map(|(_, spelling)| folded(spelling)))?;
        Ok(Self { spellings, automaton })
    }

    /// From left to right, and the longer first.
    pub fn find(&self, text: &str) -> Vec<TermMention<'_>> {
        if self.spellings.is_empty() {
            return Vec::new();
        }
        let searched = folded(text);
        let offsets = (searched.len() != text.len()).then(|| unfolded_offsets(text));
        let unfold = |at: usize| offsets.as_ref().map_or(at, |offsets| offsets[at]);
        let mention = |found: aho_corasick::Match| {
            let (term, spelling) = &self.spellings[found.pattern().as_usize()];
            let span = unfold(found.start())..unfold(found.end());
            is_whole(text, &span).then_some(TermMention { term: *term, spelling, span })
        };
        let mut mentions: Vec<_> =
            self.automaton.find_overlapping_iter(&searched).filter_map(mention).collect();
        mentions.sort_by_key(|mention| {
            (mention.span.start, std::cmp::Reverse(mention.span.end), !mention.is_well_cased(text))
        });
        mentions
    }
}

/// Each mishearing that runs from one segment or line into the next, with the ID of the segment where it starts.
/// No edit can mend these, because an edit stays within one segment.
pub fn divided_mishearings<'f>(segments: &[Segment], mishearings: &'f Finder) -> Vec<(usize, &'f str)> {
    // The whole speech, and each place where it was joined, with the segment before that place.
    let mut text = String::new();
    let mut joins = Vec::new();
    for (index, segment) in segments.iter().enumerate() {
        for (position, word) in segment.text.split(' ').enumerate() {
            // In a script without spaces, a space stands for a line break.
            let is_closed = text.ends_with(is_unspaced) && word.starts_with(is_unspaced);
            if is_closed || position == 0 {
                joins.push((text.len(), index + usize::from(position > 0)));
            }
            text.extend([if is_closed { "" } else { " " }, word]);
        }
    }
    let divided = mishearings.find(&text).into_iter().filter_map(|heard| {
        let (at, id) = joins.get(joins.partition_point(|(at, _)| *at <= heard.span.start))?;
        (*at < heard.span.end).then_some((*id, heard.spelling))
    });
    divided.collect()
}
