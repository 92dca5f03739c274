//! Glossaries that are no YAML: a spreadsheet's rows, and a list of names.

use anyhow::{Result, bail, ensure};
use regex::regex;

use super::Term;
use crate::util::text::commas;

/// Each column is searched through all rows, so their number is bounded.
const MAX_COLUMNS: usize = 200;
/// How far down a header is looked for, below a title or comments.
const MAX_TITLE_ROWS: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Name,
    Aliases,
    Misheard,
    /// Something about a name, such as a note, which is not read.
    Remark,
    /// A heading that does not say which side of a pair it is, or that is no heading at all.
    Other,
}

fn column(heading: &str) -> Column {
    let heading = heading.to_lowercase().replace(['_', '-'], " ").replace("(s)", "");
    let misheard = regex!(
        r"^(?:(?:common|known|often|commonly) )?(?:mis ?hear\w*|heard|wrong|incorrect|mistakes?|misspel\w*|sounds like|errors?)(?: (?:as|forms?|spellings?|words?|names?|terms?|text|phrases?|versions?))?$"
    );
    let name = regex!(
        r"^(?:(?:full|proper|glossary|preferred) )?(?:terms?|names?|words?|right|correct.*|spelling)$"
    );
    let remark = regex!(r"^(?:role|notes?|comments?|description|definition|category|type)$");
    match &*heading {
        heading if misheard.is_match(heading) => Column::Misheard,
        heading if name.is_match(heading) => Column::Name,
        heading if heading.starts_with("alias") => Column::Aliases,
        heading if remark.is_match(heading) => Column::Remark,
        _ => Column::Other,
    }
}

/// Whether a row may be a header. It errs towards yes: an unclear header is refused, while one that is read as a
/// name and its mishearings may turn each name into the wrong spelling.
fn is_header(row: &csv::StringRecord) -> bool {
    let is_vague = regex!(
        r"(?i)\b(?:name|term|original|fixed)\b|heard|mishear|wrong|incorrect|mistake|misspel|^(?:from|to|find|replace.*)$"
    );
    row.iter().any(|cell| column(cell) != Column::Other || is_vague.is_match(cell))
}

/// Takes the header out of the rows, with any title or comment above it, and returns its columns.
fn take_header(rows: &mut Vec<csv::StringRecord>) -> Result<Option<Vec<Column>>> {
    let is_wide = |row: &csv::StringRecord| row.iter().filter(|cell| !cell.is_empty()).count() > 1;
    let below_title =
        rows.iter().take(MAX_TITLE_ROWS).position(|row| is_wide(row) && !row[0].starts_with('#'));
    let Some(at) = below_title.into_iter().chain([0]).find(|at| rows.get(*at).is_some_and(is_header)) else {
        return Ok(None);
    };
    let columns: Vec<_> = rows[at].iter().map(column).collect();
    let is_clear = columns.iter().filter(|column| **column == Column::Name).count() == 1
        && (columns.contains(&Column::Misheard) || !columns.contains(&Column::Other));
    let headings = commas(&rows[at]);
    ensure!(is_clear, "the columns `{headings}` are unclear; call them name, misheard and aliases");
    rows.drain(..=at);
    Ok(Some(columns))
}

/// Refuses rows without a header that are probably not a name and then its mishearings. Read the wrong way
/// round, they would put each mishearing in place of its name.
fn require_names_first(rows: &[csv::StringRecord]) -> Result<()> {
    ensure!(
        rows.len() != 1 || rows[0].len() < 3,
        "its one row looks like several names; give one a line, or add the header `name,misheard`"
    );
    let with_capitals = |row: &csv::StringRecord| {
        Some([row.get(0)?, row.get(1)?].map(|cell| cell.contains(char::is_uppercase)))
    };
    let count =
        |wanted| rows.iter().filter(|row| with_capitals(row) == Some(wanted) && !row[1].is_empty()).count();
    ensure!(
        count([false, true]) <= count([true, false]),
        "its names seem to be in the second column; add the header `misheard,name` or `name,misheard`"
    );
    Ok(())
}

/// The cells, without empty rows and columns.
fn filled_cells(text: &str) -> Result<Vec<csv::StringRecord>> {
    let has_quoted_cell = regex!(r#"(?m)(?:^|[,;\t]) *""#).is_match(text);
    let are_quotes_closed = !has_quoted_cell || text.matches('"').count().is_multiple_of(2);
    ensure!(are_quotes_closed, "a quotation mark in it is never closed");
    let is_row = |line: &&str| line.contains([',', ';', '\t']) && !line.starts_with('#');
    let first = text.lines().find(is_row).unwrap_or_default();
    // A tab or a semicolon is the delimiter if it comes before that row's first comma, or the row has none.
    let before_comma = first.split_once(',').map_or(text, |(before, _)| before);
    let delimiter = [b'\t', b';'].into_iter().find(|&byte| before_comma.contains(char::from(byte)));
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter.unwrap_or(b',')).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut rows = reader.from_reader(text.as_bytes()).into_records().collect::<Result<Vec<_>, _>>()?;
    // Excel may name its delimiter in a first line.
    rows.retain(|row| row.iter().any(|cell| !cell.is_empty()) && !row[0].starts_with("sep="));
    let is_empty = |index: &usize| rows.iter().all(|row| row.get(*index).is_none_or(str::is_empty));
    let width = rows.iter().map(|row| row.len()).max().unwrap_or(0);
    ensure!(width <= MAX_COLUMNS, "a row has more than {MAX_COLUMNS} columns");
    let filled: Vec<_> = (0..width).filter(|index| !is_empty(index)).collect();
    // The reader keeps the quotation marks of a cell that begins with a space.
    let cells = |row: &csv::StringRecord| {
        filled.iter().filter_map(|index| Some(row.get(*index)?.trim_matches('"').to_owned())).collect()
    };
    Ok(rows.iter().map(cells).collect())
}

/// Reads CSV or TSV. Without a header, a row is a name and then its mishearings.
/// Returns the terms, and whether there was a header.
pub fn rows(text: &str) -> Result<(Vec<Term>, bool)> {
    let mut rows = filled_cells(text)?;
    let header = take_header(&mut rows)?;
    rows.retain(|row| !row[0].starts_with("# "));
    if header.is_none() {
        require_names_first(&rows)?;
    }
    let columns = header.as_deref().unwrap_or(&[Column::Name, Column::Misheard]);
    let beyond = if columns.last() == Some(&Column::Misheard) { Column::Misheard } else { Column::Other };
    let placeholder = regex!(r"^(?:[-–—]?|(?i:n/a))$");
    let term = |row: &csv::StringRecord| {
        let mut term = Term::default();
        for (index, cell) in row.iter().enumerate() {
            let listed = regex!(r"[,;|\n]| / ").split(cell).map(str::trim);
            let listed = listed.filter(|item| !placeholder.is_match(item)).map(str::to_owned);
            match columns.get(index).unwrap_or(&beyond) {
                Column::Name if term.name.is_empty() => cell.clone_into(&mut term.name),
                Column::Aliases => term.aliases.extend(listed),
                Column::Misheard => term.misheard.extend(listed),
                Column::Name | Column::Remark | Column::Other => {}
            }
        }
        term
    };
    Ok((rows.iter().map(term).collect(), header.is_some()))
}

/// One line of a list of names. A pair is refused, because nothing says which of its sides is the right one.
pub fn listed_name(line: &str) -> Result<Term> {
    let name = regex!(r"^(?:[*+•]|[0-9]+[.)])\s+|\s+#\s.*$").replace_all(line, "");
    let bare =
        regex!(r"(?i), (?:inc|llc|ltd|corp|co|l\.?p|n\.?a|s\.?a|plc|jr|sr|i+|ph\.?d|m\.?d)\.?$|[0-9],[0-9]")
            .replace_all(&name, "");
    if regex!(r"->|<-|[→←=|;,]|: | [-–] ").is_match(&bare) {
        bail!(
            "`{line}` looks like a pair or a list; give one name a line, or save rows of `name,misheard` as .csv, \
             or write YAML: `terms: [{{name: NAME, misheard: [WORDS]}}]`"
        );
    }
    Ok(Term { name: name.into(), ..Term::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_a_spreadsheet_gives_the_same_terms() {
        for text in [
            "term,misheard\nPostgreSQL,post grass,post gress\nGrafana,\n",
            "PostgreSQL;post grass;post gress\n;\nGrafana;\n",
            "Wrong\tNotes\tRight\n\"post grass, post gress\"\ta database\tPostgreSQL\n\t\tGrafana\n",
            ",PostgreSQL, \"post grass, post gress\"\n,Grafana\n",
            "PostgreSQL,post grass; post gress\nGrafana\n",
            "Our names\n# new, in May\nMisheard phrase,Correct\npost grass / post gress,PostgreSQL\n-,Grafana\n",
            "name,misheard,first heard in\nPostgreSQL,post grass|post gress,a game\nGrafana,N/A,27\" of rain\n",
        ] {
            let terms: Vec<_> =
                rows(text).unwrap().0.into_iter().map(|term| (term.name, term.misheard.join("+"))).collect();
            let postgres = ("PostgreSQL".into(), "post grass+post gress".into());
            assert_eq!(terms, [postgres, ("Grafana".into(), String::new())], "{text}");
        }
        for unclear in [
            "Product,Category\nA,game\n",
            "Falsch;Richtig\npost grass;PostgreSQL\n",
            "From,To\na,B\n",
            "Our team\nFrom,To\nA,B\n",
            "What was heard,What was said\nA,B\n",
            "Word,Correction\nA,B\n",
            "Name,Original name\nA,B\n",
            "A,\"b\nC,d\n",
        ] {
            assert!(rows(unclear).is_err(), "{unclear}");
        }
        assert_eq!(rows("Full Name,Role\nSiobhan,engineer\n").unwrap().0[0].misheard, [""; 0]);
    }

    #[test]
    fn a_pair_is_refused_and_a_name_with_a_comma_is_not() {
        for pair in ["post grass -> PostgreSQL", "PostgreSQL: [post grass]", "Siobhan,Shivon", "a = B"] {
            assert!(listed_name(pair).is_err(), "{pair}");
        }
        assert_eq!(listed_name("Acme, Inc.").unwrap().name, "Acme, Inc.");
    }
}
