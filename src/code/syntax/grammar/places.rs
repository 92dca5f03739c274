//! Works out the place of each child of a node: the definitions, keys and guards around it.

use tree_sitter::Node;

use super::{Around, Parent, Reader, Summary};
use crate::code::syntax::fingerprint::Hash;

impl<'t> Reader<'t> {
    /// The place of what follows a child, which may leave the rest of its file out of some builds.
    pub(super) fn guarded(&self, place: Hash, child: Node<'_>) -> Hash {
        let text = self.text.get(child.byte_range()).unwrap_or_default();
        if self.language.file_guard.is_some_and(|guard| text.starts_with(guard)) {
            place.with(&text.replace(|character: char| character.is_whitespace() || character == ',', ""))
        } else {
            place
        }
    }

    /// If a child is a decorator or an attribute, the name of the definition that it is about.
    pub(super) fn owner(&self, parent: &Parent<'_>, index: usize) -> Option<&'t str> {
        let is_attribute = |node: &Node<'_>| self.language.attributes.contains(&node.kind());
        if !is_attribute(&parent.children[index]) {
            return None;
        }
        let next = parent.children[index..].iter().find(|next| !is_attribute(next) && !next.is_extra());
        // In Java, a field's type stands between its annotations and its name.
        let owner = parent.node.child_by_field_name("declarator").or(next.copied())?;
        self.text.get(owner.child_by_field_name("name")?.byte_range())
    }

    pub(super) fn around(
        &self,
        parent: &Parent<'_>,
        index: usize,
        place: Hash,
        start: Option<usize>,
    ) -> Around {
        let kind = parent.node.kind();
        let is_only = parent.node.named_child_count() == 1;
        // A record's type may stand before it, as in `Flag { .. }`.
        let is_record =
            || !parent.is_list() && parent.node.child_by_field_name("body") == Some(parent.children[index]);
        // In Java, a field's modifiers and type stand before the node that has its name.
        let is_modified =
            kind == "field_declaration" && parent.children[index].kind() == "variable_declarator";
        Around {
            place,
            parent: if parent.is_wrapper { parent.around.parent } else { kind },
            depth: parent.around.depth + 1,
            is_local: parent.around.is_local || self.language.functions.contains(&kind),
            is_element: parent.is_sequence() || (parent.around.is_element && (is_only || is_record())),
            start: is_modified
                .then(|| parent.node.start_byte())
                .or(start)
                .or(parent.around.start.filter(|_| is_only)),
        }
    }

    /// The place of a parent's later children, once one that began with the token `first` has been read.
    pub(super) fn place_after(
        &self,
        parent: &Parent<'_>,
        index: usize,
        first: usize,
        summary: Summary,
    ) -> Hash {
        let child = parent.children[index];
        if parent.is_scope {
            return match summary.guard {
                Some(guard) if !parent.is_block => guard,
                _ if summary.is_body || (parent.is_past_head && (child.is_named() || parent.is_block)) => {
                    parent.place
                }
                _ => self.extended(parent.place, first),
            };
        }
        // Records in a list are told apart by their first member, and so are calls by their first
        // string: the name of an option, a route or a test.
        let is_first = || {
            child.is_named()
                && parent.children[..index].iter().rev().all(|earlier| earlier.kind() != child.kind())
        };
        let is_record = self.language.records.contains(&parent.node.kind())
            && (parent.around.is_element || parent.children[0].kind() == "[[");
        let is_label =
            parent.node.kind().contains("argument") && self.language.strings.contains(&child.kind());
        if (is_record || is_label) && is_first() { self.extended(parent.place, first) } else { parent.place }
    }

    /// A place, followed by the tokens from `first` on.
    pub(super) fn extended(&self, place: Hash, first: usize) -> Hash {
        self.outline.tokens[first..].iter().fold(place, |place, token| place.then(token.text.sealed()))
    }
}
