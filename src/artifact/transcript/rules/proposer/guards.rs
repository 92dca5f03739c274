//! What a word's surroundings and ending say against a guess.

use super::shape::{Shape, sound_of};
use super::words::{Rarity, SpokenWord};
use crate::artifact::transcript::rules::glossary::APOSTROPHES;

/// More capitals than an acronym has.
const SHOUTED_LETTERS: usize = 6;
/// Common words of up to this many letters, such as `the` and `of`, join a phrase, and are seldom in a name.
const PARTICLE_LETTERS: usize = 3;

/// Whether a text is written in capitals, apart from a note such as `[Applause]` and under one letter in ten.
pub fn is_in_capitals(text: &str) -> bool {
    let spoken = regex::regex!(r"\[[^\]]*\]|\([^)]*\)").replace_all(text, "");
    let [upper, lower] = [char::is_uppercase, char::is_lowercase].map(|case| spoken.matches(case).count());
    upper >= SHOUTED_LETTERS && upper > lower * 10
}

/// Whether the word at `index` stands with another name, as in `Thomas Edison` or `Catherine the Great`.
/// That name must have the rarity `least` or more.
pub fn is_in_other_name(words: &[SpokenWord], index: usize, least: Rarity) -> bool {
    const TITLES: [&str; 8] = ["mr", "mrs", "ms", "miss", "dr", "prof", "professor", "doctor"];
    let is_name =
        |word: &SpokenWord| word.may_be_name() && word.rarity >= least && !TITLES.contains(&&*word.key);
    let after = |steps: usize| words.get(index + steps).filter(|word| word.is_joined);
    let links = |word: &SpokenWord| ["the", "of", "van", "von", "de", "da", "di"].contains(&&*word.key);
    (words[index].is_joined && is_name(&words[index - 1]))
        || after(1).is_some_and(|next| is_name(next) || (links(next) && after(2).is_some_and(is_name)))
}

/// Whether the words read well as they stand, so that a likeness to a name is probably chance.
pub fn is_ordinary_speech(heard: &[SpokenWord], likeness: f64) -> bool {
    let is_marked = |word: &SpokenWord| word.is_namelike && word.key.len() > 1;
    let is_particle = |word: &&SpokenWord| {
        word.rarity == Rarity::Common && !word.is_capitalised && word.key.len() <= PARTICLE_LETTERS
    };
    if heard.iter().all(|word| word.rarity == Rarity::Common) || heard.iter().filter(is_particle).count() > 1
    {
        return true;
    }
    let has_unknown = heard.iter().any(|word| word.rarity == Rarity::Unknown);
    let least_likeness = match heard {
        [word] if word.is_capitalised => 0.0,
        // An unknown word in lower case is more often jargon than a name.
        [_] => 0.85,
        // Several words offer more ways to resemble a name by chance.
        _ => 0.9,
    };
    // In `use Brandfolder`, the capital marks where a name begins, and it is not at the first word.
    let starts_before_name =
        heard.first().is_some_and(|word| !word.is_capitalised && word.rarity == Rarity::Common);
    let is_unlike = likeness < least_likeness;
    if heard.iter().any(is_marked) { starts_before_name && is_unlike } else { !has_unknown || is_unlike }
}

/// Whether capitalised words may well be someone else's name, as `Miller` is beside `Müller`. A recogniser that
/// mishears a name writes a word that it knows only if the first vowel is the same. A lone word has no
/// neighbour to bear it out, so it must also keep most of the name's letters.
pub fn is_name_of_its_own(heard: &[SpokenWord], name: &[SpokenWord]) -> bool {
    let first_vowel = |word: &SpokenWord| word.key.chars().find(|c| "aeiouy".contains(*c));
    let is_other_word = |(own, theirs): (&SpokenWord, &SpokenWord)| {
        own.rarity < Rarity::Unknown && first_vowel(own) != first_vowel(theirs)
    };
    let is_unlike = || {
        let [own, theirs] = [heard, name].map(Shape::of);
        let sounds_same = name.len() == 1 && sound_of(&own.key) == sound_of(&theirs.key);
        let least_shared_letters = if sounds_same { 0.7 } else { 0.8 };
        own.likeness_of_spelling(&theirs) < least_shared_letters
    };
    heard.iter().all(|word| word.is_capitalised)
        && (heard.iter().zip(name).next_back().is_some_and(is_other_word) && heard.len() <= name.len()
            || (heard.len() == 1 && is_unlike()))
}

/// Whether words of `text` that have the letters of the `name` may still be something else: a name with other
/// accents, as `Rene` is beside `René`, or with other spaces, as `Mary Ann` is beside `Maryann`, or everyday
/// words such as `sales force`.
pub fn may_be_right(text: &str, heard: &[SpokenWord], name: &str, name_words: &[SpokenWord]) -> bool {
    let accents = |text: &str, words: &[SpokenWord]| -> String {
        let letters = words.iter().flat_map(|word| text[word.span.clone()].chars());
        letters.filter(|c| !c.is_ascii() && !APOSTROPHES.contains(c)).flat_map(char::to_lowercase).collect()
    };
    let is_regrouped = heard.len() != name_words.len();
    // `Q and A` is as right as `Q&A`.
    let reads_well = name.contains('&')
        || heard.iter().all(|word| word.is_capitalised)
        || heard.iter().all(|word| word.rarity == Rarity::Common);
    accents(text, heard) != accents(name, name_words) || (is_regrouped && reads_well)
}

/// Whether the `name` lacks a word that was `heard` with capitals inside, as `IBM` and `FaceTime` have. A
/// recogniser writes those only in a name that it knows.
pub fn loses_inner_capitals(heard: &str, name: &str) -> bool {
    let mut words = heard.split(|c: char| !c.is_alphanumeric());
    words.any(|word| word.chars().skip(1).any(char::is_uppercase) && !name.contains(word))
}

/// The ending of the word `heard` that the name lacks, and that must stay when the name replaces the word.
pub fn ending<'a>(heard: &str, name: &str) -> Option<&'a str> {
    let lacks = |sounds: &[&str]| !sounds.iter().any(|sound| name.ends_with(sound));
    let endings = [
        ("s", &["s", "z", "x", "ce", "se", "ze", "sh"][..]),
        ("ing", &["ng", "n", "ne"]),
        ("ed", &["d", "t", "de", "te"]),
    ];
    let (end, _) = endings.into_iter().find(|(end, sounds)| heard.ends_with(end) && lacks(sounds))?;
    (!heard.ends_with("ss")).then_some(end)
}
