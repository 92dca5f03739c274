//! Each dialect, read through the page's own interface.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::anchors::{Slugs, named_by, successor};
use super::*;

/// Checks a text as it is given, and as an editor on Windows may save it.
fn check(path: &str, text: &str, assert: impl Fn(&Page<'_>)) {
    assert(&Page::of(path, text));
    assert(&Page::of(path, &format!("\u{feff}{}", text.replace('\n', "\r\n"))));
}

fn links<'a>(page: &Page<'a>) -> Vec<&'a str> {
    page.links().iter().map(|link| &page.text[link.destination.clone()]).collect()
}

fn place(page: &Page<'_>, word: &str) -> Place {
    page.place(page.text.find(word).unwrap())
}

fn code<'p>(page: &'p Page<'_>) -> Vec<(&'p str, &'p str)> {
    page.code_blocks().iter().map(|block| (&*block.language, &*block.content)).collect()
}

fn comments<'p>(page: &'p Page<'_>) -> Vec<&'p str> {
    page.comments().iter().map(|comment| &*comment.text).collect()
}

fn headings<'a>(page: &Page<'a>) -> Vec<(usize, &'a str)> {
    page.lines.iter().filter_map(Line::heading).collect()
}

fn passages(page: &Page<'_>) -> Vec<String> {
    page.document_passages().into_iter().map(|passage| passage.text).collect()
}

#[test]
fn every_form_of_link_is_found_as_written() {
    let text = "[![é](a.png)](<b c.md> \"t](x\") [`](`](d\\(1\\).md) [e.py:1]() <https://f.invalid> [ref][g]\n\
                See https://h.invalid/x. Read @./i.md, not me@j.md or `k @l.md`.\n\n[g]:\n  g.md 'title'\n\
                [//]: # (m.md)\n\n`[n](n.md)` <!-- [o](o.md) -->\n";
    check("a.md", text, |page| {
        let wanted = [
            "a.png",
            "b c.md",
            r"d\(1\).md",
            "",
            "https://f.invalid",
            "https://h.invalid/x",
            "./i.md",
            "g.md",
        ];
        assert_eq!(links(page), wanted);
        assert_eq!(&page.text[page.links()[3].label.clone().unwrap()], "e.py:1");
        assert_eq!(page.links()[6].kind, LinkKind::Import);
        let places = ["ref", "a.png", "See", "m.md", "o.md"].map(|word| place(page, word));
        assert_eq!(places, [Place::Label, Place::Destination, Place::Text, Place::Hidden, Place::Hidden]);
    });
}

#[test]
fn only_the_elements_of_html_itself_link() {
    let text = "<p>\n<A HREF=a.md>label</A> <img alt='>' src=\"é.png\"\n srcset=\"c,1.png 2x,\n d.png\">\n\
                <Link href=\"e\"> <img src={f}> <!-- <a href=g> -->\n</p>\n\n<!-- one\n\n[h](h.md) -->\n";
    check("a.md", text, |page| {
        assert_eq!(links(page), ["a.md", "é.png", "c,1.png", "d.png"]);
        assert_eq!(place(page, "label"), Place::Label);
        assert_eq!(comments(page)[0], "<a href=g>");
    });
}

#[test]
fn underlined_headings_and_quoted_fences_are_known() {
    let text = "---\na: front\n---\nTitle\n=====\n\n> ```sh\n> # run\n>   <!-- it -->\n> ```\n\n    one\n      two\n\n\
                ## C# ##\n\n- own `` a`b `` **bold**\n  - inner\n";
    check("a.md", text, |page| {
        assert_eq!(headings(page), [(1, "Title"), (2, "C#")]);
        assert_eq!(code(page), [("sh", "# run\n  <!-- it -->\n"), ("", "one\n  two\n")]);
        assert!(page.comments().is_empty());
        let places = ["front", "Title", "run"].map(|word| place(page, word));
        assert_eq!(places, [Place::Hidden, Place::Heading, Place::CodeBlock]);
        assert_eq!(&page.text[page.code_spans()[0].clone()], "a`b");
        assert_eq!(&page.text[page.strong_spans()[0].clone()], "bold");
        let own = page.text.find("own").unwrap();
        assert_eq!(&page.text[page.block_at(own)], "own `` a`b `` **bold**");
        assert_eq!(page.line_at(own).number, 17);
    });
}

#[test]
fn the_indented_bodies_of_mkdocs_are_text() {
    let text = "!!! tip\n\n    [a](a.md)\n\n    ???+ note \"Why\"\n\n        [b](b.md)\n\n            [no](code.md)\n\n\
                === \"Tab\"\n\n    ```md\n    !!! kept\n    ```\n\nTerm\n\n:   [c](c.md)\n\n    [d](d.md)\n\n\
                <div markdown>\n[e](e.md)\n\n    [f](f.md)\n</div>\n\nEnd.\n\n    [no](code.md)\n";
    check("a.md", text, |page| {
        assert_eq!(links(page), ["a.md", "b.md", "c.md", "d.md", "e.md", "f.md"]);
        assert_eq!(code(page)[1], ("md", "!!! kept\n"));
        assert_eq!(passages(page)[..4], ["!!! tip", "[a](a.md)", "???+ note \"Why\"", "[b](b.md)"]);
    });
    assert!(!links(&Page::parse(text)).contains(&"a.md"));
}

#[test]
fn mdx_has_components_and_comments_but_no_indented_code() {
    let text = "import Part from './_part.mdx'\n\n<Tabs\n  pick={a => a > 1}>\n  <TabItem title=\"Red One\">\n    \
                ## Inside {/* #own */}\n    [a](a.md) {/* [no](b.md) */}\n\n    ```js\n    if (a)\n      {/* b */}\n    ```\n  \
                </TabItem>\n</Tabs>\n\n{/*\n\n[no](c.md)\n*/}\n\n<Note>[d](d.md)</Note>\n\n1. One\n\n   More\n2. Two\n";
    check("a.MDX", text, |page| {
        assert_eq!(links(page), ["a.md", "d.md"]);
        assert_eq!(code(page), [("js", "if (a)\n  {/* b */}\n")]);
        assert_eq!(comments(page), ["#own", "[no](b.md)", "[no](c.md)"]);
        assert_eq!(place(page, "Part"), Place::Hidden);
        assert_eq!(super::inclusions(page.text).collect::<Vec<_>>(), ["./_part.mdx"]);
        assert_eq!(passages(page)[2..], ["<Note>[d](d.md)</Note>", "One", "More", "Two"]);
        assert_eq!(page.anchors().headings[0].slug, "own");
        assert!(page.anchors().has("red-one", Slugs::Any));
    });
}

#[test]
fn restructured_text_has_links_literals_roles_and_headings() {
    let text = "=====\nTitle\n=====\n\nUse\n---\n\n`A <a.rst>`_, `B <b_>`_, ``c.py``, :ref:`d.py` and :download:`e.zip`::\n\n    \
                `no <f.rst>`_\n\n.. note::\n\n   .. |g| image:: g.png\n\n.. _h: h.rst\n.. include:: i.rst\n\n\
                .. code-block:: sh\n   :linenos:\n\n   run\n\n.. remark\n   `no <j.rst>`_\n";
    check("a.rst", text, |page| {
        assert_eq!(headings(page), [(1, "Title"), (2, "Use")]);
        assert_eq!(links(page), ["a.rst", "e.zip", "g.png", "h.rst", "i.rst"]);
        assert_eq!(code(page), [("", "`no <f.rst>`_\n"), ("sh", "run\n")]);
        assert!(page.is_in_code_span(page.text.find("c.py").unwrap()));
        assert_eq!(["d.py", "j.rst"].map(|word| place(page, word)), [Place::Hidden; 2]);
        assert!(comments(page)[0].starts_with("remark"));
        assert_eq!(super::inclusions(page.text).collect::<Vec<_>>(), ["i.rst"]);
    });
}

#[test]
fn slugs_are_githubs() {
    let text = "# Use `a_b()` & [more](x)!\n# 🚀 Café\n# x² Ⓐ ½\n# Lap 1\n# Lap\nLap\n---\n# Own {#mine}\n\
                <h2 align=\"center\">In <b>HTML</b></h2>\n<a name=Old></a>\n\n```\n# comment\n<a id=comment>\n```\n";
    let anchors = Page::parse(text).anchors();
    let slugs: Vec<_> = anchors.headings.iter().map(|heading| &heading.slug).collect();
    assert_eq!(slugs, ["use-a_b--more", "-café", "x-ⓐ-", "lap-1", "lap", "lap-2", "mine", "in-html"]);
    assert!(anchors.has("old", Slugs::GitHub) && anchors.has("mine", Slugs::GitHub));
    for anchor in ["use-a_b-more", "cafe", "lap_1"] {
        assert!(!anchors.has(anchor, Slugs::GitHub) && anchors.has(anchor, Slugs::Any), "{anchor}");
    }
    assert!(!anchors.has("lap-3", Slugs::Any) && !anchors.has("comment", Slugs::Any));
    assert_eq!(["top", "L3-L4", "Caf%C3%A9"].map(named_by), [None, None, Some("café".to_owned())]);
}

#[test]
fn generated_content_opens_a_page() {
    for text in ["::: pot.lid", "import A from './_a.mdx'", "{{#include a.md}}", "```{include} a.md\n```"] {
        assert!(Page::parse(text).anchors().is_open, "{text}");
    }
    for text in ["::: tip\nx", "import Tabs from '@theme/Tabs'", "```js\nimport a from './a'\n```"] {
        assert!(!Page::parse(text).anchors().is_open, "{text}");
    }
}

#[test]
fn a_renamed_heading_is_clear_only_over_the_same_words() {
    let old = Page::parse("# A\n## Install\nRun it.\n## End\n").anchors();
    for (text, is_clear) in [("Run it.", true), ("Other words.", false)] {
        let new = Page::parse(&format!("# A\n## Installing\n{text}\n## End\n")).anchors();
        let (heading, found_clear) = successor(&old, &new, 1).unwrap();
        assert_eq!((&*heading.slug, found_clear), ("installing", is_clear));
    }
}

#[test]
fn a_fence_hides_quotes_until_its_own_closer() {
    let document = Page::parse("````\n```\n> no\n````\n    > yes\n- > yes\n\n``a``");
    let blocks: Vec<_> = document.lines.iter().map(|line| line.block).collect();
    use Block::*;
    assert_eq!(blocks, [Fence, Fence, Fence, Fence, Quote, Quote, Prose, Prose]);
    assert!(document.open_fence.is_none());
    assert_eq!(Page::parse("a\n~~~\nb").open_fence.unwrap().number, 2);
}

#[test]
fn lines_are_what_a_reader_sees() {
    for (text, expected) in [
        ("<!--\n```\n\n-->\n> a\nlazy\n\nb", "HHHHQQPP"),
        ("- ```\n  a\n> b", "FFQ"),
        ("a\n\n    code\n\n- - > b", "PPFPQ"),
        ("a <!-- b\nc\nd --> e\n\n`<!--`\n\nf", "PHPPPPP"),
        ("<blockquote>\n\na\n\n</blockquote>\n\nb", "QQQQQPP"),
        ("a <blockquote> tag\n\nb", "QPP"),
        ("> <!--\n\n> ```", "QPQ"),
        ("\u{feff}```\r\n\r\n```\r\na", "FFFP"),
        ("```\n```", "FF"),
    ] {
        let document = Page::parse(text);
        let initials = document.lines.iter().map(|line| format!("{:?}", line.block).remove(0));
        assert_eq!(initials.collect::<String>(), expected, "{text}");
        assert!(document.open_fence.is_none(), "{text}");
    }
}

#[test]
fn only_a_fence_around_the_whole_is_removed() {
    assert_eq!(normalise("\u{feff}```markdown\r\n# A\r\n```\r\n"), "# A\n");
    assert_eq!(normalise("```md\nA\n```py\nx\n```\n```"), "A\n```py\nx\n```\n");
    let two_blocks = "```\na\n```\ntext\n```\nb\n```\n";
    assert_eq!(normalise(two_blocks), two_blocks);
}

#[test]
fn an_item_keeps_what_continues_it() {
    let document = Page::parse("- a\nlazy\n  - nested\n\n> quote\n2. b\n\nstray");
    let found: Vec<_> = entries(&document.lines).into_iter().map(|e| (e.text, e.is_item)).collect();
    let expected = [("a\nlazy\n- nested\n\n> quote", true), ("b", true), ("stray", false)];
    assert_eq!(found, expected.map(|(text, is_item)| (text.to_owned(), is_item)));
}

#[test]
fn a_label_loses_its_emphasis_and_the_rest_keeps_its_own() {
    for text in ["runtime: `x` y", "**RUNTIME**: `x` y", "**Runtime:** `x` y", "runtime — `x` y"] {
        assert_eq!(labelled(text), Some(("runtime".to_owned(), "`x` y")), "{text}");
    }
}

const PIECES: [&str; 44] = [
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    "    ",
    " ",
    "\t",
    "> ",
    "- ",
    "2. ",
    "é",
    "a",
    "```",
    "`",
    "``",
    "**",
    "# ",
    "---",
    "!!! a",
    "=== \"é\"",
    ": ",
    "<div markdown>",
    "</div>",
    "<A é>",
    "<a href=",
    "<h2>",
    "</h2>",
    ">",
    "\"",
    "<!--",
    "-->",
    "{/*",
    "*/}",
    "import é",
    "[",
    "](",
    ")",
    "]: ",
    "|",
    ".. ",
    "::",
    "@",
    "\\",
    "\u{feff}",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_span_is_a_part_of_the_text(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..30)) {
        let text = pieces.concat();
        for path in ["a.md", "a.mdx", "a.rst"] {
            let page = Page::of(path, &text);
            let mut spans = [page.code_spans(), page.strong_spans()].concat();
            spans.extend(page.links().iter().map(|link| link.destination.clone()));
            spans.extend(page.comments().iter().map(|comment| comment.span.clone()));
            spans.extend(page.code_blocks().iter().map(|block| block.span.clone()));
            spans.extend(page.passages(false).into_iter().map(|passage| passage.span));
            spans.extend(page.document_passages().into_iter().map(|passage| passage.span));
            spans.extend((0..=text.len()).map(|offset| page.block_at(offset)));
            prop_assert!(spans.into_iter().all(|span| text.get(span).is_some()));
            prop_assert!(page.anchors().headings.len() >= headings(&page).len());
        }
    }
}
