//! Finds spellings in a text as whole words, in any script.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use anyhow::Result;

use super::term::Term;

/// A place where a text has one of a list's spellings, in any case.
pub struct TermMention<'g> {
    /// The index of its term.
    pub term: usize,
    pub spelling: &'g str,
    pub span: Range<usize>,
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
        let listed =
            terms.iter().enumerate().flat_map(|(index, term)| of(term).map(move |it| (index, it.clone())));
        let spellings = Vec::from_iter(listed);
        Ok(Self { automaton: AhoCorasick::new(spellings.iter().map(|(_, it)| lowercased(it)))?, spellings })
    }

    /// From left to right, and the longer first.
    pub fn find(&self, text: &str) -> Vec<TermMention<'_>> {
        if self.spellings.is_empty() {
            return Vec::new();
        }
        let mention = |found: aho_corasick::Match| {
            let (term, spelling) = &self.spellings[found.pattern().as_usize()];
            is_whole(text, &found.range()).then(|| TermMention { term: *term, spelling, span: found.range() })
        };
        let mut mentions =
            Vec::from_iter(self.automaton.find_overlapping_iter(&lowercased(text)).filter_map(mention));
        mentions.sort_by_key(|it| {
            (it.span.start, std::cmp::Reverse(it.span.end), text[it.span.clone()] != *it.spelling)
        });
        mentions
    }
}
