//! Finds the listed mishearings that no edit can mend, because an edit stays within one segment.

use super::file::Segment;
use super::glossary::{Finder, is_unspaced};

/// Each mishearing that runs from one segment or line into the next, with the ID of the segment where it starts.
pub fn divided_mishearings<'f>(segments: &[Segment], mishearings: &'f Finder) -> Vec<(usize, &'f str)> {
    // The whole speech, and each place where it was joined, with the segment before that place.
    let (mut text, mut joins) = (String::new(), Vec::new());
    for (index, segment) in segments.iter().enumerate() {
        for (position, word) in segment.text.split(' ').enumerate() {
            // In a script without spaces, a space stands for a line break.
            let is_closed = text.ends_with(is_unspaced) && word.starts_with(is_unspaced);
            if is_closed || position == 0 {
                joins.push((text.len(), index + usize::from(position > 0)));
            }
            text.extend([if is_closed { "" } else { " " }, word]);
        }
    }
    let divided = mishearings.find(&text).into_iter().filter_map(|heard| {
        let (at, id) = joins.get(joins.partition_point(|(at, _)| *at <= heard.span.start))?;
        (*at < heard.span.end).then_some((*id, heard.spelling))
    });
    divided.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::artifact::transcript::rules::file::Transcript;
    use crate::artifact::transcript::rules::glossary::Glossary;

    #[test]
    fn only_a_mishearing_that_crosses_a_break_is_found() {
        let glossary = Glossary::parse("terms: [{name: A, misheard: [post grass, 人天堂]}]").unwrap();
        let text = "post grass is post\ngrass\n昨日は人天 堂に\n人天堂";
        let transcript = Transcript::parse("a.txt", text.as_bytes(), None).unwrap();
        let finder = glossary.mishearings().unwrap();
        assert_eq!(divided_mishearings(&transcript.segments, &finder), [(1, "post grass"), (3, "人天堂")]);
    }
}
