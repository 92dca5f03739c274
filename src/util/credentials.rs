//! Finds credentials by their form, since output and source files may hold some that are not in our environment.

use std::ops::Range;

use regex::{Captures, Regex, regex};

pub const REDACTED: &str = "[redacted]";
/// A shorter value of a name such as `token` is more often a count or an identifier than a key.
const SHORTEST_KEY: usize = 16;
/// In a source file, a shorter value of a name such as `password` is more often a flag, a count or a type.
const SHORTEST_PASSWORD: usize = 6;
/// The parts of a name such as `user_profile_v2` are shorter than this, and the last part of a UUID is not.
const SHORTEST_RANDOM_RUN: usize = 12;
/// How far a value is read, which keeps a minified file from costing quadratic time.
const LONGEST_VALUE: usize = 4096;

fn names_password(name: &str) -> bool {
    regex!(
        r"(?i)password|passwd|passphrase|(?:^|[-_])secret(?:[-_]|$)|[-_](?:pass|pwd)(?:[-_]|$)|^(?-i:PASS)$"
    )
    .is_match(name)
}

/// Whether a variable's name says that it holds a password, a key or a token.
pub fn names_credential(name: &str) -> bool {
    names_password(name)
        || regex!(r"(?i:token|credentials?|(?:api|access|private)[-_]?key|[-_]auth)$|_KEY$").is_match(name)
}

/// The password in a URL.
pub fn password_in(url: &str) -> Option<&str> {
    Some(regex!(r"://[^\s/:@]*:([^\s/]+)@").captures(url)?.get(1)?.as_str())
}

fn key_block() -> &'static Regex {
    regex!(r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z)")
}

/// The tokens of well-known shapes.
fn tokens_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    let token = regex!(
        r"(?-u)\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|sk-|[sr]k_live_|AIza|npm_|pypi-AgE|hf_|gsk_|xai-)[\w-]{24,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)"
    );
    // Names such as `hf_hub_download_with_retries` have a token's prefix and no digit.
    let is_random = |word: &str| word.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase());
    token.find_iter(text).filter(move |found| is_random(found.as_str())).map(|found| found.range())
}

/// Redacts what a program printed, where hiding too much costs little.
pub fn redact_by_look(text: &str) -> String {
    let prefixed = regex!(
        r#"(://[^\s/:@]*:)[^\s/]+(@)|((?i:authorization)["']?: *["']?(?:Bearer|Basic|token) )[\w.~+/=-]+|(https?://)[A-Za-z0-9_-]{20,}(@)"#
    );
    let assignment = regex!(
        r#"([A-Za-z0-9_-]*(?i:pass|pwd|secret|token|credential|key|auth)[A-Za-z0-9_-]*)(["']? ?[=:] ?)("[^"\n]*"|'[^'\n]*'|[^\s"'\\&]+)"#
    );
    let assigned = |found: &Captures<'_>| {
        let name = &found[1];
        let between = &found[2];
        let value = &found[3];
        let quote = if value.starts_with(['"', '\'']) { &value[..1] } else { "" };
        // A traceback also shows code, such as `token = next_token`, and a model needs to read that.
        let is_code = quote.is_empty() && value.contains('(');
        let has_digit = value.contains(|c: char| c.is_ascii_digit());
        let is_secret = match between {
            "=" if names_password(name) || !name.contains(char::is_lowercase) => true,
            _ if names_password(name) && name != "PASS" => has_digit || !quote.is_empty(),
            _ => has_digit && value.len() >= SHORTEST_KEY,
        };
        let is_hidden = names_credential(name) && is_secret && !is_code;
        if is_hidden { format!("{name}{between}{quote}{REDACTED}{quote}") } else { found[0].to_owned() }
    };
    let text = key_block().replace_all(text, REDACTED);
    let text = redact_spans(&text, &tokens_in(&text).collect::<Vec<_>>());
    let text = prefixed.replace_all(&text, format!("$1$3$4{REDACTED}$2$5"));
    assignment.replace_all(&text, assigned).into_owned()
}

/// Redacts a source file, or words that may quote one. Its lines keep their numbers.
pub fn redact_source(text: &str) -> String {
    redact_spans(text, &credentials_in(text))
}

/// The spans are in order, and do not overlap.
pub fn redact_spans(text: &str, spans: &[Range<usize>]) -> String {
    let mut redacted = String::new();
    let mut done = 0;
    for span in spans {
        redacted.extend([&text[done..span.start], REDACTED]);
        done = span.end;
    }
    redacted + &text[done..]
}

/// The credentials of a source file, in order. Only literal values count, since the code that handles
/// credentials must stay readable. None holds whitespace, so layout does not change what is found.
pub fn credentials_in(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<_> = tokens_in(text).collect();
    for block in key_block().find_iter(text) {
        // Code that only mentions a key's first line has no such runs after it.
        let encoded =
            regex!(r"([A-Za-z0-9][A-Za-z0-9+/=]{39,})|([A-Za-z0-9][A-Za-z0-9+/=]{3,})(?:\s|\\[rn])+-----END");
        let runs = encoded.captures_iter(block.as_str()).filter_map(|found| found.get(1).or(found.get(2)));
        spans.extend(runs.map(|run| block.start() + run.start()..block.start() + run.end()));
    }
    let prefixed = regex!(
        r#"://[^\s/:@"']*:([^\s/"']+)@|(?i:authorization)["']?: *["']?(?:Bearer|Basic|token) +([A-Za-z0-9.~+/=_-]{16,})|https?://([A-Za-z0-9_-]{20,})@"#
    );
    let values = prefixed.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
    spans.extend(values.filter(|value| !is_placeholder(value.as_str())).map(|value| value.range()));
    let assignment = regex!(
        r#"([A-Za-z0-9_-]*(?i-u:pass|pwd|secret|token|credential|key|auth)[A-Za-z0-9_-]*)\\?["']?\]?(: *&?[A-Za-z]+ += +|[ \t]*(?::=|=>|[=:])[ \t]*)(\\?["'`])?"#
    );
    spans.extend(assignment.captures_iter(text).filter_map(|found| assigned_credential(text, &found)));
    spans.retain(|span| !text[span.clone()].contains(REDACTED));
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    spans
}

/// Whether a value only says where a credential comes from, as `$TOKEN`, `<key>`, a path or `DB_PASSWORD` do.
fn is_placeholder(value: &str) -> bool {
    regex!(r"^(?:[$<{%/~*\[=:]|\.\.?/|[A-Z]+(?:_[A-Z]+)+$|(?i:pass)$)|\$\{|\{\{|://").is_match(value)
        || (names_credential(value) && !value.contains(|c: char| c.is_ascii_digit()))
}

/// Whether a value has a long run of mixed letters and digits, as an encoded key has and a name or a path has not.
fn looks_encoded(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        let numbers = run.split(char::is_alphabetic).filter(|digits| !digits.is_empty()).count();
        run.len() >= SHORTEST_RANDOM_RUN && numbers > 1 && run.contains(char::is_uppercase)
    })
}

/// The value that follows a name, its `=` or `:`, and perhaps a quotation mark, if it is a credential.
fn assigned_credential(text: &str, found: &Captures<'_>) -> Option<Range<usize>> {
    let name = &found[1];
    let is_password =
        regex!(r"(?i-u:password|passwd|passphrase|secret(?:[-_]?key)?|[-_](?:pass|pwd))$").is_match(name);
    if !is_password && !names_credential(name) {
        return None;
    }
    let start = found.get(0)?.end();
    let rest = &text[start..];
    let ends_value = |c: char| c.is_whitespace() || "\"'`\\".contains(c);
    let length = rest.chars().take(LONGEST_VALUE).take_while(|c| !ends_value(*c)).map(char::len_utf8).sum();
    let is_quoted = found.get(3).is_some();
    let value =
        if is_quoted { &rest[..length] } else { rest[..length].trim_end_matches([',', ';', '.', ')', '}']) };
    let is_sentence = is_quoted && rest[length..].starts_with(char::is_whitespace);
    let is_code = !is_quoted
        && regex!(r"^&?[A-Za-z_][A-Za-z0-9_]*(?:[(\[<]|::|->|(?:\??\.[A-Za-z_][A-Za-z0-9_]*)+(?:[(\[!]|$))")
            .is_match(value);
    // A key may start with a slash as a path does, or have dots as a field does.
    let is_key = regex!(r"^[A-Za-z0-9/][A-Za-z0-9/+=._-]*$").is_match(value) && looks_encoded(value);
    // A variable or a type that ends a statement or a field, as in `password: Argon2Hash,`.
    let is_name = !is_quoted
        && found[2].ends_with(' ')
        && regex!(r"^[!&]?[A-Za-z_][A-Za-z0-9_]*(?:;|,\r?(?:\n|$))").is_match(rest);
    if is_sentence || (!is_key && (is_code || is_name || is_placeholder(value))) {
        return None;
    }
    let numbers = value.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).count();
    // A bare word may be a variable or a type, except in the `NAME=value` of an environment.
    let is_literal = is_quoted || (&found[2] == "=" && !name.contains(char::is_lowercase));
    let is_secret = if is_password {
        value.len() >= SHORTEST_PASSWORD && (is_literal || numbers > 0)
    } else {
        value.len() >= SHORTEST_KEY
            && numbers > usize::from(!is_literal)
            && value.contains(char::is_alphabetic)
            && value.split(['_', '-', '.']).any(|run| run.len() >= SHORTEST_RANDOM_RUN)
    };
    is_secret.then_some(start..start + value.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_found_by_name_in_urls_and_by_shape() {
        let token = format!("gh{}_{}", "p", "a1".repeat(18));
        for (text, secret) in [
            ("DB_PASS=hunter\n", "hunter"),
            ("{'DB_PASS': 'pa(ss'}", "ss"),
            ("host=db password=hunter;tail", "tail"),
            ("'Authorization': 'Bearer abc'", "abc"),
            ("https://abcdefghij0123456789@host", "abcdef"),
            ("URL=postgres://me:p%40ss@db/x", "p%40ss"),
            ("aws_secret_access_key = abcdEFGH12345678/xyz", "abcdEFGH"),
            ("{\"api_key\": \"abcdEFGH12345678\"}", "abcdEFGH"),
            ("> Authorization: Bearer abc.def", "abc.def"),
            (&format!("cloning with {token}."), &token),
            ("-----BEGIN RSA PRIVATE KEY-----\nMIIB\n", "MIIB"),
        ] {
            let redacted = redact_by_look(text);
            assert!(redacted.contains(REDACTED) && !redacted.contains(secret), "{redacted}");
        }
    }

    #[test]
    fn code_and_counts_stay() {
        let text = "token = next_token\nsecret = read_secret_from_file2(path)\n\"input_tokens\": 1234567890123456\n\
                    PWD=/src\nhttp://host:80/a@b\nhf_hub_download_with_retries_and_more\nPASS: 3\nsort_key = user_profile_v2_created";
        assert_eq!(redact_by_look(text), text);
    }

    #[test]
    fn a_source_file_loses_its_literal_credentials_and_keeps_its_lines() {
        let block = format!(
            "-----BEGIN PRIVATE KEY-----\r\n{}\r\nAb==\r\n-----END PRIVATE KEY-----",
            "Ab1/".repeat(16)
        );
        let hidden = "-----BEGIN PRIVATE KEY-----\r\n[redacted]\r\n[redacted]\r\n-----END PRIVATE KEY-----";
        assert_eq!(redact_source(&block), hidden);
        for (text, secret) in [
            ("export DB_PASS=madeup\r\n", "madeup"),
            ("DB=postgres://u:oldpassword1@db/x", "oldpassword1"),
            ("  password:   madeup22", "madeup22"),
            ("const PASSWORD: &str = \"madeup\";", "madeup"),
            (r#"{"text":"password = \"madeup\""}"#, "madeup"),
            ("Key=a;Password=madeup22;", "madeup22"),
            ("config['api_key'] = 'made1up2made3up4'", "made1up2made3up4"),
            ("AWS_SECRET_ACCESS_KEY=/Made1Up2Made3Up4/x", "/Made1Up2Made3Up4/x"),
            ("MAIL_API_KEY=AB.Made1Up2Made3Up4.Made5", "AB.Made1Up2Made3Up4.Made5"),
            ("{password: madeup22, user: me}", "madeup22"),
        ] {
            let redacted = redact_source(text);
            assert_eq!(redacted, text.replace(secret, REDACTED));
            assert_eq!(redact_source(&redacted), redacted);
        }
    }

    #[test]
    fn source_code_that_handles_credentials_stays() {
        let text = "connect(password=password, token=self.token2)\nPASSWORD_MIN_LENGTH=12\nMAX_TOKEN=4096\n\
                    SECRET_KEY=os.environ['KEY']\nDB_PASS=${DB_PASS}\npg://u:$PW@db pg://user:password@db\n\
                    access_token: OAuth2AccessToken,\npassword: String,\n\
                    password: Argon2Hash,\nlet secret = sha256sum;\nTLS_KEY=/Users/me2/Certificates/key\n\
                    \"password\": \"Forgotten your password?\"\n\
                    CACHE_KEY = 'user_profile_v2_created'\nif line == '-----BEGIN PRIVATE KEY-----':\n    load()\n";
        assert_eq!(redact_source(text), text);
    }
}
