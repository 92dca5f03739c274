//! Finds values in a JSON document by their paths, without moving them out of its text.
//!
//! A path is a list of keys, in which `*` is each element of a list, and a number is one element.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// Each level reads its part of the document again, and no recogniser nests more deeply.
const DEEPEST: usize = 16;

fn elements(value: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str(value.get()).unwrap_or_default()
}

pub fn fields(value: &RawValue) -> BTreeMap<String, &RawValue> {
    serde_json::from_str(value.get()).unwrap_or_default()
}

fn children<'a>(value: &'a RawValue, key: &str) -> Vec<&'a RawValue> {
    match (key, key.parse()) {
        ("*", _) => elements(value),
        (_, Ok(index)) => elements(value).into_iter().skip(index).take(1).collect(),
        _ => fields(value).remove(key).into_iter().collect(),
    }
}

/// The empty path selects the root.
pub fn select<'a>(root: &'a RawValue, path: &str) -> Vec<&'a RawValue> {
    let mut values = vec![root];
    for key in path.split_terminator('.') {
        values = values.into_iter().flat_map(|value| children(value, key)).collect();
    }
    values
}

/// Every string of a document, in order, under its path.
pub fn strings_by_path(root: &RawValue) -> BTreeMap<String, Vec<&RawValue>> {
    let mut strings: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut level = BTreeMap::from([(String::new(), vec![root])]);
    for _ in 0..DEEPEST {
        let mut below: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (path, values) in level {
            let joined = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
            for value in values {
                match value.get().as_bytes().first() {
                    Some(b'"') => strings.entry(path.clone()).or_default().push(value),
                    Some(b'[') => below.entry(joined("*")).or_default().extend(elements(value)),
                    Some(b'{') => {
                        for (key, child) in fields(value) {
                            below.entry(joined(&key)).or_default().push(child);
                        }
                    }
                    _ => {}
                }
            }
        }
        level = below;
    }
    strings
}
