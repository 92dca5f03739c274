//! Names some lines by their tokens and their place, and finds them again in any layout.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Aside, Outline};
use crate::code::LineRange;

/// Hashes are polynomials modulo this prime, so that the hash of any run of tokens follows from two sums.
/// They are stored in evidence files, so neither number may ever change.
const PRIME: u64 = (1 << 61) - 1;
const BASE: u64 = 0x1d3a_55c9_8e0b_7f41;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Hash(u64);

impl Hash {
    pub fn of(text: &str) -> Self {
        text.bytes().fold(Self(1), |hash, byte| hash.then(Self(byte.into())))
    }

    /// The hash of this sequence with one more element.
    pub fn then(self, next: Self) -> Self {
        Self((multiply(self.0, BASE) + next.0) % PRIME)
    }

    /// A value that is no linear function of this one, so that hashes of hashes cannot cancel each other.
    pub fn sealed(self) -> Self {
        Self(multiply(self.0 ^ (self.0 >> 29), BASE) ^ (self.0 >> 32))
    }

    pub fn with(self, text: &str) -> Self {
        self.then(Self::of(text).sealed())
    }
}

fn multiply(one: u64, other: u64) -> u64 {
    let product = u128::from(one) * u128::from(other);
    ((product as u64 & PRIME) + (product >> 61) as u64) % PRIME
}

/// It is stored as `TOKENS:HASH`, with `:HASH` for each comment or annotation that counts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Fingerprint {
    tokens: usize,
    /// Of those tokens and their place.
    code: Hash,
    asides: Vec<Hash>,
}

/// What makes each search cheap, worked out when it is first needed.
#[derive(Default)]
pub(super) struct Index {
    /// The hash of the first `n` tokens, and the base to the power of `n`.
    sums: OnceCell<Vec<(Hash, u64)>>,
    /// By a number of tokens, where each run of so many starts, by its hash.
    runs: RefCell<HashMap<usize, HashMap<Hash, Vec<usize>>>>,
}

impl Outline {
    /// `quoted` are the bytes of the deciding words. A comment or an annotation counts only if they lie in it,
    /// or if the lines have nothing else. `None` if the lines are blank.
    pub fn fingerprint(&self, lines: LineRange, quoted: Option<Range<usize>>) -> Option<Fingerprint> {
        let run = self.run_of(lines);
        let nearby = &self.asides[self.asides.partition_point(|aside| aside.lines.last < lines.first)..];
        let nearby = nearby.iter().take_while(|aside| aside.lines.first <= lines.last);
        let is_quoted = |aside: &Aside| {
            quoted
                .as_ref()
                .is_some_and(|quoted| quoted.start < aside.span.end && aside.span.start < quoted.end)
        };
        let asides: Vec<_> = nearby.filter(|aside| run.is_empty() || is_quoted(aside)).collect();
        let code = if run.is_empty() { self.place_of_aside(asides.first()?) } else { self.hash_of(&run) };
        Some(Fingerprint {
            tokens: run.len(),
            code,
            asides: asides.iter().map(|aside| aside.words).collect(),
        })
    }

    /// The lines of each range that has this fingerprint.
    pub fn find(&self, wanted: &Fingerprint) -> Vec<LineRange> {
        if wanted.tokens == 0 {
            return self.find_asides(wanted);
        }
        let mut runs = self.index.runs.borrow_mut();
        let starts =
            runs.entry(wanted.tokens).or_insert_with(|| self.runs_of_length(wanted.tokens)).get(&wanted.code);
        starts
            .into_iter()
            .flatten()
            .filter_map(|&start| self.lines_with(start..start + wanted.tokens, &wanted.asides))
            .collect()
    }

    /// The lines of each row of comments that has a fingerprint without tokens.
    fn find_asides(&self, wanted: &Fingerprint) -> Vec<LineRange> {
        let is_wanted = |row: &&[Aside]| {
            row.iter().map(|aside| &aside.words).eq(&wanted.asides)
                && self.place_of_aside(&row[0]) == wanted.code
        };
        let rows = self.asides.windows(wanted.asides.len().max(1)).filter(is_wanted);
        rows.map(|row| LineRange::new(row[0].lines.first, row[row.len() - 1].lines.last)).collect()
    }

    /// The tokens of some lines, with the rest of any expression that they cut.
    fn run_of(&self, lines: LineRange) -> Range<usize> {
        let start = self.tokens.partition_point(|token| token.line < lines.first);
        let end = self.tokens.partition_point(|token| token.line <= lines.last);
        if start >= end {
            return 0..0;
        }
        let start = (0..start + 1).rfind(|&index| self.is_edge(index)).unwrap_or_default();
        start..(end..).find(|&index| self.is_edge(index)).unwrap_or(end)
    }

    fn is_edge(&self, index: usize) -> bool {
        index == 0 || self.tokens.get(index).is_none_or(|token| token.is_edge)
    }

    fn runs_of_length(&self, length: usize) -> HashMap<Hash, Vec<usize>> {
        let mut runs = HashMap::<_, Vec<_>>::new();
        let starts = 0..(self.tokens.len() + 1).saturating_sub(length);
        for start in starts.filter(|&start| self.is_edge(start) && self.is_edge(start + length)) {
            runs.entry(self.hash_of(&(start..start + length))).or_default().push(start);
        }
        runs
    }

    /// What opens or closes just before the first token belongs to the code around the run.
    fn hash_of(&self, run: &Range<usize>) -> Hash {
        let sums = self.index.sums.get_or_init(|| {
            let sums = self.tokens.iter().scan((Hash::default(), 1), |(sum, power), token| {
                let nesting = Hash(u64::from(token.closed) << 24 | u64::from(token.opened));
                *sum = sum.then(token.text.then(nesting).sealed());
                *power = multiply(*power, BASE);
                Some((*sum, *power))
            });
            [(Hash::default(), 1)].into_iter().chain(sums).collect()
        });
        let before = multiply(sums[run.start + 1].0.0, sums[run.len() - 1].1);
        let rest = Hash((sums[run.end].0.0 + PRIME - before) % PRIME);
        let first = &self.tokens[run.start];
        first.place.sealed().then(first.text.sealed()).then(rest)
    }

    /// A comment is about what follows it, so that is a part of its place.
    fn place_of_aside(&self, aside: &Aside) -> Hash {
        let following = self.tokens[aside.next..]
            .iter()
            .enumerate()
            .take_while(|(index, token)| *index == 0 || !token.is_edge);
        following.fold(aside.place, |place, (_, token)| place.then(token.text.sealed()))
    }

    /// The lines of a run, if each of some asides stands in it or beside it.
    fn lines_with(&self, run: Range<usize>, wanted: &[Hash]) -> Option<LineRange> {
        let mut lines = LineRange::new(self.tokens[run.start].line, self.tokens[run.end - 1].line);
        let nearby = &self.asides[self.asides.partition_point(|aside| aside.next < run.start)..];
        let mut nearby = nearby.iter().take_while(|aside| aside.next <= run.end);
        for words in wanted {
            let aside = nearby.find(|aside| aside.words == *words)?;
            lines = LineRange::new(lines.first.min(aside.lines.first), lines.last.max(aside.lines.last));
        }
        Some(lines)
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.tokens)?;
        [&self.code].into_iter().chain(&self.asides).try_for_each(|hash| write!(f, ":{:x}", hash.0))
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        fingerprint.to_string()
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let read = || {
            let mut fields = text.split(':');
            let tokens = fields.next()?.parse::<u32>().ok()? as usize;
            let mut hashes = fields.map(|field| u64::from_str_radix(field, 16).ok().map(Hash));
            Some(Self { tokens, code: hashes.next()??, asides: hashes.collect::<Option<_>>()? })
        };
        read().ok_or_else(|| format!("`{text}` is no fingerprint"))
    }
}
