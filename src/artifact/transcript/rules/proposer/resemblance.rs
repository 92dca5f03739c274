//! Finds runs of words that are probably a misspelled name of the glossary.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::guards::{ending, is_in_other_name, is_name_of_its_own, is_ordinary_speech, may_be_right};
use super::shape::{Shape, sound_of};
use super::words::{Rarity, SpokenWord, is_frequent, words};
use crate::artifact::transcript::rules::glossary::Term;

/// A name is seldom heard as more words than this.
const LONGEST: usize = 6;
/// In a glossary of more terms, single words of names would match too much by chance.
const SHORT_LIST: usize = 100;
/// Shorter names, and shorter words of a name, resemble too many other words to be guessed.
const MIN_NAME_LETTERS: usize = 4;
const MIN_PART_LETTERS: usize = 5;
/// Chance likenesses multiply with the glossary, so past this many terms each tenfold raises the thresholds.
const UNCROWDED_TERMS: f64 = 50.0;
const CROWDING_PER_TENFOLD: f64 = 0.06;
/// The confidence of an edit that changes only case or spacing. No guess reaches it.
pub const SAME_LETTERS: f64 = 0.99;
const BEST_GUESS: f64 = SAME_LETTERS - 0.04;
/// The built-in workflow's `min_confidence`, which a weaker guess would not pass.
const WEAKEST_GUESS: f64 = 0.7;
/// Taken off a guess at one word of a longer name, since no neighbour bears it out.
const PART_PENALTY: f64 = 0.1;
/// Two names whose confidences differ by less cannot be told apart.
const RIVAL_MARGIN: f64 = 0.03;
/// Words that share less of their spelling with a name are not worth the slower comparison of sounds.
const MIN_SHARED_SPELLING: f64 = 0.5;

/// Some text that should probably be the glossary's `spelling`.
pub struct Match {
    pub span: Range<usize>,
    pub spelling: String,
    pub confidence: f64,
    pub reason: &'static str,
    /// Whether the text may be right as it stands.
    pub is_suggestion: bool,
}

struct KnownName {
    spelling: String,
    words: Vec<SpokenWord>,
    shape: Shape,
    is_guessable: bool,
    is_part: bool,
    /// Its key with `&` spelled as it is spoken: `and`, or `n`.
    spoken: Option<[String; 2]>,
}

/// A glossary's names, indexed for approximate matching.
pub struct Lexicon {
    /// By their first sound, which a recogniser seldom gets wrong.
    names: HashMap<Option<char>, Vec<KnownName>>,
    /// Every word of every name. One of these is right as it stands.
    vocabulary: HashSet<String>,
    /// Added to each threshold for a long glossary, in which more names resemble a word by chance.
    crowding: f64,
}

fn first_sound(key: &str) -> Option<char> {
    sound_of(key).chars().next()
}

pub(super) fn is_all_words(spelling: &str, words: &[SpokenWord]) -> bool {
    let Some((first, last)) = words.first().zip(words.last()) else { return false };
    first.span.start == 0 && matches!(&spelling[last.span.end..], "" | ".")
}

/// Runs of vowels, less a silent `e`. Sound codes leave vowels out, and would take Erica for Eric.
fn syllables(key: &str) -> usize {
    let sounded = key.strip_suffix('e').unwrap_or(key);
    sounded.split(|c| !"aeiouy".contains(c)).filter(|run| !run.is_empty()).count()
}

impl KnownName {
    /// `None` for a name with a possessive or a symbol at one end: replacing only its words would double
    /// that.
    fn new(spelling: &str) -> Option<Self> {
        let mut words = words(spelling);
        if !is_all_words(spelling, &words) {
            return None;
        }
        // `Pilgrim's Pride` is heard with its `s`.
        for word in words.iter_mut().filter(|word| spelling[word.span.end..].starts_with(['\'', '’'])) {
            word.key += if word.key.ends_with('s') { "" } else { "s" };
        }
        let shape = Shape::of(&words);
        let has_symbols = shape.key.contains(|c: char| c.is_numeric() || c == '&');
        let is_guessable = shape.length >= MIN_NAME_LETTERS && !has_symbols;
        let spoken = shape.key.contains('&').then(|| ["and", "n"].map(|said| shape.key.replace('&', said)));
        // A name's final full stop is dropped, since the transcript's own may also end the sentence.
        let spelling = spelling.trim_end_matches('.').to_owned();
        Some(Self { spelling, words, shape, is_guessable, is_part: false, spoken })
    }
}

impl Lexicon {
    pub fn new(terms: &[Term]) -> Self {
        let mut names: HashMap<_, Vec<_>> = HashMap::new();
        let mut vocabulary = HashSet::new();
        let whole: Vec<_> =
            terms.iter().flat_map(Term::spellings).filter_map(|spelling| KnownName::new(spelling)).collect();
        // People are often called by one of their names, so in a short glossary each rare word is a name too.
        let mut known: HashSet<_> = whole.iter().map(|name| name.shape.key.clone()).collect();
        let mut parts = Vec::new();
        for name in whole.iter().filter(|_| terms.len() <= SHORT_LIST) {
            for word in name.words.iter().filter(|word| word.is_capitalised) {
                if word.rarity == Rarity::Unknown
                    && word.key.len() >= MIN_PART_LETTERS
                    && let Some(part) = KnownName::new(&name.spelling[word.span.clone()])
                    && known.insert(part.shape.key.clone())
                {
                    parts.push(KnownName { is_part: true, ..part });
                }
            }
        }
        for name in whole.into_iter().chain(parts) {
            vocabulary.extend(name.words.iter().map(|word| word.key.clone()));
            names.entry(first_sound(&name.shape.key)).or_default().push(name);
        }
        let crowding = CROWDING_PER_TENFOLD * (terms.len() as f64 / UNCROWDED_TERMS).log10().max(0.0);
        Self { names, vocabulary, crowding }
    }

    pub(super) fn matches(&self, text: &str) -> Vec<Match> {
        let words = words(text);
        let mut matches = Vec::new();
        for start in 0..words.len() {
            let joined =
                1 + words[start + 1..].iter().take(LONGEST - 1).take_while(|word| word.is_joined).count();
            let run = &words[start..start + joined];
            let best = |length: usize| {
                let names = self.names.get(&first_sound(&Shape::of(&run[..length.min(2)]).key))?;
                self.best(text, &words, start..start + length, names)
            };
            matches.extend((1..=joined).filter_map(best));
        }
        matches
    }

    /// The one name that some words are nearest to, unless they are right or another is as near.
    fn best(
        &self,
        text: &str,
        words: &[SpokenWord],
        run: Range<usize>,
        names: &[KnownName],
    ) -> Option<Match> {
        let heard = &words[run.clone()];
        let span = heard.first()?.span.start..heard.last()?.span.end;
        let shape = Shape::of(heard);
        let rated: Vec<_> =
            names.iter().filter_map(|name| Some((self.rate(heard, &shape, name)?, name))).collect();
        let &(confidence, name) = rated.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let is_right = rated.iter().any(|(_, name)| name.spelling == text[span.clone()]);
        let mut others = rated.iter().filter(|(_, other)| other.shape.key != name.shape.key);
        let is_rivalled = others.any(|(near, _)| confidence - near < RIVAL_MARGIN);
        if is_right || is_rivalled || (name.is_part && is_in_other_name(words, run.start, Rarity::Common)) {
            return None;
        }
        let is_anchored = heard.iter().any(|word| name.words.iter().any(|own| own.key == word.key));
        // `non-descript` is one word, whatever its second half looks like.
        let is_suffix = !heard[0].is_capitalised
            && regex::regex!(r"(?i)\b(?:non|un|de|re|pre|in)-$")
                .is_match(text.get(span.start.saturating_sub(5)..span.start).unwrap_or_default());
        let is_guess = confidence < SAME_LETTERS;
        // One word of a longer name is weak evidence, so it must sound just the same.
        let is_doubtful = (!is_anchored
            && (is_ordinary_speech(heard, confidence) || is_name_of_its_own(heard, &name.words)))
            || (matches!(heard, [word] if word.is_capitalised)
                && is_in_other_name(words, run.start, Rarity::Known))
            || (name.is_part && sound_of(&shape.key) != sound_of(&name.shape.key));
        let is_suggestion = is_guess || is_suffix || may_be_right(text, heard, &name.spelling, &name.words);
        let (confidence, reason) = if is_suffix || (is_guess && is_doubtful) {
            (WEAKEST_GUESS, "it is only faintly like this name")
        } else if is_guess {
            (confidence, "it is spelled and sounds like this name")
        } else {
            (confidence, "the glossary's case and spacing")
        };
        let kept = ending(&shape.key, &name.shape.key).filter(|_| is_guess).unwrap_or_default();
        Some(Match { span, spelling: format!("{}{kept}", name.spelling), confidence, reason, is_suggestion })
    }

    /// The confidence that the words `heard` are a mistake for `name`; `None` if it is too low.
    fn rate(&self, heard: &[SpokenWord], shape: &Shape, name: &KnownName) -> Option<f64> {
        let length = shape.length;
        let wanted = name.shape.length;
        if name.is_part && !matches!(heard, [word] if word.is_capitalised && !is_frequent(&word.key)) {
            return None;
        }
        if length == wanted && shape.key == name.shape.key {
            return self.is_respelling(heard, name).then_some(SAME_LETTERS);
        }
        // `R and D`, or `SGnA`; but not the words `sand` and `rand`.
        if name.spoken.as_ref().is_some_and(|spoken| spoken.contains(&shape.key)) {
            let is_spelled_out = heard.len() > 2 && heard.iter().any(|word| word.is_namelike);
            return (is_spelled_out || (length > 3 && heard[0].rarity == Rarity::Unknown))
                .then_some(SAME_LETTERS);
        }
        // The lengths must be within 30% of each other, so that a part of a name is not replaced by the whole.
        let is_comparable =
            length.min(wanted) * 10 >= length.max(wanted) * 7 && heard.len() <= name.words.len() + 2;
        let is_far = || shape.likeness_of_spelling(&name.shape) < MIN_SHARED_SPELLING;
        if !name.is_guessable || !is_comparable || is_far() {
            return None;
        }
        let head = heard.iter().zip(&name.words).take_while(|(a, b)| a.key == b.key).count();
        let pairs = heard[head..].iter().rev().zip(name.words[head..].iter().rev());
        let tail = pairs.take_while(|(a, b)| a.key == b.key).count();
        let wrong = &heard[head..heard.len() - tail];
        let meant = &name.words[head..name.words.len() - tail];
        let anchors = name.words[..head].iter().chain(&name.words[name.words.len() - tail..]);
        let needed = self.threshold(wrong, meant, anchors.map(|word| word.rarity).max())?;
        let likeness = shape.likeness(&name.shape);
        // A first or last word that adds nothing to the likeness is not part of the name.
        let is_spare =
            |rest: &[SpokenWord]| heard.len() > 1 && Shape::of(rest).likeness(&name.shape) >= likeness;
        let confidence = likeness.min(BEST_GUESS) - if name.is_part { PART_PENALTY } else { 0.0 };
        let is_likely = confidence >= WEAKEST_GUESS
            && Shape::of(wrong).likeness(&Shape::of(meant)) >= needed
            && !is_spare(&heard[1..])
            && !is_spare(&heard[..heard.len() - 1]);
        is_likely.then_some(confidence)
    }

    /// Whether words that have a name's letters should get its case and spacing. Ordinary words should not,
    /// unless capitals or a rare spelling suggest that the name was meant.
    fn is_respelling(&self, heard: &[SpokenWord], name: &KnownName) -> bool {
        let rarest = |words: &[SpokenWord]| words.iter().map(|word| word.rarity).max();
        let is_regrouped = heard.len() != name.words.len();
        let is_capitalised = heard.iter().all(|word| word.is_capitalised);
        let is_namelike = heard.iter().any(|word| word.is_namelike);
        match rarest(heard) {
            Some(Rarity::Unknown) => true,
            _ if !name.spelling.is_ascii() && is_capitalised => true,
            rarity if is_regrouped => {
                // Ordinary words spell a short name by chance.
                let is_telling = name.shape.length > 5 && (is_namelike || rarity == Some(Rarity::Known));
                rarest(&name.words) == Some(Rarity::Unknown) && (is_capitalised || is_telling)
            }
            rarity => heard.len() > 1 && rarity == Some(Rarity::Known) && is_namelike,
        }
    }

    /// How alike the `wrong` words and those that are `meant` must be, given the rarest word of
    /// the name that was heard right. `None` if no likeness is enough.
    fn threshold(&self, wrong: &[SpokenWord], meant: &[SpokenWord], anchor: Option<Rarity>) -> Option<f64> {
        let rarest = wrong.iter().map(|word| word.rarity).max().filter(|_| !meant.is_empty())?;
        let is_namelike = wrong.iter().any(SpokenWord::may_be_name);
        let means_ordinary = meant.iter().all(|word| word.rarity == Rarity::Common);
        let wanted: usize = meant.iter().map(|word| word.key.len()).sum();
        // The more that speaks for a name (a rare anchor, capitals, an unknown or long word), the less likeness it takes.
        let base = match anchor {
            _ if means_ordinary && (rarest == Rarity::Common || anchor.is_none()) => return None,
            Some(Rarity::Known | Rarity::Unknown) if rarest == Rarity::Common && !is_namelike => 0.7,
            Some(Rarity::Known | Rarity::Unknown) => 0.6,
            Some(Rarity::Common) if is_namelike || rarest == Rarity::Unknown => 0.72,
            None if rarest == Rarity::Unknown && wanted >= 6 => 0.74,
            None if rarest == Rarity::Unknown => 0.8,
            None if is_namelike && (rarest == Rarity::Known || wrong.len() > 1) => 0.8,
            None if wrong.len() > 1 && wanted > 6 => 0.88,
            _ => return None,
        };
        let [heard, name] =
            [wrong, meant].map(|words| words.iter().map(|word| word.key.as_str()).collect::<String>());
        let is_inflection = |a: &str, b: &str| {
            a.strip_prefix(b).is_some_and(|end| {
                ["es", "ed", "ing", "n", "an", "ian", "er", "ers", "ese"].contains(&end)
                    || (end == "s" && !b.ends_with('s'))
            })
        };
        let is_listed =
            wrong.iter().all(|word| word.rarity > Rarity::Common && self.vocabulary.contains(&word.key));
        let last = wrong.last()?;
        let ending = meant.last()?;
        let differs_in_number =
            is_inflection(&last.key, &ending.key) || is_inflection(&ending.key, &last.key);
        // A lone word that was written as a name is another's name, unless it sounds just the same.
        let vowelless = |key: &str| key.trim_end_matches(['a', 'e', 'o']).to_owned();
        let is_other_name = anchor.is_none()
            && wrong.len() == 1
            && meant.len() == 1
            && last.is_capitalised
            && (syllables(&heard) != syllables(&name)
                || (heard.len() == name.len() && vowelless(&heard) == vowelless(&name))
                || (rarest == Rarity::Known && sound_of(&heard) != sound_of(&name)));
        // In a short word, one other sound makes another name, as `Wen` is beside `Wei`.
        let is_other_short_name =
            wrong.len() == 1 && last.is_capitalised && wanted <= 4 && sound_of(&heard) != sound_of(&name);
        let is_right = is_other_name
            || is_other_short_name
            || (differs_in_number && ending.rarity == Rarity::Common)
            || is_inflection(&heard, &name)
            || (is_inflection(&name, &heard) && anchor.is_some())
            || (is_listed && anchor.is_none());
        // If no word of the name was heard right, a chance likeness is likelier, so the margin doubles.
        (!is_right).then_some(base + self.crowding * if anchor.is_some() { 1.0 } else { 2.0 })
    }
}
