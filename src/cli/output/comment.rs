//! What a verification has found, as a short comment for a pull request.
//!
//! Whatever a model or a commit said stands in a fence, where it cannot mention anyone or load an image.

use super::run::phase_word;
use crate::cli::audit::{Conclusions, Phase, ShownText, Status};
use crate::util::text::{commas, count, fenced, shorten};

/// How many items of each kind are shown.
const LISTED: usize = 10;

pub fn comment(status: &Status, conclusions: Option<&Conclusions>, result: Option<&ShownText>) -> String {
    let corrected = conclusions.iter().flat_map(|it| &it.corrected);
    let headline =
        headline(status, corrected.clone().count(), result.is_some_and(|it| it.name.file().is_none()));
    let mut text = format!("### git correx: {headline}\n\n");
    text.extend(
        status.verification.iter().map(|it| format!("At {}: {}.\n", status.source.short(), it.coverage)),
    );
    let side = |sign: char, passages: &[String]| {
        String::from_iter(passages.iter().map(|it| format!("\n{sign} {}", shorten(it, 600))))
    };
    let corrections = corrected
        .map(|it| format!("{}:{}{}{}", it.file, it.line, side('-', &it.before), side('+', &it.after)));
    text += &section("Corrected", corrections.collect());
    text += &section(
        "Open blockers",
        status.blockers.iter().map(|it| format!("{}: {}", it.to, it.text)).collect(),
    );
    let unknown = conclusions.iter().flat_map(|it| &it.unknown);
    text += &section("Unknown", unknown.map(|it| format!("{}: {}", it.starts, it.reason)).collect());
    text += &section("Limits", status.limits.iter().map(|it| it.text.clone()).collect());
    text += &section(
        "Report",
        Vec::from_iter(result.filter(|it| it.name.file().is_none()).map(|it| it.text.clone())),
    );
    let is_corrected = |result: &&ShownText| {
        conclusions.is_some_and(|it| it.corrected.iter().any(|it| it.file == result.name))
    };
    text.extend(result.filter(is_corrected).map(|it| {
        format!("\n<details><summary>The corrected text</summary>\n\n{}\n</details>\n", fenced(&it.text))
    }));
    text
}

/// It must not read as a pass for more than was backed.
fn headline(status: &Status, corrections: usize, is_report: bool) -> String {
    if !matches!(status.state, Phase::Accepted | Phase::Published) {
        return format!("not verified, since the run is {}", phase_word(status.state).1);
    }
    let coverage = status.verification.as_ref().map(|it| it.coverage).unwrap_or_default();
    let open = coverage.unknown + coverage.unchecked + coverage.changed;
    let parts = [
        status.test_failed.then(|| "the tests failed".to_owned()),
        Some(if is_report { "a report".to_owned() } else { count(corrections, "correction") }),
        Some(format!("{} backed", count(coverage.backed, "passage"))),
        (open > 0).then(|| format!("{open} not")),
    ];
    commas(parts.into_iter().flatten())
}

fn section(title: &str, mut items: Vec<String>) -> String {
    let more = items.len().saturating_sub(LISTED);
    items.truncate(LISTED);
    items.extend((more > 0).then(|| format!("… and {more} more")));
    if items.is_empty() { String::new() } else { format!("\n**{title}**\n\n{}", fenced(&items.join("\n\n"))) }
}
