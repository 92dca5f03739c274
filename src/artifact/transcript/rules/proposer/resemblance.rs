//! Finds runs of words that are probably a misspelled name of the glossary.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::guards::{ending, is_in_other_name, is_name_of_its_own, is_ordinary_speech};
use super::shape::{Shape, sound_of};
use super::words::{Rarity, Word, is_frequent, words};
use crate::artifact::transcript::rules::glossary::Term;

/// A name is seldom heard as more words than this.
const LONGEST: usize = 6;
const SHORT_LIST: usize = 100;
const SAME_LETTERS: f64 = 0.99;
/// The confidence of a guess that is only shown. It is below the built-in workflow's `min_confidence`.
pub const SUGGESTION: f64 = 0.5;

/// Some text that should probably be the glossary's `spelling`.
pub struct Match {
    pub span: Range<usize>,
    pub spelling: String,
    pub confidence: f64,
    pub reason: &'static str,
}

struct Name {
    spelling: String,
    words: Vec<Word>,
    shape: Shape,
    is_guessable: bool,
    is_part: bool,
    /// Its key with `&` spelled as it is spoken: `and`, or `n`.
    spoken: Option<[String; 2]>,
}

/// A glossary's names, indexed for approximate matching.
pub struct Lexicon {
    /// By their first sound, which a recogniser seldom gets wrong.
    names: HashMap<Option<char>, Vec<Name>>,
    /// Every word of every name. One of these is right as it stands.
    vocabulary: HashSet<String>,
    /// Added to each threshold for a long glossary, in which more names resemble a word by chance.
    crowding: f64,
}

fn first_sound(key: &str) -> Option<char> {
    sound_of(key).chars().next()
}

pub(super) fn is_all_words(spelling: &str, words: &[Word]) -> bool {
    let Some((first, last)) = words.first().zip(words.last()) else { return false };
    first.span.start == 0 && matches!(&spelling[last.span.end..], "" | ".")
}

/// Runs of vowels, less a silent `e`. Sound codes leave vowels out, and would take Erica for Eric.
fn syllables(key: &str) -> usize {
    let sounded = key.strip_suffix('e').unwrap_or(key);
    sounded.split(|c| !"aeiouy".contains(c)).filter(|run| !run.is_empty()).count()
}

impl Name {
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
        let is_guessable = shape.length >= 4 && !shape.key.contains(|c: char| c.is_numeric() || c == '&');
        let spoken = shape.key.contains('&').then(|| ["and", "n"].map(|said| shape.key.replace('&', said)));
        // A name's final full stop is dropped, since the transcript's own may also end the sentence.
        let spelling = spelling.trim_end_matches('.').to_owned();
        Some(Self { spelling, words, shape, is_guessable, is_part: false, spoken })
    }
}

impl Lexicon {
    pub fn new(terms: &[Term]) -> Self {
        let (mut names, mut vocabulary) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        let whole =
            Vec::from_iter(terms.iter().flat_map(Term::spellings).filter_map(|spelling| Name::new(spelling)));
        // People are often called by one of their names, so in a short glossary each rare word is a name too.
        let mut known = HashSet::<_>::from_iter(whole.iter().map(|name| name.shape.key.clone()));
        let is_rare = |it: &&Word| it.rarity == Rarity::Unknown && it.is_capitalised && it.key.len() >= 5;
        let parts = whole.iter().filter(|_| terms.len() <= SHORT_LIST).flat_map(|name| {
            name.words.iter().filter(is_rare).filter_map(|word| Name::new(&name.spelling[word.span.clone()]))
        });
        let parts = parts.filter(|part| known.insert(part.shape.key.clone()));
        let parts = Vec::from_iter(parts.map(|part| Name { is_part: true, ..part }));
        for name in whole.into_iter().chain(parts) {
            vocabulary.extend(name.words.iter().map(|word| word.key.clone()));
            names.entry(first_sound(&name.shape.key)).or_default().push(name);
        }
        Self { names, vocabulary, crowding: 0.06 * (terms.len() as f64 / 50.0).log10().max(0.0) }
    }

    pub(super) fn matches(&self, text: &str) -> Vec<Match> {
        let (words, mut matches) = (words(text), Vec::new());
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
    fn best(&self, text: &str, words: &[Word], run: Range<usize>, names: &[Name]) -> Option<Match> {
        let heard = &words[run.clone()];
        let (span, shape) = (heard.first()?.span.start..heard.last()?.span.end, Shape::of(heard));
        let rated =
            Vec::from_iter(names.iter().filter_map(|name| Some((self.rate(heard, &shape, name)?, name))));
        let &(confidence, name) = rated.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let is_right = rated.iter().any(|(_, name)| name.spelling == text[span.clone()]);
        let is_rivalled =
            rated.iter().any(|(near, it)| confidence - near < 0.03 && it.shape.key != name.shape.key);
        if is_right || is_rivalled || (name.is_part && is_in_other_name(words, run.start, Rarity::Common)) {
            return None;
        }
        let is_anchored = heard.iter().any(|word| name.words.iter().any(|it| it.key == word.key));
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
        let (confidence, reason) = if is_suffix || (is_guess && is_doubtful) {
            (SUGGESTION, "it sounds like this name, but may be right as it is")
        } else if is_guess {
            (confidence, "it is spelled and sounds like this name")
        } else {
            (confidence, "the glossary's case and spacing")
        };
        let kept = ending(&shape.key, &name.shape.key).filter(|_| is_guess).unwrap_or_default();
        Some(Match { span, spelling: format!("{}{kept}", name.spelling), confidence, reason })
    }

    /// The confidence that the words `heard` are a mistake for `name`; `None` if it is too low.
    fn rate(&self, heard: &[Word], shape: &Shape, name: &Name) -> Option<f64> {
        let (length, wanted) = (shape.length, name.shape.length);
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
        // Short names and acronyms resemble too many words to be guessed. The lengths must be close, so that
        // a part of a name is not replaced by the whole.
        let is_comparable =
            length.min(wanted) * 10 >= length.max(wanted) * 7 && heard.len() <= name.words.len() + 2;
        if !name.is_guessable || !is_comparable || shape.likeness_of_spelling(&name.shape) < 0.5 {
            return None;
        }
        let head = heard.iter().zip(&name.words).take_while(|(a, b)| a.key == b.key).count();
        let pairs = heard[head..].iter().rev().zip(name.words[head..].iter().rev());
        let tail = pairs.take_while(|(a, b)| a.key == b.key).count();
        let (wrong, meant) = (&heard[head..heard.len() - tail], &name.words[head..name.words.len() - tail]);
        let anchors = name.words[..head].iter().chain(&name.words[name.words.len() - tail..]);
        let needed = self.threshold(wrong, meant, anchors.map(|word| word.rarity).max())?;
        let likeness = shape.likeness(&name.shape);
        // A first or last word that adds nothing to the likeness is not part of the name.
        let is_spare = |rest: &[Word]| heard.len() > 1 && Shape::of(rest).likeness(&name.shape) >= likeness;
        (likeness >= 0.7
            && Shape::of(wrong).likeness(&Shape::of(meant)) >= needed
            && !is_spare(&heard[1..])
            && !is_spare(&heard[..heard.len() - 1]))
        .then_some(likeness.min(SAME_LETTERS - 0.04) - if name.is_part { 0.1 } else { 0.0 })
        .filter(|confidence| *confidence >= 0.7)
    }

    /// Whether words that have a name's letters should get its case and spacing. Ordinary words should not,
    /// unless capitals or a rare spelling suggest that the name was meant.
    fn is_respelling(&self, heard: &[Word], name: &Name) -> bool {
        let rarest = |words: &[Word]| words.iter().map(|word| word.rarity).max();
        let is_regrouped = heard.len() != name.words.len();
        match rarest(heard) {
            Some(Rarity::Unknown) => true,
            _ if !name.spelling.is_ascii() && heard.iter().all(|it| it.is_capitalised) => true,
            _ if is_regrouped => {
                rarest(&name.words) == Some(Rarity::Unknown)
                    && (heard.iter().all(|it| it.is_capitalised)
                        || (name.shape.length > 5
                            && heard.iter().any(|it| it.is_namelike || it.rarity > Rarity::Common)))
            }
            rarest => {
                heard.len() > 1 && rarest == Some(Rarity::Known) && heard.iter().any(|it| it.is_namelike)
            }
        }
    }

    /// How alike the `wrong` words and those that are `meant` must be, given the rarest word of
    /// the name that was heard right. `None` if no likeness is enough.
    fn threshold(&self, wrong: &[Word], meant: &[Word], anchor: Option<Rarity>) -> Option<f64> {
        let rarest = wrong.iter().map(|word| word.rarity).max().filter(|_| !meant.is_empty())?;
        let is_namelike = wrong
            .iter()
            .any(|word| word.is_namelike || (word.is_capitalised && word.rarity > Rarity::Common));
        let means_ordinary = meant.iter().all(|word| word.rarity == Rarity::Common);
        let wanted: usize = meant.iter().map(|word| word.key.len()).sum();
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
            [wrong, meant].map(|words| String::from_iter(words.iter().map(|it| it.key.as_str())));
        let is_inflection = |a: &str, b: &str| {
            a.strip_prefix(b).is_some_and(|end| {
                ["es", "ed", "ing", "n", "an", "ian", "er", "ers", "ese"].contains(&end)
                    || (end == "s" && !b.ends_with('s'))
            })
        };
        let is_listed =
            wrong.iter().all(|word| word.rarity > Rarity::Common && self.vocabulary.contains(&word.key));
        let (last, ending) = (wrong.last()?, meant.last()?);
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
