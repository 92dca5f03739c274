//! What a verification of documents has found, for people.

use anstyle::Style;

use super::printing::print;
use super::style::{BAD, DOUBTFUL, GOOD, paint, printable};
use crate::cli::audit::Conclusions;

/// How many unchanged words stand on each side of a correction.
const CONTEXT: usize = 8;

pub fn conclusions(Conclusions { corrected, unknown }: &Conclusions) {
    for it in corrected {
        print(format_args!("\n{}:{}: {}", printable(&it.file), it.line, paint(GOOD, "corrected")));
        let pairs = match it.before.len() == it.after.len() {
            true => it.before.iter().cloned().zip(it.after.iter().cloned()).collect(),
            false => vec![(it.before.join(" "), it.after.join(" "))],
        };
        for (before, after) in pairs {
            let [before, after] = differing(&before, &after);
            side(BAD, '-', &before);
            side(GOOD, '+', &after);
        }
    }
    for it in unknown {
        print(format_args!(
            "\n{}:{}: {}: {}",
            printable(&it.file),
            it.line,
            paint(DOUBTFUL, "unknown"),
            printable(&it.reason)
        ));
        print(format_args!("    {}", printable(&it.starts)));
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
    let [old, new] = [before, after].map(|text| Vec::from_iter(text.split_whitespace()));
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
