//! Finds credentials by their form, since output may hold some that are not in our environment.

use regex::{Captures, regex};

pub const REDACTED: &str = "[redacted]";
/// A shorter value of a name such as `token` is more often a count or an identifier than a key.
const SHORTEST_KEY: usize = 16;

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

pub fn redact_by_look(text: &str) -> String {
    let key_block = regex!(r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z)");
    let token = regex!(
        r"(?-u)\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|sk-|[sr]k_live_|AIza|npm_|pypi-AgE|hf_|gsk_|xai-)[\w-]{24,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)"
    );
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
    let text = key_block.replace_all(text, REDACTED);
    // Names such as `hf_hub_download_with_retries` have a token's prefix and no digit.
    let text = token.replace_all(&text, |found: &Captures<'_>| {
        let is_random = found[0].contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase());
        if is_random { REDACTED } else { &found[0] }.to_owned()
    });
    let text = prefixed.replace_all(&text, format!("$1$3$4{REDACTED}$2$5"));
    assignment.replace_all(&text, assigned).into_owned()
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
}
