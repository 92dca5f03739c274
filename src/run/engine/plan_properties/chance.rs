//! Random choices that depend on a seed and a question alone, never on when the question is asked.

use std::fmt::Display;

use crate::util::home::sha256;
use crate::util::id::Id;

#[derive(Clone, Copy)]
pub struct Chance(pub u64);

impl Chance {
    /// Choices about one topic, which are independent of those about any other.
    pub fn about(self, topic: impl Display) -> Self {
        let mix = |seed: u64, byte: u8| (seed ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        Self(fastrand::Rng::with_seed(topic.to_string().bytes().fold(self.0, mix)).u64(..))
    }

    pub fn below(self, bound: usize, question: impl Display) -> usize {
        (self.about(question).0 % bound as u64) as usize
    }

    pub fn one_in(self, cases: usize, question: impl Display) -> bool {
        self.below(cases, question) == 0
    }

    pub fn pick<T>(self, question: &str, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let choices: Vec<_> = choices.into_iter().collect();
        let index = self.below(choices.len().max(1), question);
        choices.into_iter().nth(index)
    }
}

pub fn blob(content: impl Display) -> Id {
    sha256(content.to_string().as_bytes()).try_into().unwrap()
}
