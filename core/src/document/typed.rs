//! Parsed YAML as a typed struct, through serde. Errors keep their line, and an unknown key gets the nearest spelling.
//!
//! A key whose value is null counts as absent, and a lone value serves as a list of one.

use std::fmt::{self, Display};
use std::marker::PhantomData;

use serde::de::value::StrDeserializer;
use serde::de::{self, Deserialize, DeserializeOwned, DeserializeSeed, Visitor};

use super::expect::{self, mistyped, reject_unknown_keys};
use super::{Field, Map, Node, Unreadable, Value};

/// Reads `map` as a struct. The keys in `besides` are allowed too, and left for the caller to read.
pub fn from_map<T: DeserializeOwned>(map: &Map, besides: &[&str]) -> Result<T, Unreadable> {
    let node = Node { line: map.0.first().map_or(1, |field| field.node.line), value: Value::Map(map.clone()) };
    Located { key: "", node: &node, in_list: None, besides }.read(PhantomData).map_err(|fault| fault.at("", &node))
}

/// For a `Deserialize` that has its own words. A plain custom error is taken to complete "make it …".
pub fn objection(cause: impl Display, help: impl Display) -> String {
    format!("{cause}\n{help}")
}

/// A map's entries in the order written.
#[derive(Debug, Clone)]
pub struct Pairs<K, V>(pub Vec<(K, V)>);

#[derive(Debug, thiserror::Error)]
enum Mismatch {
    #[error("{}", .0.cause)]
    Located(Unreadable),
    /// From a `Deserialize`, which knows no lines.
    #[error("{0}")]
    Custom(String),
}

impl Mismatch {
    fn at(self, key: &str, node: &Node) -> Unreadable {
        match self {
            Self::Located(why) => why,
            Self::Custom(words) => match words.split_once('\n') {
                Some((cause, help)) => Unreadable::new(node.line, cause, help),
                None => mistyped(key, node, &words),
            },
        }
    }
}

impl From<Unreadable> for Mismatch {
    fn from(why: Unreadable) -> Self {
        Self::Located(why)
    }
}

impl de::Error for Mismatch {
    fn custom<T: Display>(words: T) -> Self {
        Self::Custom(words.to_string())
    }

    fn missing_field(key: &'static str) -> Self {
        Self::Custom(objection(format_args!("`{key}` is missing"), format_args!("add `{key}`.")))
    }
}

/// A value, with the key that messages call it by.
#[derive(Clone, Copy)]
struct Located<'a> {
    key: &'a str,
    node: &'a Node,
    in_list: Option<&'a Node>,
    besides: &'a [&'a str],
}

impl<'a> Located<'a> {
    fn of(field: &'a Field) -> Self {
        Self { key: &field.key, node: &field.node, in_list: None, besides: &[] }
    }

    fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Mismatch> {
        seed.deserialize(self).map_err(|fault| fault.at(self.key, self.node).into())
    }

    fn text(self) -> Result<&'a str, Unreadable> {
        match self.in_list {
            Some(list) => self.node.text().ok_or_else(|| mistyped(self.key, list, "a list of plain values")),
            None => expect::word(self.key, self.node),
        }
    }
}

macro_rules! whole_numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            let number = self.node.integer().and_then(|number| visitor.visit_i64::<Mismatch>(number).ok());
            Ok(number.ok_or_else(|| mistyped(self.key, self.node, "a whole number, 0 or more"))?)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Located<'_> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match &self.node.value {
            Value::Null => visitor.visit_unit(),
            Value::Text(text) => visitor.visit_str(text),
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Map(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_bool(expect::flag(self.key, self.node)?)
    }

    whole_numbers!(deserialize_u32 deserialize_u64);

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let number = self.node.text().and_then(|text| text.trim().parse().ok());
        visitor.visit_f64(number.ok_or_else(|| mistyped(self.key, self.node, "a number"))?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_str(self.text()?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.node.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_seq(Entries { list: self, rest: self.node.entries().iter() })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_map(FieldAccess { rest: expect::map(self.key, self.node)?.0.iter(), current: None })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        let map = expect::map(self.key, self.node)?;
        reject_unknown_keys(map, &[self.besides, keys].concat())?;
        let given = map.0.iter().filter(|field| !field.node.is_null() && keys.contains(&field.key.as_str()));
        visitor.visit_map(FieldAccess { rest: given, current: None })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_enum(StrDeserializer::new(expect::one_of(self.key, self.node, variants)?))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 f32 char str bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}

struct Entries<'a> {
    list: Located<'a>,
    rest: std::slice::Iter<'a, Node>,
}

impl<'de> de::SeqAccess<'de> for Entries<'_> {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        let entry = self.rest.next().map(|node| Located { node, in_list: Some(self.list.node), ..self.list });
        entry.map(|entry| entry.read(seed)).transpose()
    }
}

struct FieldAccess<'a, I> {
    rest: I,
    current: Option<&'a Field>,
}

impl<'de, 'a, I: Iterator<Item = &'a Field>> de::MapAccess<'de> for FieldAccess<'a, I> {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        self.current = self.rest.next();
        let Some(Field { key, node }) = self.current else { return Ok(None) };
        Ok(Some(seed.deserialize(StrDeserializer::<Mismatch>::new(key)).map_err(|fault| fault.at(key, node))?))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Mismatch> {
        Located::of(self.current.ok_or_else(|| Mismatch::Custom("a map".into()))?).read(seed)
    }
}

impl<K, V> Default for Pairs<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Deserialize<'de> for Pairs<K, V> {
    fn deserialize<D: de::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_map(Self::default())
    }
}

impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Visitor<'de> for Pairs<K, V> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a map")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::yaml;

    #[derive(Debug, Default, PartialEq, serde::Deserialize)]
    #[serde(default)]
    struct Sample {
        names: Vec<String>,
        limit: Option<usize>,
        inner: Option<Box<Sample>>,
    }

    fn read(text: &str) -> Result<Sample, Unreadable> {
        from_map(&yaml::parse_map(text, 1).unwrap(), &["other"])
    }

    #[test]
    fn lone_values_nulls_and_quoted_numbers_are_read_as_meant() {
        let sample = read("names: lead\nlimit: '3'\ninner: ~\nother: [1]\n").unwrap();
        assert_eq!(sample, Sample { names: vec!["lead".into()], limit: Some(3), inner: None });
    }

    #[test]
    fn errors_name_the_innermost_key_and_its_line() {
        let why = read("names: []\ninner:\n  names: []\n  limit: -1\n").unwrap_err();
        assert_eq!((why.line, why.cause.as_str()), (4, "`limit` is `-1`"));
        let why = read("limit: 1\nohter:\n").unwrap_err();
        assert_eq!((why.line, why.help.as_str()), (2, "write `other`."));
    }
}
