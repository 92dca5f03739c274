//! Colours, and text that is safe to show.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const HINT: Style = AnsiColor::Cyan.on_default().bold();

/// Text from a model, a worker or a fetched run, with nothing left that a terminal would obey.
pub fn printable(text: impl Display) -> String {
    text.to_string().replace("\r\n", "\n").replace(is_obeyed, "\u{fffd}")
}

pub fn is_obeyed(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Paints text that may be anyone's.
pub fn painted(style: Style, text: impl Display) -> String {
    paint(style, printable(text))
}

/// ` (text)`, or nothing if there is no text.
pub fn in_brackets(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(" ({text})") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_carriage_returns_do_not_reach_the_terminal() {
        assert_eq!(printable("a\x1b[2J\rb\u{9b}\r\n\tc"), "a\u{fffd}[2J\u{fffd}b\u{fffd}\n\tc");
    }
}
