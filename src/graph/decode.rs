//! Typed values from a YAML tree. The type decides what a scalar is, so a pin such as `1.10` stays text.

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, Visitor};

use super::fault::{Checked, Fault, Within};
use super::yaml::{Entry, Yaml};

impl<'a> IntoDeserializer<'a, Fault> for Yaml<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! numbers {
    ($visit:ident, $expected:literal: $($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Checked<V::Value> {
            let number = self.text()?.and_then(|text| text.parse().ok()).ok_or_else(|| self.is_not($expected))?;
            visitor.$visit(number).within(self.place())
        }
    )*};
}

impl<'a> Deserializer<'a> for Yaml<'a> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Checked<V::Value> {
        match self {
            Self::Null => visitor.visit_unit(),
            Self::Text(text) => visitor.visit_borrowed_str(text),
            Self::List(items) => SeqDeserializer::new(items.iter().copied()).deserialize_any(visitor),
            Self::Map(entries) => visitor.visit_map(Entries(entries)),
        }
        .within(self.place())
    }

    numbers!(visit_i64, "a whole number": deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    numbers!(visit_u64, "a whole number": deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    numbers!(visit_f64, "a number": deserialize_f32 deserialize_f64);

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Checked<V::Value> {
        visitor.visit_bool(self.flag()?.ok_or_else(|| self.is_not("`true` or `false`"))?)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Checked<V::Value> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Checked<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Checked<V::Value> {
        match self {
            Self::Null => Self::List(&[]).deserialize_any(visitor),
            Self::Text(_) => SeqDeserializer::new([self].into_iter()).deserialize_any(visitor),
            Self::List(_) => self.deserialize_any(visitor),
            Self::Map(_) => Err(self.is_not("a list")),
        }
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Checked<V::Value> {
        Self::Map(self.entries()?).deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Checked<V::Value> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, names: &[&str], visitor: V) -> Checked<V::Value> {
        if let Self::Map(entries @ [_]) = self {
            return visitor.visit_enum(MapAccessDeserializer::new(Entries(entries)));
        }
        let name = self.text()?.ok_or_else(|| self.is_not(format!("one of {}", names.join(", "))))?;
        visitor.visit_enum(BorrowedStrDeserializer::new(name))
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        char str string bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}

/// The entries that are left of a map.
struct Entries<'a>(&'a [Entry<'a>]);

impl<'a> MapAccess<'a> for Entries<'a> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Checked<Option<K::Value>> {
        self.0.first().map(|entry| seed.deserialize(Yaml::Text(entry.0))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Checked<V::Value> {
        let &(key, value) = self.0.split_off_first().expect("a value follows its key");
        seed.deserialize(value).within(value.place()).within(key)
    }
}
