//! Cuts a transcript into sections, each small enough for one request to a model.

use std::ops::Range;

use super::file::Segment;

/// A section ends at this many segments, or once it has this many bytes.
const SIZE: (usize, usize) = (50, 3500);

/// The IDs of each section's segments.
pub fn divide(segments: &[Segment]) -> Vec<Range<i64>> {
    let (mut sections, mut bytes) = (Vec::<Range<i64>>::new(), 0);
    for (segment, id) in segments.iter().zip(1..) {
        match sections.last_mut().filter(|last| ((id - last.start) as usize) < SIZE.0 && bytes < SIZE.1) {
            Some(section) => (section.end, bytes) = (id + 1, bytes + segment.text.len()),
            None => {
                sections.push(id..id + 1);
                bytes = segment.text.len();
            }
        }
    }
    sections
}
