//! A document or a report as its readers see it, with a note beside each passage.

use std::ops::Range;

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, Tag};

use super::note::Notes;
use super::prose::{Inset, inert_events, ours};
use crate::cli::audit::{MarkedPassage, MarkedText};
use crate::code::quotation;
use crate::page::Page;

type Spanned<'t> = (Event<'t>, Range<usize>);

/// The passages are found by their bytes in the parse that cut them, so what is marked is what was checked.
pub fn render(text: &MarkedText, notes: &Notes<'_>) -> Markup {
    let events = inert_events(&text.text, insets(text, notes));
    let mut events = events.into_iter().peekable();
    let mut passages = &text.passages[..];
    let mut marked = Vec::new();
    while let Some((event, span)) = events.next() {
        let next = passages.first().map(|first| &first.judged.passage.span);
        let Some(next) = next.filter(|next| next.start < span.end && can_begin_passage(&event)) else {
            marked.push(event);
            continue;
        };
        let mut depth = usize::from(matches!(event, Event::Start(_)));
        let mut end = span.end;
        let mut said = vec![event];
        // Only whole elements are taken, so that our markup nests whatever the text is like.
        let belongs = |depth, (event, span): &Spanned<'_>| {
            depth > 0 || (span.start < next.end && !matches!(event, Event::End(_)))
        };
        while let Some((event, span)) = events.next_if(|spanned| belongs(depth, spanned)) {
            depth += usize::from(matches!(event, Event::Start(_)));
            depth -= usize::from(matches!(event, Event::End(_)));
            end = end.max(span.end);
            said.push(event);
        }
        // A quotation is shown as one figure, though it may be several passages.
        let taken = passages.partition_point(|marked| marked.judged.passage.span.start < end);
        marked.extend(beside(said, &passages[..taken], notes));
        passages = &passages[taken..];
    }
    html! { div.text { (notes.prose.write(marked)) } }
}

/// The other events open or close what holds passages.
fn can_begin_passage(event: &Event<'_>) -> bool {
    use Tag::{BlockQuote, FootnoteDefinition, Item, List, Paragraph, Table};
    !matches!(
        event,
        Event::End(_)
            | Event::Start(BlockQuote(_) | FootnoteDefinition(_) | Item | List(_) | Paragraph | Table(_))
    )
}

/// The events of some passages, with their notes. A table's row gets them as one more cell.
fn beside<'t>(mut said: Vec<Event<'t>>, passages: &[MarkedPassage], notes: &Notes<'_>) -> Vec<Event<'t>> {
    let all = html! { @for passage in passages { (notes.of(passage)) } };
    if matches!(said.first(), Some(Event::Start(Tag::TableRow))) {
        said.insert(said.len() - 1, ours(html! { td.notes { (all) } }));
        return said;
    }
    let records = passages.iter().filter_map(|marked| marked.judged.passage.record.as_ref());
    let opening = html! {
        @for id in records { span.anchor id=(id) {} }
        (PreEscaped("<div class=\"passage\"><div class=\"said\">"))
    };
    let closing = html! { (PreEscaped("</div>")) div.notes { (all) } (PreEscaped("</div>")) };
    [ours(opening)].into_iter().chain(said).chain([ours(closing)]).collect()
}

/// A report has each quotation beside its source, and no first heading that only names its role again.
fn insets(MarkedText { id, text, .. }: &MarkedText, notes: &Notes<'_>) -> Vec<Inset> {
    if id.file().is_some() {
        return Vec::new();
    }
    let first = text.lines().next().unwrap_or_default();
    let is_title = first
        .strip_prefix("# ")
        .is_some_and(|title| title.replace(' ', "-").eq_ignore_ascii_case(id.as_str()));
    let mut insets = if is_title { vec![(0..first.len(), html! {})] } else { Vec::new() };
    let document = Page::parse(text);
    for quotation in quotation::scan(&document).0 {
        let span = quotation.first_line().span_in(text).start..quotation.attribution.span_in(text).end;
        insets.push((span, notes.excerpts.figure(&quotation)));
    }
    insets
}
