//! Finds where the entries of a graph file stand in its text, which parsed JSON does not record.

use std::fmt;

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::json;
use crate::units::graph_file::GROUPS;

/// A member of an object or an item of an array, as it is written.
pub struct Member<'t> {
    /// Empty in an array.
    pub key: String,
    /// The value, as a slice of the file's text.
    pub source: &'t str,
}

/// The members of the object or array in `source`, with any repeated keys. Other values have none.
pub fn members(source: &str) -> Vec<Member<'_>> {
    serde_json::Deserializer::from_str(source).deserialize_any(MemberVisitor).unwrap_or_default()
}

/// The entries that `Graph::find` gives for `keys`, in a file whose top level is `top`.
pub fn locate<'t>(top: &[Member<'t>], keys: &[&str]) -> Vec<Member<'t>> {
    let in_groups = || under(top, GROUPS).find_map(|group| first_non_empty(&group, keys));
    first_non_empty(top, keys).or_else(in_groups).unwrap_or_default()
}

fn first_non_empty<'t>(object: &[Member<'t>], keys: &[&str]) -> Option<Vec<Member<'t>>> {
    under(object, keys).find(|entries| !entries.is_empty())
}

/// The members of each value that `object` has under one of `keys`, in the order of `keys`.
fn under<'t>(object: &[Member<'t>], keys: &[&str]) -> impl Iterator<Item = Vec<Member<'t>>> {
    let with_key = |key| object.iter().filter(move |member| json::same_key(&member.key, key));
    keys.iter().copied().flat_map(with_key).map(|member| members(member.source))
}

struct MemberVisitor;

impl<'t> Visitor<'t> for MemberVisitor {
    type Value = Vec<Member<'t>>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_seq<A: SeqAccess<'t>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some(raw) = array.next_element::<&RawValue>()? {
            members.push(Member { key: String::new(), source: raw.get() });
        }
        Ok(members)
    }

    fn visit_map<A: MapAccess<'t>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((key, raw)) = object.next_entry::<String, &RawValue>()? {
            members.push(Member { key, source: raw.get() });
        }
        Ok(members)
    }
}
