//! The parts of a document that decide how a path in them is read.

use std::ops::Range;

#[derive(Default)]
pub struct Regions {
    pub destinations: Vec<Range<usize>>,
    pub code: Vec<Range<usize>>,
    pub fences: Vec<Range<usize>>,
    pub comments: Vec<Range<usize>>,
}

/// Whether a place is in one of some ranges, which are in order and do not overlap.
pub fn within(ranges: &[Range<usize>], at: usize) -> bool {
    ranges.get(ranges.partition_point(|range| range.end <= at)).is_some_and(|range| range.contains(&at))
}
