//! What a verification of documents has found, for people.

use anstyle::Style;

use super::printing::print;
use super::style::{BAD, DOUBTFUL, GOOD, paint, printable};
use crate::cli::audit::{Conclusions, CorrectedPassages, Unknown};

/// How many unchanged words stand on each side of a correction.
const CONTEXT: usize = 8;

pub fn conclusions(Conclusions { corrected, unknown }: &Conclusions) {
    for CorrectedPassages { file, line, before, after } in corrected {
        print(format_args!("\n{}:{line}: {}", printable(file), paint(GOOD, "corrected")));
        let pairs = if before.len() == after.len() {
            before.iter().cloned().zip(after.iter().cloned()).collect()
        } else {
            vec![(before.join(" "), after.join(" "))]
        };
        for (before, after) in pairs {
            let [before, after] = differing(&before, &after);
            side(BAD, '-', &before);
            side(GOOD, '+', &after);
        }
    }
    for Unknown { file, line, starts, reason } in unknown {
        let word = paint(DOUBTFUL, "unknown");
        print(format_args!("\n{}:{line}: {word}: {}", printable(file), printable(reason)));
        print(format_args!("    {}", printable(starts)));
    }
    if corrected.len() + unknown.len() > 0 {
        print("");
    }
}

fn side(style: Style, sign: char, words: &str) {
    if !words.is_empty() {
        print(paint(style, format!("  {sign} {}", printable(words))));
    }
}

/// Both texts without the words that they share at either end, but for a few.
fn differing(before: &str, after: &str) -> [String; 2] {
    let [old, new] = [before, after].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let [start, end] = [start, end].map(|shared| shared.saturating_sub(CONTEXT));
    let [opening, closing] = [(start, "… "), (end, " …")].map(|(cut, mark)| if cut > 0 { mark } else { "" });
    [old, new].map(|words| format!("{opening}{}{closing}", words[start..words.len() - end].join(" ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_passage_is_cut_to_what_changed() {
        let text = |word| format!("{} {word} z", "a ".repeat(20));
        assert_eq!(differing(&text("60"), &text("30")), ["… a a a a a a a a 60 z", "… a a a a a a a a 30 z"]);
        assert_eq!(differing("a a", "a"), ["a a", "a"]);
    }
}
