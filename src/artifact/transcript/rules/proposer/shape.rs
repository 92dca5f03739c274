//! How alike two runs of words are, in spelling and in sound.

use std::sync::OnceLock;

use rphonetic::{DoubleMetaphone, Encoder};

use super::words::SpokenWord;

/// Characters fall into this many classes by their remainder. No two letters from `a` to `z` share one.
const CLASSES: usize = 61;

/// Up to 64 characters, as a set of positions for each. Rare characters share a set.
struct Letters {
    classes: Vec<usize>,
    positions: [u64; CLASSES],
}

impl Letters {
    fn of(text: &str) -> Self {
        let classes: Vec<_> = text.chars().take(u64::BITS as usize).map(|c| c as usize % CLASSES).collect();
        let mut positions = [0; CLASSES];
        for (at, class) in classes.iter().enumerate() {
            positions[*class] |= 1 << at;
        }
        Self { classes, positions }
    }

    /// The share of both that their longest common subsequence covers, by Hyyrö's bit-parallel method.
    fn overlap(&self, other: &Self) -> f64 {
        let mut row = u64::MAX;
        for class in &self.classes {
            let matches = row & other.positions[*class];
            row = row.wrapping_add(matches) | (row - matches);
        }
        f64::from(2 * row.count_zeros()) / (self.classes.len() + other.classes.len()).max(1) as f64
    }
}

/// The spelling and sound of a run of words, prepared for comparison.
pub struct Shape {
    /// Its letters and digits, in lower case.
    pub key: String,
    pub length: usize,
    spelling: Letters,
    /// Computed on demand, since most runs of words are ruled out by their spelling alone.
    sound: OnceLock<Letters>,
}

pub fn sound_of(key: &str) -> String {
    DoubleMetaphone::new(None).encode(&key.chars().filter(char::is_ascii_alphabetic).collect::<String>())
}

impl Shape {
    pub fn of(words: &[SpokenWord]) -> Self {
        let key: String = words.iter().map(|word| word.key.as_str()).collect();
        Self { spelling: Letters::of(&key), sound: OnceLock::new(), length: key.chars().count(), key }
    }

    pub fn likeness_of_spelling(&self, other: &Self) -> f64 {
        self.spelling.overlap(&other.spelling)
    }

    /// From 0 to 1: the mean of the likeness of spelling and of sound.
    pub fn likeness(&self, other: &Self) -> f64 {
        let [own, theirs] =
            [self, other].map(|shape| shape.sound.get_or_init(|| Letters::of(&sound_of(&shape.key))));
        let spelling = self.likeness_of_spelling(other);
        if own.classes.is_empty() { spelling } else { (spelling + own.overlap(theirs)) / 2.0 }
    }
}
