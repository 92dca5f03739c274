//! The anchors that a Markdown page offers.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use icu_normalizer::DecomposingNormalizerBorrowed;
use pulldown_cmark::{Event, Tag, TagEnd};
use regex::regex;

use super::inclusion::symlink_target;
use crate::check::regions::within;
use crate::check::scan::Reference;
use crate::page::events;

/// How headings become anchors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slugs {
    GitHub,
    /// Generators differ in what they make of punctuation and accents, and each can be configured. So only
    /// letters and digits are compared.
    Any,
}

pub struct Heading {
    pub level: usize,
    pub title: String,
    /// The id that its author gave it, or else GitHub's.
    pub slug: String,
    /// A hash of the words between it and the next heading, if there are any.
    pub body: Option<u64>,
    /// How many those words are.
    pub length: usize,
}

#[derive(Default)]
pub struct Anchors {
    pub headings: Vec<Heading>,
    /// Whether a build adds content to the page, so that it may have any anchor.
    pub is_open: bool,
    pub is_symlink: bool,
    /// Whether its front matter gives it a title.
    pub has_title: bool,
    exact: HashSet<String>,
    loose: HashSet<String>,
}

/// The anchor of a link, unless it is one that browsers, forges or scripts supply.
pub fn named_by(link: &Reference<'_>) -> Option<String> {
    let anchor = percent_encoding::percent_decode_str(link.anchor?).decode_utf8_lossy().to_lowercase();
    let anchor = anchor.strip_prefix("user-content-").unwrap_or(&anchor);
    let supplied =
        regex!(r"^(?:_?top|readme|l[0-9][-lc0-9]*|fn(?:ref)?[-:]?[0-9].*|gh-.*-only|)$|[=/{}<$!*]");
    (!supplied.is_match(anchor)).then(|| anchor.replace(INVISIBLE, ""))
}

/// Parts of emoji, which stay in a slug or not according to who made it.
const INVISIBLE: [char; 2] = ['\u{fe0f}', '\u{200d}'];

fn github_slug(title: &str) -> String {
    let title = title.to_lowercase().replace(INVISIBLE, "");
    regex!(r"[^\p{L}\p{M}\p{N}\p{Pc} -]").replace_all(&title, "").replace(' ', "-")
}

/// The letters and digits of a text, without their accents.
fn letters(text: &str) -> String {
    let text = DecomposingNormalizerBorrowed::new_nfkd().normalize(text);
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn hash_of_words(text: &str) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    text.split_whitespace().for_each(|word| word.hash(&mut hasher));
    (!text.trim().is_empty()).then(|| hasher.finish())
}

/// Whether a page has an inclusion, a template's tag, a directive or a component, outside its `code`.
fn has_generated_content(text: &str, code: &[Range<usize>]) -> bool {
    let marks = regex!(
        r#"(?m)^\s*::: +\w+(?:\.|\s*$)|^::: +mkdocs|^::\w+[{\[]|-8<-|\{\{ *[#<%]|^\{\{|\{%|\{!|<!-- *@include|<script[ >]|\[!INCLUDE|^import\s[^;'"]*['"]([^'"]+)"#
    );
    let adds_content = |mark: regex::Captures<'_>| {
        let is_stock = regex!(r"^@(?:docusaurus|theme|astrojs)/|\.(?:png|jpe?g|svg|gif|webp|css)$");
        let is_callout = regex!(r"::: +(?:tip|info|note|warning|danger|details|code|raw)\s*$");
        !within(code, mark.get_match().end() - 1)
            && !is_callout.is_match(&mark[0])
            && !mark.get(1).is_some_and(|module| is_stock.is_match(module.as_str()))
    };
    marks.captures_iter(text).any(adds_content)
        || regex!(r"(?m)^(?:```|:::)+ ?\{(?:include|eval-rst|auto|argparse|click)|^(?:openapi|template):")
            .is_match(text)
}

impl Anchors {
    pub fn of(text: &str) -> Self {
        let mut anchors = Self { is_symlink: symlink_target(text).is_some(), ..Self::default() };
        let (mut found, mut code, mut title) = (Vec::new(), Vec::new(), None::<String>);
        let mut images = 0;
        for (event, span) in events(text) {
            match event {
                Event::Start(Tag::Heading { .. }) => title = Some(String::new()),
                Event::End(TagEnd::Heading(level)) => {
                    found.push((level as usize, title.take().unwrap_or_default(), span));
                }
                Event::Start(Tag::Image { .. }) => images += 1,
                Event::End(TagEnd::Image) => images -= 1,
                Event::Text(words) if images == 0 => title.iter_mut().for_each(|it| it.push_str(&words)),
                Event::Code(words) => {
                    title.iter_mut().for_each(|it| it.push_str(&words));
                    code.push(span);
                }
                Event::Start(Tag::CodeBlock(_)) => code.push(span),
                Event::Start(Tag::MetadataBlock(_)) => {
                    let title = regex!(r"(?m)^title:(.*)").captures(&text[span]);
                    anchors.has_title = title.is_some();
                    anchors.loose.extend(title.map(|title| letters(&title[1])));
                }
                _ => {}
            }
        }
        let mut seen = HashMap::new();
        for (index, (level, title, span)) in found.iter().enumerate() {
            let end = found.get(index + 1).map_or(text.len(), |next| next.2.start);
            let slug = anchors.add_title(title, &mut seen);
            let body = text.get(span.end..end).and_then(hash_of_words);
            let length = text.get(span.end..end).map_or(0, |body| body.split_whitespace().count());
            anchors.headings.push(Heading { level: *level, title: title.clone(), slug, body, length });
        }
        anchors.add_markup(text, &code, &mut seen);
        anchors.is_open = anchors.is_symlink || has_generated_content(text, &code);
        anchors
    }

    /// Adds a heading's anchors, and gives the one to write. `seen` counts the slugs so far.
    fn add_title(&mut self, title: &str, seen: &mut HashMap<String, usize>) -> String {
        let own_id = regex!(r"\s*\{(?:/\*|:)?\s*#([^\s}]+)[^}]*\}\s*$").captures(title);
        let words = &title[..own_id.as_ref().map_or(title.len(), |id| id.get_match().start())];
        let base = github_slug(words.trim());
        let count = seen.entry(base.clone()).or_default();
        let number = if *count == 0 { String::new() } else { format!("-{count}") };
        *count += 1;
        // A title that begins or ends with an image keeps the space beside it.
        self.exact.extend([&base, &github_slug(title)].map(|slug| format!("{slug}{number}")));
        let without_emoji = regex!(r":[a-z0-9_+-]+:").replace_all(words, "");
        for form in [words, &without_emoji, &words.replace('&', "and")] {
            let all = letters(&format!("{form}{number}"));
            self.loose.insert(all.chars().filter(char::is_ascii).collect());
            self.loose.insert(all);
        }
        own_id.map_or(base + &number, |id| id[1].to_owned())
    }

    /// Adds ids in HTML and in attribute lists, and headings that CommonMark does not see as such.
    fn add_markup(&mut self, text: &str, code: &[Range<usize>], seen: &mut HashMap<String, usize>) {
        let ids = regex!(
            r#"(?m)\s(?i:id|name)\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s"'>]+))|\{(?:/\*|:)?[^{}#\n]*#([^\s}\\]+)|^\(([^()\s]+)\)="#
        );
        let ids = ids.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
        for id in ids.filter(|id| !within(code, id.start())) {
            self.exact.insert(id.as_str().to_lowercase());
            self.loose.insert(letters(id.as_str()));
        }
        for heading in regex!(r"(?is)<h[1-6][^<>]*>(.*?)</h[1-6]>").captures_iter(text) {
            if !within(code, heading.get_match().start()) {
                self.add_title(&regex!(r"<[^<>]*>").replace_all(&heading[1], ""), seen);
            }
        }
        // Generators also find headings in components and in indented tabs, and some components have titles.
        let lines = regex!(r"(?m)^[ \t]*#{2,6} *(.+)").captures_iter(text);
        let titled = regex!(r#"<[A-Z][^<>]*\stitle="([^"]+)""#).captures_iter(text);
        self.loose.extend(lines.chain(titled).map(|line| letters(&line[1])));
    }

    pub fn has(&self, anchor: &str, slugs: Slugs) -> bool {
        // Python-Markdown numbers the headings of which it keeps no letter.
        let is_loose = || self.loose.contains(&letters(anchor)) || regex!(r"^_[0-9]+$").is_match(anchor);
        self.exact.contains(&anchor.to_lowercase()) || slugs == Slugs::Any && is_loose()
    }

    /// Whether an anchor is a heading's title after those of the headings above it, as some sites make them.
    pub fn has_nested(&self, anchor: &str) -> bool {
        let (wanted, mut above) = (letters(anchor), Vec::<&Heading>::new());
        self.searchable().into_iter().flatten().filter(|it| it.level > 1).any(|heading| {
            above.retain(|outer| outer.level < heading.level);
            above.push(heading);
            above.len() > 1 && String::from_iter(above.iter().map(|it| letters(&it.title))) == wanted
        })
    }

    /// The headings, unless they are too many to search for each broken link.
    pub fn searchable(&self) -> Option<&[Heading]> {
        Some(&self.headings[..]).filter(|all| all.len() <= 300)
    }

    pub fn position(&self, anchor: &str, slugs: Slugs) -> Option<usize> {
        let exact = self.searchable()?.iter().position(|it| it.slug.eq_ignore_ascii_case(anchor));
        let loose = || self.headings.iter().position(|it| letters(&it.slug) == letters(anchor));
        exact.or_else(|| (slugs == Slugs::Any).then(loose)?)
    }

    /// The only heading whose slug has the anchor's letters, or else the only one that holds its words.
    pub fn nearest(&self, anchor: &str) -> Option<&Heading> {
        let headings = self.searchable()?;
        let only = |fits: &dyn Fn(&str) -> bool| {
            let mut fitting = headings.iter().filter(|it| fits(&it.slug));
            fitting.next().filter(|_| fitting.next().is_none())
        };
        let (wanted, words) = (letters(anchor), format!("-{anchor}-"));
        only(&|slug| letters(slug) == wanted).or_else(|| only(&|slug| format!("-{slug}-").contains(&words)))
    }

    /// Whether a slug is that of a title of plain words, which no other heading has.
    pub fn is_plain(&self, slug: &str) -> bool {
        let is_words = |title: &str| regex!(r"^[A-Za-z][A-Za-z0-9]*(?: [A-Za-z0-9]+)*$").is_match(title);
        self.headings
            .iter()
            .any(|it| it.slug == slug && is_words(&it.title) && github_slug(&it.title) == slug)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slugs_are_githubs_with_duplicates_and_ids() {
        let page = Anchors::of(
            "# Use `a_b()` & [more](x)!\n## 🚀 Café\n## Twice\nTwice\n---\n## Own {#mine}\n<a name=Old></a>\n\n<h2 align=\"center\">In <b>HTML</b></h2>\n\n```\n# comment\n<a id=comment>\n```\n",
        );
        for anchor in ["use-a_b--more", "-café", "twice", "twice-1", "mine", "old", "in-html"] {
            assert!(page.has(anchor, Slugs::GitHub), "{anchor}");
        }
        for anchor in ["use-a_b-more", "cafe", "twice_1"] {
            assert!(!page.has(anchor, Slugs::GitHub) && page.has(anchor, Slugs::Any), "{anchor}");
        }
        assert!(!page.has("twice-2", Slugs::Any) && !page.has("comment", Slugs::Any));
    }

    #[test]
    fn a_nested_anchor_follows_the_outline() {
        let page = Anchors::of("# Title\n## Options\n### `max_age`\n## Use\n");
        assert_eq!(
            ["Options-max_age", "Use-max_age", "use"].map(|it| page.has_nested(it)),
            [true, false, false]
        );
    }

    #[test]
    fn generated_content_opens_a_page() {
        for text in ["::: pot.lid", "import A from './_a.mdx'", "{{#include a.md}}", "```{include} a.md\n```"]
        {
            assert!(Anchors::of(text).is_open, "{text}");
        }
        for text in ["::: tip\nx", "import Tabs from '@theme/Tabs'", "```js\nimport a from './a'\n```"] {
            assert!(!Anchors::of(text).is_open, "{text}");
        }
    }
}
