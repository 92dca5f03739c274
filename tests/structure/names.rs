//! What a crate defines and mentions, and which definition a path means.

use std::collections::{BTreeMap, BTreeSet};

/// The segments of a path. A full one starts with `crate`, or with the name of another crate.
pub type Name = Vec<String>;

/// How many glob imports are followed in a row. They may form a circle.
const GLOB_DEPTH: usize = 3;

#[derive(Default)]
pub struct Crate {
    pub modules: BTreeMap<Name, Module>,
    /// The full names of the variants of every enum.
    pub variants: BTreeSet<Name>,
    pub mentions: Vec<Mention>,
    pub wildcards: Vec<Wildcard>,
}

#[derive(Default)]
pub struct Module {
    /// Relative to `src/`.
    pub file: String,
    pub items: BTreeSet<String>,
    /// What each `use` brings in, by the name that it has here.
    pub imports: BTreeMap<String, Name>,
    pub globs: Vec<Name>,
}

/// A path as it is written in a module.
pub struct Mention {
    pub module: Name,
    pub path: Name,
    /// Whether it stands in a `use`.
    pub is_import: bool,
}

/// A `match` arm that takes anything at a place where another arm has the pattern `beside`.
pub struct Wildcard {
    pub function: String,
    pub beside: Mention,
}

pub fn name(path: &str) -> Name {
    path.split("::").map(str::to_owned).collect()
}

impl Crate {
    pub fn file(&self, mention: &Mention) -> &str {
        &self.modules[&mention.module].file
    }

    /// The full name at the place of definition, behind any imports and re-exports.
    pub fn resolve(&self, mention: &Mention) -> Name {
        self.find(&mention.module, &mention.path, GLOB_DEPTH).unwrap_or_else(|| mention.path.clone())
    }

    /// The file that defines a full name. `None` for another crate's, and for a module as such.
    pub fn defining_file(&self, full: &[String]) -> Option<&str> {
        let module = (1..full.len()).rev().find_map(|length| self.modules.get(&full[..length]))?;
        (!self.modules.contains_key(full)).then_some(&module.file)
    }

    /// `None` if the module has no such name, so that it is another crate's or a local one.
    pub fn find(&self, module: &[String], path: &[String], globs: usize) -> Option<Name> {
        let Some((first, rest)) = path.split_first() else { return Some(module.to_vec()) };
        let inside = |module: &[String]| self.find(module, rest, globs).or(Some([module, rest].concat()));
        let (scope, child) = (&self.modules[module], [module, &path[..1]].concat());
        let import = scope.imports.get(first);
        // A function may have the name of a module. Only the module can have a path go on after it.
        let is_value = rest.is_empty() && (import.is_some() || scope.items.contains(first));
        match (first.as_str(), import) {
            ("crate", _) => inside(&module[..1]),
            ("self", _) => inside(module),
            ("super", _) => inside(&module[..module.len() - 1]),
            _ if self.modules.contains_key(&child) && !is_value => inside(&child),
            // After `use regex::regex`, a path that goes on from `regex` still means the crate.
            (_, Some(import)) if import[0] == *first && !rest.is_empty() => Some(path.to_vec()),
            (_, Some(import)) => {
                let path = [import, rest].concat();
                let is_external = import[0] == *first && !self.modules.contains_key(&child);
                if is_external { Some(path) } else { self.find(module, &path, globs).or(Some(path)) }
            }
            _ if scope.items.contains(first) => Some([module, path].concat()),
            _ => scope.globs.iter().find_map(|glob| {
                let (globs, base) = (globs.checked_sub(1)?, self.find(module, glob, 0)?);
                if self.modules.contains_key(&base) {
                    return self.find(&base, path, globs);
                }
                self.variants.get(&[&base, path].concat()).cloned()
            }),
        }
    }
}
