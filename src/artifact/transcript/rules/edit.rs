//! A replacement in a segment's text, cut down to what really changes.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub span: Range<usize>,
    pub text: String,
}

/// Words, and the runs of whitespace between them.
pub fn tokens(text: &str) -> Vec<&str> {
    let mut rest = text;
    let next = || {
        let is_space = rest.chars().next()?.is_whitespace();
        let end = rest.find(|c: char| c.is_whitespace() != is_space).unwrap_or(rest.len());
        let token = &rest[..end];
        rest = &rest[end..];
        Some(token)
    };
    std::iter::from_fn(next).collect()
}

/// How many items two lists share at their start, and then at their end.
fn shared_ends<T: PartialEq>(old: &[T], new: &[T]) -> (usize, usize) {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    (head, old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count())
}

/// The edits that turn `old`, which starts at `start`, into `new`. Words are replaced one by one
/// where they pair up, so that each keeps its own time, tags and line.
pub fn between(start: usize, old: &str, new: &str) -> Vec<TextEdit> {
    let old = tokens(old);
    let new = tokens(new);
    let (head, tail) = shared_ends(&old, &new);
    let mut at = start + old[..head].concat().len();
    let old = &old[head..old.len() - tail];
    let new = &new[head..new.len() - tail];
    let is_space = |tokens: &[&str]| tokens.first().map(|token| token.trim().is_empty());
    if old.len() != new.len() || is_space(old) != is_space(new) {
        return vec![TextEdit { span: at..at + old.concat().len(), text: new.concat() }];
    }
    let within_word = |(old, new): (&&str, &&str)| {
        let [from, to] = [old, new].map(|word| word.chars().collect::<Vec<_>>());
        let (head, tail) = shared_ends(&from, &to);
        let bytes = |chars: &[char]| chars.iter().map(|c| c.len_utf8()).sum::<usize>();
        let span = at + bytes(&from[..head])..at + bytes(&from[..from.len() - tail]);
        at += old.len();
        (old != new).then(|| TextEdit { span, text: to[head..to.len() - tail].iter().collect() })
    };
    old.iter().zip(new).filter_map(within_word).collect()
}

/// `edits` must be in order, and must not overlap.
pub fn spliced(text: &str, edits: &[TextEdit]) -> String {
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for edit in edits {
        result.extend([&text[done..edit.span.start], &edit.text]);
        done = edit.span.end;
    }
    result + &text[done..]
}

pub fn sort(edits: &mut [TextEdit]) {
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_differs_is_replaced() {
        let edit = |span, text: &str| TextEdit { span, text: text.to_owned() };
        assert_eq!(between(10, "to Brett Ponten", "to Bret Ponton"), [edit(17..18, ""), edit(23..24, "o")]);
        assert_eq!(between(0, "a nova tech b", "a NovaTech b"), [edit(2..11, "NovaTech")]);
        assert_eq!(between(0, "the the", "the"), [edit(3..7, "")]);
    }
}
