//! Text that many files share for reasons of law or habit, and that so shows no kinship between two of them.

use regex::regex;

use crate::util::text::name_of;

/// Whether files of this name are much the same wherever they are.
pub fn has_boilerplate_name(path: &str) -> bool {
    let legal = regex!(
        r"(?i)^(?:(?:un)?licen[cs]e|copying|copyright|notice|patents|code[-_]of[-_]conduct)(?:[-.][a-z]+[-.\d]*)?$"
    );
    let source = regex!(r"\.(?:rs|go|py|[jt]sx?|rb|java|c|h|cpp|cs|php|sh)$");
    let name = name_of(path);
    (legal.is_match(name) && !source.is_match(name))
        || [".gitkeep", ".keep", ".gitignore", ".gitattributes", "py.typed"].contains(&name)
}

/// A file's text after its opening comment, if that is a licence notice.
pub fn without_notice(text: &str) -> &str {
    let comment = regex!(r"\A\s*(?:/\*(?s:.*?)\*/|<!--(?s:.*?)-->|(?:(?:#|//|--|;).*\n?)+)");
    let is_notice = |it: &regex::Match<'_>| regex!(r"(?i-u)copyright|spdx-|licensed").is_match(it.as_str());
    comment.find(text).filter(is_notice).map_or(text, |notice| &text[notice.end()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_licence_is_told_from_code_about_licences() {
        for path in ["a/LICENSE", "Licence.txt", "LICENSE-APACHE", "COPYING.md", "a/.gitkeep"] {
            assert!(has_boilerplate_name(path), "{path}");
        }
        for path in ["src/license.rs", "notice_board.md", "license/main.go"] {
            assert!(!has_boilerplate_name(path), "{path}");
        }
    }

    #[test]
    fn only_a_comment_that_is_a_notice_is_left_out() {
        assert_eq!(without_notice("# Copyright A\r\n# Terms\r\nrun()\r\n"), "run()\r\n");
        assert_eq!(without_notice("/* SPDX-License-Identifier: MIT */\nrun();"), "\nrun();");
        assert_eq!(without_notice("// Runs it.\nrun();"), "// Runs it.\nrun();");
    }
}
