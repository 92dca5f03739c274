//! The anchors that a page offers, and which heading of its next version took the place of one.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use icu_normalizer::DecomposingNormalizerBorrowed;
use percent_encoding::percent_decode_str;
use regex::regex;

use super::Page;

/// A page with more headings is not searched for each broken link, since that would take quadratic time.
const MOST_SEARCHED: usize = 300;
/// Fewer words, such as "Not supported yet.", may stand under any heading.
const TELLING_LENGTH: usize = 12;
/// Two slugs are alike if they share a little more than half of their characters.
const ALIKE: f32 = 0.55;

/// How headings become anchors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slugs {
    GitHub,
    /// Generators differ in what they make of punctuation and accents, and each can be configured. So only
    /// letters and digits are compared.
    Any,
}

#[derive(Clone, Debug)]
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

#[derive(Clone, Debug, Default)]
pub struct Anchors {
    pub headings: Vec<Heading>,
    /// Whether a build adds content to the page, so that it may have any anchor.
    pub is_open: bool,
    /// Whether its front matter gives it a title.
    pub has_title: bool,
    exact: HashSet<String>,
    loose: HashSet<String>,
}

/// The anchor that a link's fragment names, unless browsers, forges or scripts supply it.
pub fn named_by(fragment: &str) -> Option<String> {
    let anchor = percent_decode_str(fragment).decode_utf8_lossy().to_lowercase();
    let anchor = anchor.strip_prefix("user-content-").unwrap_or(&anchor);
    // The top of a page, lines, footnotes and colour themes; then routes, queries and templates.
    let supplied =
        regex!(r"^(?:_?top|readme|l[0-9][-lc0-9]*|fn(?:ref)?[-:]?[0-9].*|gh-.*-only|)$|[=/{}<$!*]");
    // No slug has the invisible joiner of an emoji, and a writer cannot see that a link does.
    (!supplied.is_match(anchor)).then(|| anchor.replace('\u{200d}', ""))
}

/// The slug of github-slugger 2, whose table of characters is that of Unicode 13.
fn github_slug(title: &str) -> String {
    let dropped = regex!(r"[^\p{Alphabetic}\p{M}\p{Nd}\p{Pc} -]|\P{Age=13.0}");
    dropped.replace_all(&title.to_lowercase(), "").replace(' ', "-")
}

/// The slugs that are taken, each with the last number that was put after it.
#[derive(Default)]
struct Slugger(HashMap<String, usize>);

impl Slugger {
    /// Takes a slug, and gives the suffix that makes it free.
    fn suffix(&mut self, base: &str) -> String {
        let mut suffix = String::new();
        while self.0.contains_key(&format!("{base}{suffix}")) {
            let count = self.0.entry(base.to_owned()).or_default();
            *count += 1;
            suffix = format!("-{count}");
        }
        self.0.insert(format!("{base}{suffix}"), 0);
        suffix
    }
}

/// The letters and digits of a text, without their accents.
fn letters(text: &str) -> String {
    let text = DecomposingNormalizerBorrowed::new_nfkd().normalize(text);
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The id in an attribute list, such as `{#id}`, `{: .wide #id }` or `{/* #id */}`, given what follows its `{`.
fn listed_id(list: &str) -> Option<&str> {
    let (inside, _) = list.split_once('}').filter(|(inside, _)| !inside.contains('\n'))?;
    let id = inside.split_once('#')?.1.split([' ', '\\', '*']).next()?;
    (!id.is_empty()).then_some(id)
}

/// A title without the names of emoji, such as `:tada:`.
fn without_emoji(title: &str) -> String {
    let is_name =
        |part: &str| part.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'+' | b'-'));
    let last = title.matches(':').count();
    let parts = title.split(':').enumerate();
    let kept = parts.filter(|&(index, part)| index == 0 || index == last || !is_name(part));
    kept.map(|(_, part)| part).collect()
}

impl Page<'_> {
    pub fn anchors(&self) -> Anchors {
        let mut anchors = Anchors { is_open: self.has_generated_content(), ..Anchors::default() };
        let mut slugger = Slugger::default();
        let titles = &self.layout.titles;
        for (index, title) in titles.iter().enumerate() {
            let end = titles.get(index + 1).map_or(self.text.len(), |next| next.span.start);
            let words: Vec<_> =
                self.text.get(title.span.end..end).unwrap_or_default().split_whitespace().collect();
            let mut hasher = DefaultHasher::new();
            words.hash(&mut hasher);
            let slug = anchors.add_title(&title.shown, &mut slugger);
            let body = (!words.is_empty()).then(|| hasher.finish());
            let length = words.len();
            let heading = Heading { level: title.level, title: title.shown.clone(), slug, body, length };
            anchors.headings.push(heading);
        }
        for id in self.ids() {
            anchors.exact.insert(id.to_lowercase());
            anchors.loose.insert(letters(id));
        }
        let front_matter = &self.text[self.layout.front_matter.clone().unwrap_or_default()];
        let title = front_matter.lines().find_map(|line| line.strip_prefix("title:"));
        anchors.has_title = title.is_some();
        // Generators also take `##Title` for a heading, and find headings in HTML and in templates' blocks.
        let marked = self.lines.iter().filter_map(|line| line.text.trim_start().strip_prefix("##"));
        let components = self.layout.component_titles.iter().map(String::as_str);
        anchors.loose.extend(marked.chain(components).chain(title).map(letters));
        anchors
    }

    /// The ids in HTML, in attribute lists, and in MyST's targets, which look like `(id)=`.
    fn ids(&self) -> impl Iterator<Item = &str> {
        let listed = self.text.split('{').skip(1).filter_map(listed_id);
        let targets =
            self.lines.iter().filter_map(|line| line.text.trim().strip_prefix('(')?.strip_suffix(")="));
        let is_outside_code = |id: &&str| !self.layout.is_in_code(super::span_of(id, self.text).start);
        listed.chain(targets).filter(is_outside_code).chain(self.layout.ids.iter().map(String::as_str))
    }

    /// Whether it has an inclusion, a template's tag, a directive or a component of its own.
    fn has_generated_content(&self) -> bool {
        let marks = regex!(
            r#"(?mx)
              ^(?:```|:::)+\ ?\{(?<myst>include|eval-rst|auto|argparse|click)
            | ^\ *:::\ +(?<object>\w+)(?:\.|\s*$) | ^:::\ +mkdocs   # mkdocstrings and its kin
            | ^::\w+[{\[] | ^\.\.\ (?:auto|include::)               # directives
            | -8<- | \{! | <!--\ *@?include | \[!INCLUDE             # inclusions
            | \{\{\ *[\#<%] | ^\{\{ | \{% | <script[\ >]            # templates and scripts
            | ^(?:openapi|template):                                # front matter
            | ^import\s[^;'"]*['"](?<module>[^'"]+)"#
        );
        marks.captures_iter(self.text).any(|mark| {
            let callouts = ["tip", "info", "note", "warning", "danger", "details", "code", "raw"];
            let is_callout = mark.name("object").is_some_and(|name| callouts.contains(&name.as_str()));
            let is_stock = mark.name("module").is_some_and(|module| adds_no_heading(module.as_str()));
            let is_example =
                mark.name("myst").is_none() && self.layout.is_in_code(mark.get_match().end() - 1);
            !is_callout && !is_stock && !is_example
        })
    }
}

/// Whether an imported module is an image, a style sheet, or one of a site generator's own components.
fn adds_no_heading(module: &str) -> bool {
    let extension = module.rsplit('.').next().unwrap_or_default();
    ["@docusaurus/", "@theme/", "@astrojs/"].iter().any(|scope| module.starts_with(scope))
        || ["png", "jpg", "jpeg", "svg", "gif", "webp", "css"].contains(&extension)
}

impl Anchors {
    /// Adds a heading's anchors, and gives the one to write.
    fn add_title(&mut self, title: &str, slugger: &mut Slugger) -> String {
        let list = title.rsplit_once('{').filter(|(_, list)| list.trim_end().ends_with('}'));
        let own_id = list.and_then(|(words, list)| Some((words, listed_id(list)?)));
        let words = own_id.map_or(title, |(words, _)| words);
        let base = github_slug(title);
        let suffix = slugger.suffix(&base);
        // Renderers differ on the space beside an image or an id at the edge of a title.
        self.exact.extend([&base, &github_slug(words.trim())].map(|slug| format!("{slug}{suffix}")));
        for form in [words, &without_emoji(words), &words.replace('&', "and")] {
            let all = letters(&format!("{form}{suffix}"));
            self.loose.insert(all.chars().filter(char::is_ascii).collect());
            self.loose.insert(all);
        }
        own_id.map_or(base + &suffix, |(_, id)| id.to_owned())
    }

    pub fn has(&self, anchor: &str, slugs: Slugs) -> bool {
        // Python-Markdown numbers the headings of which it keeps no letter.
        let is_numbered = anchor.strip_prefix('_').is_some_and(|number| number.parse::<usize>().is_ok());
        self.exact.contains(&anchor.to_lowercase())
            || slugs == Slugs::Any && (is_numbered || self.loose.contains(&letters(anchor)))
    }

    fn searchable(&self) -> Option<&[Heading]> {
        Some(&self.headings[..]).filter(|all| all.len() <= MOST_SEARCHED)
    }

    /// The index of the heading that an anchor leads to.
    pub fn position(&self, anchor: &str, slugs: Slugs) -> Option<usize> {
        let headings = self.searchable()?;
        let exact = headings.iter().position(|heading| heading.slug.eq_ignore_ascii_case(anchor));
        if exact.is_some() || slugs == Slugs::GitHub {
            return exact;
        }
        headings.iter().position(|heading| letters(&heading.slug) == letters(anchor))
    }

    /// The only heading whose slug has the anchor's letters, or else the only one that holds its words.
    pub fn nearest(&self, anchor: &str) -> Option<&Heading> {
        let headings = self.searchable()?;
        let wanted = letters(anchor);
        let words = format!("-{anchor}-");
        only(headings.iter().filter(|heading| letters(&heading.slug) == wanted)).or_else(|| {
            only(headings.iter().filter(|heading| format!("-{}-", heading.slug).contains(&words)))
        })
    }

    /// Whether a slug is that of a title of plain words, of which every generator makes the same.
    pub fn is_plain(&self, slug: &str) -> bool {
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        self.headings.iter().filter(|heading| heading.slug == slug).any(|Heading { title, .. }| {
            title.starts_with(char::is_alphabetic)
                && title.split(' ').all(is_word)
                && github_slug(title) == slug
        })
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

/// The heading of `new` that took the place of the one at `index` in `old`, and whether it is clearly the
/// same: no other heading is over the same words, it has the same level, and either those words are many or
/// the titles are alike.
pub fn successor<'n>(old: &Anchors, new: &'n Anchors, index: usize) -> Option<(&'n Heading, bool)> {
    let headings = new.searchable()?;
    let lost = old.headings.get(index)?;
    let is_fresh = |heading: &&Heading| old.headings.iter().all(|known| known.title != heading.title);
    let has_body = |heading: &&Heading| lost.body.is_some() && heading.body == lost.body;
    if let Some(same) = only(headings.iter().filter(has_body))
        && (is_fresh(&same) || same.title == lost.title)
    {
        let is_unique = only(old.headings.iter().filter(has_body)).is_some();
        let is_alike = similar::TextDiff::from_chars(&lost.slug, &same.slug).ratio() > ALIKE;
        let is_telling = is_alike || lost.length >= TELLING_LENGTH;
        return Some((same, is_unique && is_telling && same.level == lost.level));
    }
    let neighbours = |page: &Anchors, at: usize| {
        [at.checked_sub(1), Some(at + 1)].map(|at| Some(page.headings.get(at?)?.slug.clone()))
    };
    let around = neighbours(old, index);
    let place = (0..headings.len()).find(|&at| neighbours(new, at) == around)?;
    Some(&headings[place]).filter(is_fresh).map(|heading| (heading, false))
}
