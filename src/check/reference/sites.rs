//! Finds the sites and wikis of a repository by their configuration files, and resolves links as they do.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use regex::{Regex, regex};

use crate::check::cache::Dependency;
use crate::check::reader::Reader;
use crate::util::files::within_root;
use crate::util::text::{folder_of, name_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Generator {
    MkDocs,
    Docusaurus,
    Hugo,
    VitePress,
    Starlight,
    MdBook,
    Sphinx,
    /// A wiki, Jekyll, docsify, Mintlify or the like, whose pages lie beside the file that marks it.
    Other,
}

const MARKERS: [(Generator, &[&str]); 8] = [
    (Generator::MkDocs, &["mkdocs.yml", "mkdocs.yaml", "properdocs.yml", "zensical.toml"]),
    (Generator::Docusaurus, &["docusaurus.config.js", "docusaurus.config.ts", "docusaurus.config.mjs"]),
    (Generator::Hugo, &["hugo.toml", "hugo.yaml", "hugo.yml", "hugo.json", "config.toml", "config.yaml"]),
    (Generator::VitePress, &[".vitepress", ".vuepress"]),
    (Generator::Starlight, &["astro.config.mjs", "astro.config.ts", "astro.config.js", "astro.config.mts"]),
    (Generator::MdBook, &["book.toml"]),
    (Generator::Sphinx, &["conf.py"]),
    (
        Generator::Other,
        &[
            "_Sidebar.md",
            "_sidebar.md",
            "Home.md",
            "_config.yml",
            "docs.json",
            "mint.json",
            "docfx.json",
            "_quarto.yml",
        ],
    ),
];

/// What may follow a route to make the path of its page.
const PAGES: [&str; 8] =
    [".md", ".mdx", ".rst", ".ipynb", "/index.md", "/index.mdx", "/_index.md", "/README.md"];

/// Plugins that write pages which no commit has.
const PAGE_BUILDERS: [&str; 9] = [
    "gen-files",
    "autoapi",
    "api-autonav",
    "autosummary",
    "apidoc",
    "typedoc",
    "monorepo",
    "multirepo",
    "gallery",
];

pub struct Site {
    generator: Generator,
    /// The folder of its configuration.
    pub root: String,
    /// The folder of its pages.
    pub content: String,
    has_directory_urls: bool,
    has_translations: bool,
    /// Whether it has redirects, or pages that a plugin writes.
    has_other_addresses: bool,
}

/// By the folder of their pages.
pub struct Sites(HashMap<String, Site>);

pub fn join(folder: &str, path: &str) -> Option<String> {
    within_root(&Path::new(folder).join(path.trim_start_matches('/')))
}

impl Sites {
    pub fn find(reader: &Reader<'_>) -> Self {
        let mut generators = HashMap::new();
        for (generator, names) in MARKERS {
            for name in names {
                reader.depend_on(Dependency::Name(name));
                generators.insert(*name, generator);
            }
        }
        let mut configs = BTreeMap::<_, String>::new();
        for path in reader.contents.files.keys() {
            // A marker that is a folder has the configuration in it, perhaps in several files.
            let inside = path.find("/config").filter(|&end| generators.contains_key(name_of(&path[..end])));
            let marker = &path[..inside.unwrap_or(path.len())];
            if generators.contains_key(name_of(marker)) {
                *configs.entry(marker).or_default() +=
                    &reader.blob(path).and_then(|blob| reader.text(blob)).unwrap_or_default();
            }
        }
        let mut sites = HashMap::new();
        for (marker, config) in configs {
            let generator = generators[name_of(marker)];
            if !is_marker(name_of(marker), &config) {
                continue;
            }
            let root = folder_of(marker).trim_end_matches("config/_default").trim_end_matches('/');
            for content in
                content_folders(generator, &config).into_iter().filter_map(|folder| join(root, folder))
            {
                let site = Site::new(generator, root, content.clone(), &config);
                if sites.get(&content).is_none_or(|other: &Site| other.generator == Generator::Other) {
                    sites.insert(content, site);
                }
            }
        }
        Self(sites)
    }

    /// The innermost site that has this page.
    pub fn serving(&self, page: &str) -> Option<&Site> {
        Path::new(page).ancestors().skip(1).find_map(|folder| self.0.get(folder.to_str()?))
    }
}

/// The folders of a site's pages, from its root.
fn content_folders(generator: Generator, config: &str) -> Vec<&str> {
    let values = |setting: &Regex| {
        setting.captures_iter(config).map(|found| found.extract::<1>().1[0]).collect::<Vec<_>>()
    };
    let first_or = |setting, default| vec![values(setting).first().copied().unwrap_or(default)];
    match generator {
        Generator::MkDocs => first_or(regex!(r#"(?m)^docs_dir *[:=] *["']?([^\s"']+)"#), "docs"),
        Generator::MdBook => first_or(regex!(r#"(?m)^src *= *["']([^"']+)"#), "src"),
        Generator::Hugo => vec!["content"],
        Generator::Starlight => vec!["src/content/docs", "src/content", "src/pages"],
        Generator::Docusaurus => {
            let usual = vec!["docs", "blog", "versioned_docs", "i18n", "src/pages"];
            [usual, values(regex!(r#"\bpath: *["']([\w./-]+)["']"#))].concat()
        }
        Generator::VitePress => first_or(regex!(r#"\bsrcDir: *["']([\w./-]+)"#), ""),
        Generator::Sphinx | Generator::Other => vec![""],
    }
}

/// Whether a file with a marker's name is one. Many programs have a `config.toml` or a `conf.py`.
fn is_marker(name: &str, config: &str) -> bool {
    match name {
        "config.toml" | "config.yaml" => regex!(r"(?im)^base_?url\b").is_match(config),
        "conf.py" => ["sphinx", "html_theme", "master_doc"].iter().any(|setting| config.contains(setting)),
        "docs.json" => config.contains("\"navigation\""),
        _ => true,
    }
}

impl Site {
    fn new(generator: Generator, root: &str, content: String, config: &str) -> Self {
        let config = config.to_lowercase();
        let has_directory_urls = match generator {
            Generator::MkDocs => !config.contains("use_directory_urls: false"),
            Generator::MdBook | Generator::VitePress | Generator::Sphinx => false,
            _ => true,
        };
        Self {
            generator,
            root: root.to_owned(),
            content,
            has_directory_urls,
            has_translations: config.contains("i18n")
                || (generator == Generator::Starlight && config.contains("locales")),
            has_other_addresses: PAGE_BUILDERS
                .iter()
                .chain(&["redirect", "rewrites"])
                .any(|plugin| config.contains(plugin)),
        }
    }

    /// The path in the default language, for that of a translation such as `fr/a.md` or `a.fr.md`.
    fn original_of(&self, page: &str) -> Option<String> {
        let inside = page.strip_prefix(&self.content).filter(|_| self.has_translations)?;
        let language = regex!(r"^/?[a-z]{2}(?:[-_][A-Za-z]{2,4})?/|\.[a-z]{2}(?:[-_][A-Za-z]{2,4})?(\.md)$");
        language.is_match(inside).then(|| join(&self.content, &language.replace(inside, "$1")))?
    }

    /// Whether a link may still work when its page has gone: by a redirect, or since another page asks for
    /// that address in its front matter.
    pub fn may_keep_address(&self, link: &str) -> bool {
        let pages_choose_addresses =
            matches!(self.generator, Generator::Hugo | Generator::Docusaurus | Generator::Other);
        self.has_other_addresses
            || (pages_choose_addresses && !link.ends_with(".md") && !link.ends_with(".mdx"))
    }

    /// The file that a link of one of its pages shows.
    pub fn resolve(&self, page: &str, link: &str, is_file: &dyn Fn(&str) -> bool) -> Option<String> {
        let link = link.trim_end_matches('/');
        let source = link.strip_suffix(".md").or_else(|| link.strip_suffix(".mdx"));
        let route = source.or_else(|| link.strip_suffix(".html")).unwrap_or(link);
        // These look a source file up by its own name, and not by its address.
        let is_literal = source.is_some()
            && matches!(self.generator, Generator::MkDocs | Generator::Docusaurus | Generator::MdBook);
        let endings = if is_literal { &[][..] } else { &PAGES };

        let mut candidates = Vec::new();
        for base in self.bases(page, link, is_literal) {
            let route = join(&base, route).unwrap_or_default();
            candidates.extend(join(&base, link));
            candidates.extend(endings.iter().filter_map(|ending| join("", &format!("{route}{ending}"))));
            if name_of(&route) == "index" {
                candidates.extend(join(folder_of(&route), "README.md"));
            }
        }
        // The page's address, from which a browser finds a static file, may be at any depth.
        let asset = link.trim_start_matches(['.', '/']);
        for (base, folder) in [(&self.root, "static"), (&self.root, "public"), (&self.content, "public")] {
            candidates.extend(join(base, &format!("{folder}/{asset}")));
        }
        let with_fallbacks = candidates.into_iter().flat_map(|path| {
            let original = self.original_of(&path);
            let in_english = original
                .as_ref()
                .and_then(|path| join(&join(&self.content, "en")?, path.strip_prefix(&self.content)?));
            [Some(path), original, in_english]
        });
        with_fallbacks.flatten().find(|path| is_file(path))
    }

    /// The folders that a link may start from, the likelier first.
    fn bases(&self, page: &str, link: &str, is_literal: bool) -> Vec<String> {
        let mut bases = Vec::new();
        let is_absolute = link.starts_with('/');
        if !is_absolute {
            bases.push(folder_of(page).to_owned());
            let own_folder = page.rsplit_once('.').map(|(stem, _)| stem.to_owned());
            bases.extend(own_folder.filter(|_| self.has_directory_urls && !is_literal));
        }
        let starts_anywhere = matches!(self.generator, Generator::Docusaurus | Generator::Other);
        if is_absolute || (starts_anywhere && !link.starts_with('.')) {
            bases.extend([self.content.clone(), self.root.clone()]);
        }
        bases
    }
}
