//! Each rule on small crates that break it, and on their nearest neighbours that do not.

use crate::names::Crate;
use crate::reader::read_crate;
use crate::rules::*;

const NONE: [&str; 0] = [];

fn sample(files: &[(&str, &str)]) -> Crate {
    read_crate(&|wanted| files.iter().find(|(file, _)| *file == wanted).map(|(_, text)| (*text).to_owned()))
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    let with = |low: &str| {
        let code = sample(&[
            ("lib.rs", "mod high; mod low;"),
            ("high/mod.rs", "mod a; pub use a::{A, a};"),
            ("high/a.rs", "use crate::low::B; pub struct A; pub fn a() {}"),
            ("low/mod.rs", &format!("pub struct B; {low}")),
        ]);
        layers(&code, "## Modules\n| `high/` |\n| `low/` |")
    };
    assert_eq!(
        with("use crate::high::A;"),
        ["low/mod.rs uses crate::high::a::A, which is not in a later row"]
    );
    for import in [
        "use super::high::a::{A as Other};",
        "pub use super::high::A;",
        "use super::high::*; fn f(_: A) {}",
        "use crate::high; fn f() { high::a() }",
        "fn f() { crate::high::a::a() }",
        "fn f() { use crate::high as n; n::a() }",
        "fn f() { println!(\"{:?}\", super::high::A) }",
        "fn f() { html! { p { (super::high::a()) } } }",
        "#[arg(default_value_t = super::high::a())] struct C;",
        "mod inner { use super::super::high::A; }",
    ] {
        assert_ne!(with(import), NONE, "{import}");
    }
    for harmless in [
        "",
        "/// Like [`super::high::A`].\npub(in crate::high::a) fn f() {}",
        "#[cfg(test)] mod tests { use crate::high::A; }",
        "#[cfg(test)] mod in_a_file_of_its_own;",
        "impl B { #[cfg(test)] fn f(_: super::high::A) {} }",
    ] {
        assert_eq!(with(harmless), NONE, "{harmless}");
    }
}

#[test]
fn the_files_of_one_folder_may_import_each_other() {
    let code = sample(&[
        ("lib.rs", "mod m;"),
        ("m/mod.rs", "mod a; mod b;"),
        ("m/a.rs", "pub struct A(super::b::B);"),
        ("m/b.rs", "pub struct B(super::a::A);"),
    ]);
    assert_eq!(layers(&code, "## Modules\n| `m/` |"), NONE);
}

#[test]
fn each_regular_expression_counts_outside_tests() {
    let text = r#"use regex::{Regex, regex};
        fn f() { regex!("a"); regex::regex!("b"); Regex::new("c"); format!("{}", regex!("d")); }
        #[cfg(test)] fn g() { regex!("e"); }"#;
    let code = sample(&[("lib.rs", text)]);
    assert_eq!(too_many_regexes(&code, 4), NONE);
    assert_eq!(too_many_regexes(&code, 3), ["4 regular expressions, of at most 3", "4 in lib.rs"]);
}

#[test]
fn the_table_names_every_module_and_orders_them() {
    let code =
        sample(&[("lib.rs", "mod a; mod b;"), ("a/mod.rs", "use crate::b::B;"), ("b.rs", "pub struct B;")]);
    let with = |rows: &str| {
        layers(&code, &format!("## Modules\n\n| Module | Does |\n|---|---|\n{rows}\n\n| `b.rs` |"))
    };
    assert_eq!(with("| `a/` | |\n| `b.rs` | |\n| `a/inner/` | |"), NONE);
    for rows in ["| `b.rs` | |\n| `a/` | |", "| `b.rs`, `a/` | |"] {
        assert_eq!(with(rows), ["a/mod.rs uses crate::b::B, which is not in a later row"]);
    }
    assert_eq!(with("| `a/` | Calls `b.rs` |"), ["b is not in the table of modules"]);
}

#[test]
fn io_is_found_in_the_pure_modules_and_git2_outside_git() {
    let with = |engine: &str| {
        let git = "use git2::Oid; use std::fs; pub struct Repo;";
        sample(&[
            ("lib.rs", "mod format; mod git; mod run;"),
            ("format/mod.rs", ""),
            ("git/mod.rs", git),
            ("run/mod.rs", "mod engine; use std::fs;"),
            ("run/engine/mod.rs", engine),
        ])
    };
    for (code, named) in [
        ("use std::{fmt, fs};", "std::fs"),
        ("fn f() { std::env::args(); }", "std::env::args"),
        ("use std::time; fn f() { time::Instant::now(); }", "std::time::Instant::now"),
        ("fn f() { tokio::select! {} }", "tokio::select"),
        ("use crate::git::Repo;", "crate::git::Repo"),
    ] {
        assert_eq!(io_in_pure_modules(&with(code)), [format!("run/engine/mod.rs names {named}")]);
    }
    let pure = with("use std::time::Duration; #[cfg(test)] use std::fs;");
    assert_eq!([io_in_pure_modules(&pure), git2_outside_git(&pure)], [NONE, NONE]);
    assert_eq!(git2_outside_git(&with("pub use git2::Oid;")), ["run/engine/mod.rs names git2::Oid"]);
}

#[test]
fn a_catch_all_arm_is_found_beside_our_events_alone() {
    let with = |code: &str| {
        wildcard_events(&sample(&[
            ("lib.rs", "mod format; mod a;"),
            ("format/mod.rs", "mod event; pub use event::Event;"),
            ("format/event.rs", "pub enum Event { A, B(u8), C { n: u8 } }"),
            ("a.rs", &format!("use crate::format::Event; {code}")),
        ]))
    };
    for code in [
        "fn f() { match e { Event::A => 1, _ => 2 } }",
        "fn f() { match e { Event::B(_) | Event::C { .. } => 1, other => 2 } }",
        "fn f() { match e { Some(it @ Event::A) => 1, Some(_) | None => 2 } }",
        "fn f() { match e { (Event::A, 1) => 1, _ => 2 } }",
        "fn f() { use Event::*; match e { A => 1, _ => 2 } }",
        "fn f() { format!(\"{}\", match e { Event::A => 1, _ => 2 }) }",
        "impl Event { fn f(&self) { match self { Self::A => 1, _ => 2 } } }",
    ] {
        assert_eq!(with(code), ["a.rs: a match in `f` has a catch-all arm"], "{code}");
    }
    for code in [
        "fn f() { match e { _ if late => 0, Event::A => 1, Event::B(_) | Event::C { n } => 2 } }",
        "fn f() { match e { Ok(Event::A | Event::B(_) | Event::C { .. }) => 1, Err(_) => 2 } }",
        "fn f() { use pulldown_cmark::Event; match e { Event::A => 1, _ => 2 } }",
        "impl Other { fn f(&self) { match self { Self::A => 1, _ => 2 } } }",
    ] {
        assert_eq!(with(code), NONE, "{code}");
    }
}

#[test]
fn generic_code_may_hold_an_artifact_kind_but_not_name_one() {
    let with = |engine: &str| {
        artifact_kinds_in_generic_code(&sample(&[
            ("lib.rs", "mod format; mod engine;"),
            (
                "format/mod.rs",
                "pub enum ArtifactKind { Report } const K: ArtifactKind = ArtifactKind::Report;",
            ),
            ("engine.rs", &format!("use crate::format::ArtifactKind as Kind; {engine}")),
        ]))
    };
    assert_eq!(with("fn f(kind: Kind) { Kind::name(kind) }"), NONE);
    assert_eq!(
        with("fn f() { matches!(k, Kind::Report) }"),
        ["engine.rs names crate::format::ArtifactKind::Report"]
    );
    assert_eq!(with("use Kind::*;").len(), 1);
}

#[test]
fn a_rule_about_a_type_or_a_folder_fails_if_that_is_gone() {
    let empty = sample(&[("lib.rs", "")]);
    assert_eq!(wildcard_events(&empty), ["there is no enum crate::format::Event"]);
    assert_eq!(artifact_kinds_in_generic_code(&empty), ["there is no enum ArtifactKind"]);
    assert_eq!(io_in_pure_modules(&empty), ["there is no folder format/"]);
}
