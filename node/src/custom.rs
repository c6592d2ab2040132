//! The JavaScript forms of the definition's custom types. `types/support.d.cts` declares them.

use glrmask_ffi::{self as ffi, Place, TokenEntry, TokenRange, TokenRef};

use crate::error::{Outcome, wrong_type};
use crate::js::{Js, Value};
use crate::lift::{Fields, Lift, lend_mask, lift_items, lift_pair, lift_up_to};
use crate::lower::Lower;

impl Lift for ffi::TokenEntries {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        let entries = lift_items(value, place, |entry, place| {
            let [id, spelling] = lift_pair(entry, place, "an [id, bytes] pair")?;
            Ok(TokenEntry {
                id: Lift::lift(id, Place::Index(&place, 0))?,
                spelling: Lift::lift(spelling, Place::Index(&place, 1))?,
            })
        });
        entries.map(Self)
    }
}

impl Lift for ffi::TokenRanges {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        let ranges = lift_items(value, place, |range, place| {
            let fields = Fields::of(range, place, &["start", "end"])?;
            Ok(TokenRange {
                start: Lift::lift(fields.get("start")?, Place::Field(&place, "start"))?,
                end: lift_up_to(fields.get("end")?, Place::Field(&place, "end"), 1 << 32)?,
            })
        });
        ranges.map(Self)
    }
}

impl Lift for ffi::OneOrMoreIds {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        match value.as_number() {
            Some(_) => u32::lift(value, place).map(|id| Self(vec![id])),
            None => Vec::lift(value, place).map(Self),
        }
    }
}

impl Lift for ffi::TokenRefs {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        let id_or_name = |token: Value<'_>, place: Place<'_>| match token.as_string() {
            Some(name) => Ok(TokenRef::Name(name)),
            None => Lift::lift(token, place).map(TokenRef::Id),
        };
        match value.as_number().is_some() || value.as_string().is_some() {
            true => id_or_name(value, place).map(|token| Self::from_iter([token])),
            false => lift_items(value, place, id_or_name).map(Self::from_iter),
        }
    }
}

impl Lift for ffi::TokenizerJson {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        let bytes = value.js().helper("jsonBytes", &[value])?;
        if bytes.is_undefined() {
            return Err(wrong_type(value, place, "the text, bytes or object of a tokenizer.json"));
        }
        Lift::lift(bytes, place).map(Self)
    }
}

impl Lift for ffi::PackedMask {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        let copy = |bytes: &mut [u8]| {
            bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect()
        };
        lend_mask(value, &place.to_string(), copy).map(Self)
    }
}

impl Lift for ffi::Schema {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        let expected = "a schema: JSON text, a plain object, a boolean, or a schema library's type";
        let text = value.js().helper("schemaText", &[value])?.as_string();
        text.map(Self).ok_or_else(|| wrong_type(value, place, expected))
    }
}

impl Lift for ffi::Json {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        let text = value.js().helper("documentText", &[value])?.as_string();
        text.map(Self).ok_or_else(|| wrong_type(value, place, "text, a plain object or an array"))
    }
}

impl Lift for ffi::Tools {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        let definitions = value.js().helper("toolDefinitions", &[value])?;
        ffi::Json::lift(definitions, place).map(|json| Self(json.0))
    }
}

impl Lift for ffi::ToolChoice {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        ffi::Json::lift(value, place).map(|json| Self(json.0))
    }
}

impl Lift for ffi::ChatTemplate {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        ffi::Json::lift(value, place).map(|json| Self(json.0))
    }
}

impl Lift for ffi::TextOrTokens {
    fn lift(value: Value<'_>, place: Place<'_>) -> Outcome<Self> {
        let value = value.js().helper("textOrTokens", &[value])?;
        let text = value.as_string();
        let tokens = if text.is_some() { Vec::new() } else { Lift::lift(value, place)? };
        Ok(Self(ffi::Generated { text, tokens }))
    }
}

impl Lower for ffi::Message {
    fn lower(self, js: Js<'_>) -> Outcome<Value<'_>> {
        js.helper("parseJson", &[self.0.lower(js)?])
    }
}

impl Lower for ffi::ByteOffset {
    fn lower(self, js: Js<'_>) -> Outcome<Value<'_>> {
        js.bigint(self.0)
    }
}
