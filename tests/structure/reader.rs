//! Parses a crate's files, from `lib.rs` down through its `mod` lines.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::{replace, take};

use proc_macro2::{TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ImplItem, Item, Pat, Stmt, Token, UseTree};

use crate::names::{Crate, Mention, Module, Name, Wildcard, name};

/// Gives the text of a file, by its path from `src/`.
type Files<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn read_crate(files: Files<'_>) -> Crate {
    let mut reader = Reader { files, code: Crate::default(), module: name("crate"), local: Local::default() };
    reader.read_file("lib.rs".to_owned());
    reader.code
}

struct Reader<'a> {
    files: Files<'a>,
    code: Crate,
    module: Name,
    local: Local,
}

/// The names that hold only inside the item that is being read.
#[derive(Clone, Default)]
struct Local {
    function: String,
    variables: BTreeSet<String>,
    /// `Self`, and what a `use` in a block brings in.
    aliases: BTreeMap<String, Name>,
}

impl Reader<'_> {
    fn read_file(&mut self, file: String) {
        let text = (self.files)(&file).unwrap_or_else(|| panic!("{file} cannot be read"));
        let parsed = syn::parse_file(&text).unwrap_or_else(|error| panic!("{file}: {error}"));
        self.read_module(file, &parsed.items);
    }

    fn read_module(&mut self, file: String, items: &[Item]) {
        self.code.modules.insert(self.module.clone(), Module { file, ..Module::default() });
        for item in items.iter().filter(|item| !is_for_tests(header(item).0)) {
            self.scope().items.extend(header(item).1.map(ToString::to_string));
            if let Item::Use(item) = item {
                let named = imports(&item.tree, &[]).into_iter().filter(|(alias, _)| alias != "*");
                self.scope().imports.extend(named);
            }
            self.visit_item(item);
        }
    }

    fn scope(&mut self) -> &mut Module {
        self.code.modules.get_mut(&self.module).unwrap()
    }

    fn mention(&self, mut path: Name) -> Mention {
        if let Some(alias) = self.local.aliases.get(&path[0]) {
            path.splice(..1, alias.clone());
        }
        Mention { module: self.module.clone(), path, is_import: false }
    }

    /// For the arguments of a macro or an attribute that are not Rust: whatever looks like `a::b`.
    fn scan(&mut self, tokens: TokenStream) {
        let (mut paths, mut colons) = (Vec::<Name>::new(), 0);
        for token in tokens {
            match &token {
                TokenTree::Ident(word) => match paths.last_mut().filter(|_| colons == 2) {
                    Some(path) => path.push(word.to_string()),
                    None => paths.push(vec![word.to_string()]),
                },
                TokenTree::Group(group) => self.scan(group.stream()),
                _ => {}
            }
            colons =
                if matches!(token, TokenTree::Punct(it) if it.as_char() == ':') { colons + 1 } else { 0 };
        }
        for path in paths.into_iter().filter(|path| path.len() > 1) {
            self.code.mentions.push(self.mention(path));
        }
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item(&mut self, item: &Item) {
        if is_for_tests(header(item).0) {
            return;
        }
        let outer = self.local.clone();
        if let Item::Impl(block) = item
            && let syn::Type::Path(own) = &*block.self_ty
        {
            self.local.aliases.insert("Self".to_owned(), segments(&own.path));
        }
        visit::visit_item(self, item);
        self.local = outer;
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if !matches!(item, ImplItem::Fn(method) if is_for_tests(&method.attrs)) {
            let outer = self.local.clone();
            visit::visit_impl_item(self, item);
            self.local = outer;
        }
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let (file, outer) = (self.scope().file.clone(), take(&mut self.local));
        self.module.push(item.ident.to_string());
        let stem = self.module[1..].join("/");
        match &item.content {
            Some((_, items)) => self.read_module(file, items),
            None if (self.files)(&format!("{stem}.rs")).is_some() => self.read_file(format!("{stem}.rs")),
            None => self.read_file(format!("{stem}/mod.rs")),
        }
        self.module.pop();
        self.local = outer;
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        for (alias, path) in imports(&item.tree, &[]) {
            if alias == "*" {
                self.scope().globs.push(path[..path.len() - 1].to_vec());
            }
            self.code.mentions.push(Mention { module: self.module.clone(), path, is_import: true });
        }
    }

    fn visit_item_enum(&mut self, item: &syn::ItemEnum) {
        for variant in &item.variants {
            self.code
                .variants
                .insert([self.module.clone(), name(&format!("{}::{}", item.ident, variant.ident))].concat());
        }
        visit::visit_item_enum(self, item);
    }

    fn visit_signature(&mut self, signature: &syn::Signature) {
        self.local.function = signature.ident.to_string();
        visit::visit_signature(self, signature);
    }

    fn visit_block(&mut self, block: &syn::Block) {
        let mut inner = self.local.clone();
        for statement in &block.stmts {
            if let Stmt::Item(Item::Use(item)) = statement {
                inner.aliases.extend(imports(&item.tree, &[]));
            }
        }
        let outer = replace(&mut self.local, inner);
        visit::visit_block(self, block);
        self.local = outer;
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.local.variables.insert(pattern.ident.to_string());
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if !path.get_ident().is_some_and(|word| self.local.variables.contains(&word.to_string())) {
            self.code.mentions.push(self.mention(segments(path)));
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        match call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            Ok(arguments) => arguments.iter().for_each(|argument| self.visit_expr(argument)),
            Err(_) => self.scan(call.tokens.clone()),
        }
    }

    fn visit_meta_list(&mut self, list: &syn::MetaList) {
        self.scan(list.tokens.clone());
    }

    /// `pub(in crate::a)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_expr_match(&mut self, expression: &syn::ExprMatch) {
        let (mut named, mut open) = (Vec::new(), Vec::new());
        for arm in &expression.arms {
            for (place, path) in parts(&arm.pat, "") {
                match path {
                    Some(path) => named.push((place, path)),
                    // The compiler does not count an arm with a guard as covering anything.
                    None => open.extend(arm.guard.is_none().then_some(place)),
                }
            }
        }
        for (_, path) in named.into_iter().filter(|(place, _)| open.iter().any(|it| place.starts_with(it))) {
            let wildcard = Wildcard { function: self.local.function.clone(), beside: self.mention(path) };
            self.code.wildcards.push(wildcard);
        }
        visit::visit_expr_match(self, expression);
    }
}

fn segments(path: &syn::Path) -> Name {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let mut lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

/// An item's attributes, and the name that it defines unless it is a module.
fn header(item: &Item) -> (&[Attribute], Option<&syn::Ident>) {
    match item {
        Item::Const(it) => (&it.attrs, Some(&it.ident)),
        Item::Enum(it) => (&it.attrs, Some(&it.ident)),
        Item::Fn(it) => (&it.attrs, Some(&it.sig.ident)),
        Item::Static(it) => (&it.attrs, Some(&it.ident)),
        Item::Struct(it) => (&it.attrs, Some(&it.ident)),
        Item::Trait(it) => (&it.attrs, Some(&it.ident)),
        Item::Type(it) => (&it.attrs, Some(&it.ident)),
        Item::Macro(it) => (&it.attrs, it.ident.as_ref()),
        Item::Impl(it) => (&it.attrs, None),
        Item::Mod(it) => (&it.attrs, None),
        Item::Use(it) => (&it.attrs, None),
        _ => (&[], None),
    }
}

/// Each path of a `use`, after the name that it gets. A glob's name and last segment are `*`.
fn imports(tree: &UseTree, prefix: &[String]) -> Vec<(String, Name)> {
    let with = |last: &syn::Ident| match last.to_string() {
        last if last == "self" && !prefix.is_empty() => prefix.to_vec(),
        last => [prefix, &[last]].concat(),
    };
    match tree {
        UseTree::Path(it) => imports(&it.tree, &with(&it.ident)),
        UseTree::Group(it) => it.items.iter().flat_map(|tree| imports(tree, prefix)).collect(),
        UseTree::Name(it) => vec![(with(&it.ident).pop().unwrap(), with(&it.ident))],
        UseTree::Rename(it) => vec![(it.rename.to_string(), with(&it.ident))],
        UseTree::Glob(_) => vec![("*".to_owned(), [prefix, &name("*")].concat())],
    }
}

/// What a pattern asks for at each place of the value: a path, or with `None` anything.
/// A place is the way to it: in `Some((_, A))`, the wildcard is at `Some.0/.0/` and `A` at `Some.0/.1/`.
fn parts(pattern: &Pat, place: &str) -> Vec<(String, Option<Name>)> {
    let here = |path| vec![(place.to_owned(), path)];
    let fields = |path: Option<&syn::Path>, fields: Vec<(String, &Pat)>| {
        let owner = path.and_then(|path| segments(path).pop()).unwrap_or_default();
        let inner = fields.into_iter().flat_map(|(field, it)| parts(it, &format!("{place}{owner}.{field}/")));
        path.map(|path| (place.to_owned(), Some(segments(path)))).into_iter().chain(inner).collect()
    };
    match pattern {
        Pat::Wild(_) => here(None),
        Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) => parts(inner, place),
        Pat::Ident(it) => {
            let word = it.ident.to_string();
            here(word.starts_with(char::is_uppercase).then(|| vec![word]))
        }
        Pat::Path(it) => here(Some(segments(&it.path))),
        Pat::Or(it) => it.cases.iter().flat_map(|case| parts(case, place)).collect(),
        Pat::Paren(it) => parts(&it.pat, place),
        Pat::Reference(it) => parts(&it.pat, place),
        Pat::Tuple(it) => fields(None, numbered(&it.elems)),
        Pat::Slice(it) => fields(None, numbered(&it.elems)),
        Pat::TupleStruct(it) => fields(Some(&it.path), numbered(&it.elems)),
        Pat::Struct(it) => {
            let label = |member: &syn::Member| match member {
                syn::Member::Named(word) => word.to_string(),
                syn::Member::Unnamed(number) => number.index.to_string(),
            };
            fields(Some(&it.path), it.fields.iter().map(|it| (label(&it.member), &*it.pat)).collect())
        }
        _ => Vec::new(),
    }
}

fn numbered(patterns: &Punctuated<Pat, Token![,]>) -> Vec<(String, &Pat)> {
    patterns.iter().enumerate().map(|(index, pattern)| (index.to_string(), pattern)).collect()
}
