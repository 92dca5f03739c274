//! Finds the sites and wikis of a repository by their configuration files, and resolves links as they do.

use std::collections::HashMap;
use std::path::Path;

use regex::{Regex, regex};

use crate::check::history::{History, Lookup, folder_of};
use crate::util::files::within_root;
use crate::util::text::name_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generator {
    MkDocs,
    Docusaurus,
    Hugo,
    VitePress,
    Starlight,
    MdBook,
    Sphinx,
    /// A wiki, Jekyll, docsify or Mintlify, whose pages lie beside the file that marks it.
    Other,
}

const MARKERS: [(Generator, &[&str]); 8] = [
    (Generator::MkDocs, &["mkdocs.yml", "mkdocs.yaml", "properdocs.yml"]),
    (Generator::Docusaurus, &["docusaurus.config.js", "docusaurus.config.ts", "docusaurus.config.mjs"]),
    (Generator::Hugo, &["hugo.toml", "hugo.yaml", "hugo.yml", "hugo.json", "config.toml", "config.yaml"]),
    (Generator::VitePress, &[".vitepress", ".vuepress"]),
    (Generator::Starlight, &["astro.config.mjs", "astro.config.ts", "astro.config.js", "astro.config.mts"]),
    (Generator::MdBook, &["book.toml"]),
    (Generator::Sphinx, &["conf.py"]),
    (
        Generator::Other,
        &["_Sidebar.md", "_sidebar.md", "Home.md", "_config.yml", "docs.json", "mint.json", ".nojekyll"],
    ),
];

/// What may follow a route to make the path of its page.
const PAGES: [&str; 8] =
    [".md", ".mdx", ".rst", ".ipynb", "/index.md", "/index.mdx", "/_index.md", "/README.md"];

pub struct Site {
    pub generator: Generator,
    /// The folder of its configuration.
    pub root: String,
    /// The folder of its pages.
    pub content: String,
    has_directory_urls: bool,
    has_translations: bool,
    /// Whether a plugin writes pages that no commit has.
    has_built_pages: bool,
    has_redirects: bool,
}

/// By the folder of their pages.
pub struct Sites(HashMap<String, Site>);

pub fn join(folder: &str, path: &str) -> Option<String> {
    within_root(&Path::new(folder).join(path.trim_start_matches('/')))
}

/// Whether a file or folder of this name may configure a site.
pub fn is_site_marker(name: &str) -> bool {
    MARKERS.iter().any(|(_, names)| names.contains(&name))
}

/// The folders of a site's pages, from its root.
fn content_folders(generator: Generator, config: &str) -> Vec<&str> {
    let set =
        |setting: &Regex| Vec::from_iter(setting.captures_iter(config).map(|it| it.extract::<1>().1[0]));
    let set_or = |setting, default| vec![set(setting).first().copied().unwrap_or(default)];
    match generator {
        Generator::MkDocs => set_or(regex!(r#"(?m)^docs_dir: *["']?([^\s"']+)"#), "docs"),
        Generator::MdBook => set_or(regex!(r#"(?m)^src *= *["']([^"']+)"#), "src"),
        Generator::Hugo => vec!["content"],
        Generator::Starlight => vec!["src/content/docs", "src/content", "src/pages"],
        Generator::Docusaurus => {
            let usual = vec!["docs", "blog", "versioned_docs", "i18n", "src/pages"];
            [usual, set(regex!(r#"\bpath: *["']([\w./-]+)["']"#))].concat()
        }
        Generator::VitePress => set_or(regex!(r#"\bsrcDir: *["']([\w./-]+)"#), ""),
        Generator::Sphinx | Generator::Other => vec![""],
    }
}

/// Whether a file with a marker's name is one. Many programs have a `config.toml` or a `conf.py`.
fn is_marker(name: &str, config: &str) -> bool {
    match name {
        "config.toml" | "config.yaml" => regex!(r"(?im)^base_?url\b").is_match(config),
        "conf.py" => regex!(r"(?i)sphinx|html_theme|master_doc").is_match(config),
        "docs.json" => config.contains("\"navigation\""),
        _ => true,
    }
}

impl Sites {
    pub fn find(history: &History, lookup: &dyn Lookup) -> Self {
        let mut sites = HashMap::new();
        let names =
            MARKERS.iter().flat_map(|(generator, names)| names.iter().map(|name| (*generator, *name)));
        for (generator, name) in names {
            for marker in history.ending_with(name, 0) {
                // A marker that is a folder has the configuration in it.
                let inside =
                    ["ts", "mts", "js", "mjs"].map(|extension| format!("{marker}/config.{extension}"));
                let blob =
                    history.blob(marker, 0).or_else(|| inside.iter().find_map(|it| history.blob(it, 0)));
                let config = blob.and_then(|blob| lookup.text(blob)).unwrap_or_default();
                let root = folder_of(marker).trim_end_matches("config/_default").trim_end_matches('/');
                let folders = content_folders(generator, &config).into_iter();
                for content in folders.filter(|_| is_marker(name, &config)).filter_map(|it| join(root, it)) {
                    sites
                        .entry(content.clone())
                        .or_insert_with(|| Site::new(generator, root, content, &config));
                }
            }
        }
        Self(sites)
    }

    /// The innermost site that has this page.
    pub fn serving(&self, page: &str) -> Option<&Site> {
        Path::new(page).ancestors().skip(1).find_map(|folder| self.0.get(folder.to_str()?))
    }

    pub fn pages<'h>(&self, history: &'h History) -> impl Iterator<Item = &'h str> {
        self.0.keys().flat_map(|content| history.files_under(content, 0))
    }
}

impl Site {
    fn new(generator: Generator, root: &str, content: String, config: &str) -> Self {
        let has_directory_urls = match generator {
            Generator::MkDocs => !regex!(r"(?im)^use_directory_urls: *false").is_match(config),
            Generator::MdBook | Generator::VitePress | Generator::Sphinx => false,
            _ => true,
        };
        let builders =
            regex!(r"gen-files|autoapi|api-autonav|autosummary|apidoc|typedoc|monorepo|multirepo|gallery");
        Self {
            generator,
            root: root.to_owned(),
            content,
            has_directory_urls,
            has_translations: config.contains("i18n")
                || (generator == Generator::Starlight && config.contains("locales")),
            has_built_pages: builders.is_match(config),
            has_redirects: regex!(r"(?i)redirect|rewrites").is_match(config),
        }
    }

    /// The path in the default language, for that of a translation such as `fr/a.md` or `a.fr.md`.
    pub fn original_of(&self, page: &str) -> Option<String> {
        let inside = page.strip_prefix(&self.content).filter(|_| self.has_translations)?;
        let language = regex!(r"^/?[a-z]{2}(?:[-_][A-Za-z]{2,4})?/|\.[a-z]{2}(?:[-_][A-Za-z]{2,4})?(\.md)$");
        language.is_match(inside).then(|| join(&self.content, &language.replace(inside, "$1")))?
    }

    /// Whether a link may lead to something that exists only once the site is built.
    pub fn may_build(&self, path: &str) -> bool {
        // Hugo serves a page at any address that its front matter asks for, and mounts folders anywhere.
        let is_routed = self.generator == Generator::Hugo && !path.ends_with(".md");
        is_routed || self.has_built_pages || path.starts_with(['/', '@', '~'])
    }

    /// Whether a link may still work when its page has gone: by a redirect, or since another page asks for
    /// that address in its front matter.
    pub fn may_keep_address(&self, link: &str) -> bool {
        let is_free = matches!(self.generator, Generator::Hugo | Generator::Docusaurus | Generator::Other);
        self.has_redirects
            || self.has_built_pages
            || (is_free && !link.ends_with(".md") && !link.ends_with(".mdx"))
    }

    /// The file that a link of one of its pages shows, among those that are `there`.
    pub fn resolve(&self, page: &str, link: &str, there: impl Fn(&str) -> bool) -> Option<String> {
        let link = link.trim_end_matches('/');
        let source = link.strip_suffix(".md").or_else(|| link.strip_suffix(".mdx"));
        let route = source.or_else(|| link.strip_suffix(".html")).unwrap_or(link);
        // These look a source file up by its own name, and not by its address.
        let is_literal = source.is_some()
            && matches!(self.generator, Generator::MkDocs | Generator::Docusaurus | Generator::MdBook);
        let endings = if is_literal { &[][..] } else { &PAGES };
        let candidates = self.bases(page, link, is_literal).into_iter().flat_map(|base| {
            let route = join(&base, route).unwrap_or_default();
            let readme =
                (name_of(&route).eq("index")).then(|| join(folder_of(&route), "README.md")).flatten();
            let pages = endings.iter().filter_map(move |ending| join("", &format!("{route}{ending}")));
            join(&base, link).into_iter().chain(pages).chain(readme)
        });
        // The page's address, from which a browser finds a static file, may be at any depth.
        let asset = link.trim_start_matches(['.', '/']);
        let assets = ["static", "public"].into_iter().filter_map(|it| join(&join(&self.root, it)?, asset));
        let with_fallbacks = candidates.chain(assets).flat_map(|path| {
            let original = self.original_of(&path);
            let in_english = original
                .as_ref()
                .and_then(|it| join(&join(&self.content, "en")?, it.strip_prefix(&self.content)?));
            [Some(path), original, in_english]
        });
        with_fallbacks.flatten().find(|path| there(path))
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
        if is_absolute || starts_anywhere && !link.starts_with('.') {
            bases.extend([self.content.clone(), self.root.clone()]);
        }
        bases
    }
}
