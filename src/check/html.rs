//! Where HTML in a document has its links and images.

use std::ops::Range;

use regex::regex;

/// The bytes of each destination in the HTML at `span`. Components such as `<Link>` resolve theirs as they
/// please, so only HTML's own elements count.
pub fn destinations(text: &str, span: Range<usize>) -> Vec<Range<usize>> {
    let tags = regex!(r"(?s)<!--.*?(?:-->|$)|<((?i:a|img)|source|video|audio)\s[^<>]*>");
    let attributes = regex!(r#"(?i)\s(href|src|srcset|poster)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'{>]+))"#);
    let mut found = Vec::new();
    for tag in tags.captures_iter(&text[span.clone()]).filter(|tag| tag.get(1).is_some()) {
        for attribute in attributes.captures_iter(&tag[0]) {
            let Some(value) = attribute.iter().skip(2).flatten().next() else { continue };
            let start = span.start + tag.get_match().start() + value.start();
            // A `srcset` lists images, each with an optional size. A comma inside an address is part of it.
            let address = match attribute[1].eq_ignore_ascii_case("srcset") {
                true => regex!(r"(\S*[^\s,])(?:,|\s+[^,]*,?|$)"),
                false => regex!(r"^\s*([^&]*[^&\s])\s*$"),
            };
            let addresses = address.captures_iter(value.as_str()).filter_map(|it| it.get(1));
            found.extend(addresses.map(|it| start + it.start()..start + it.end()));
        }
    }
    found
}
