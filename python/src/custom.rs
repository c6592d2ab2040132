//! The Python forms of the definition's custom types. `_hints.py` declares them.

use glrmask_ffi::{self as ffi, Place, TokenEntry, TokenRange, TokenRef};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyRange, PyString};

use crate::Object;
use crate::error::{wrong_type, wrong_value};
use crate::lift::{Lift, as_vector, lift_items, lift_mapping};
use crate::lower::Lower;

impl Lift for ffi::TokenEntries {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        let entries = lift_mapping(value, place, |id, spelling| {
            let id = u32::lift(id, Place::KeyOf(&place))?;
            Ok(TokenEntry { id, spelling: Lift::lift(spelling, Place::Key(&place, &id))? })
        });
        entries.map(Self)
    }
}

impl Lift for ffi::IdsByBytes {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        let entries = lift_mapping(value, place, |key, id| {
            let spelling = Lift::lift(key, Place::KeyOf(&place))?;
            Ok(TokenEntry { id: Lift::lift(id, Place::Key(&place, key))?, spelling })
        });
        entries.map(Self)
    }
}

impl Lift for ffi::LlamaModel {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        token_table(&helper("_llama_cpp", "token_table", value)?, place).map(Self)
    }
}

impl Lift for ffi::TiktokenEncoding {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        token_table(&helper("_tokenizers", "tiktoken_table", value)?, place).map(Self)
    }
}

impl Lift for ffi::SentencePieceModel {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        token_table(&helper("_tokenizers", "sentencepiece_table", value)?, place).map(Self)
    }
}

impl Lift for ffi::HuggingFaceTokenizer {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        let (json, table): (Object<'_>, Object<'_>) =
            helper("_tokenizers", "huggingface_contents", value)?.extract()?;
        let (json, table) = (Lift::lift(&json, place)?, token_table(&table, place)?);
        Ok(Self(ffi::LoadedTokenizer { json, table }))
    }
}

impl Lift for ffi::TokenizerJsonOrPath {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        let json = Some(Lift::lift(&helper("_tokenizers", "json_bytes", value)?, place)?);
        let chat_template = Lift::lift(&helper("_chat_template", "beside", value)?, place)?;
        let table = ffi::TokenTable { chat_template, ..Default::default() };
        Ok(Self(ffi::LoadedTokenizer { json, table }))
    }
}

impl Lift for ffi::ChatTemplate {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        ffi::Json::lift(value, place).map(|json| Self(json.0))
    }
}

impl Lift for ffi::TokenRefs {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        let id_or_name =
            |token: &Object<'_>, place: Place<'_>| match token.is_instance_of::<PyString>() {
                true => Lift::lift(token, place).map(TokenRef::Name),
                false => Lift::lift(token, place).map(TokenRef::Id),
            };
        match value.is_instance_of::<PyString>() || value.try_iter().is_err() {
            true => id_or_name(value, place).map(|token| Self::from_iter([token])),
            false => lift_items(value, place, id_or_name).map(Self::from_iter),
        }
    }
}

/// Calls a function in a module of the package.
fn helper<'py>(module: &str, function: &str, value: &Object<'py>) -> PyResult<Object<'py>> {
    value.py().import(format!("glrmask.{module}"))?.call_method1(function, (value,))
}

fn token_table(table: &Object<'_>, place: Place<'_>) -> PyResult<ffi::TokenTable> {
    Ok(ffi::TokenTable {
        entries: ffi::TokenEntries::lift(&table.getattr("pieces")?, place)?.0,
        special_tokens: Lift::lift(&table.getattr("special_tokens")?, place)?,
        end_tokens: Lift::lift(&table.getattr("end_tokens")?, place)?,
        chat_template: Lift::lift(&table.getattr("chat_template")?, place)?,
    })
}

impl Lift for ffi::PackedMask {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        let words = as_vector::<i32>(value, &place.to_string())?.to_vec()?;
        Ok(Self(words.into_iter().map(i32::cast_unsigned).collect()))
    }
}

impl Lift for ffi::TokenRanges {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        lift_items(value, place, token_range).map(Self)
    }
}

fn token_range(value: &Object<'_>, place: Place<'_>) -> PyResult<TokenRange> {
    let [start, end] = if value.is_instance_of::<PyRange>() {
        if !value.getattr("step")?.eq(1)? {
            return Err(wrong_value(place, "a range with step 1", &value.to_string()));
        }
        [value.getattr("start")?, value.getattr("stop")?]
    } else {
        value.extract().map_err(|_| wrong_type(value, place, "a range or a (start, end) pair"))?
    };
    Ok(TokenRange {
        start: Lift::lift(&start, Place::Field(&place, "start"))?,
        end: Lift::lift(&end, Place::Field(&place, "end"))?,
    })
}

impl Lift for ffi::OneOrMoreIds {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        match value.try_iter() {
            Ok(_) => Vec::lift(value, place).map(Self),
            Err(_) => u32::lift(value, place).map(|id| Self(vec![id])),
        }
    }
}

impl Lift for ffi::Schema {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        if value.is_instance_of::<PyString>() {
            return String::lift(value, place).map(Self);
        }
        String::lift(&helper("_schema", "json_text", value)?, place).map(Self)
    }
}

impl Lift for ffi::Json {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        let text: Option<_> = Lift::lift(&helper("_schema", "document_text", value)?, place)?;
        text.map(Self).ok_or_else(|| wrong_type(value, place, "text, a mapping or a list"))
    }
}

impl Lift for ffi::Tools {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        ffi::Json::lift(&helper("_tools", "definitions", value)?, place).map(|json| Self(json.0))
    }
}

impl Lift for ffi::ToolChoice {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        ffi::Json::lift(&helper("_tools", "choice", value)?, place).map(|json| Self(json.0))
    }
}

impl Lift for ffi::TextOrTokens {
    fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {
        // Bytes are a collection of numbers too, but not of IDs.
        if value.is_instance_of::<PyBytes>() || value.is_instance_of::<PyByteArray>() {
            return Self::lift(&value.call_method0("decode")?, place);
        }
        Ok(Self(match value.is_instance_of::<PyString>() {
            true => ffi::Generated { text: Lift::lift(value, place)?, tokens: Vec::new() },
            false => ffi::Generated { text: None, tokens: Lift::lift(value, place)? },
        }))
    }
}

impl Lower for ffi::Message {
    fn lower(self, py: Python<'_>) -> PyResult<Object<'_>> {
        py.import("json")?.call_method1("loads", (self.0,))
    }
}

impl Lower for ffi::Flags {
    fn lower(self, py: Python<'_>) -> PyResult<Object<'_>> {
        Ok(PyArray1::from_vec(py, self.0).into_any())
    }
}

impl Lower for ffi::ByteOffset {
    fn lower(self, py: Python<'_>) -> PyResult<Object<'_>> {
        self.0.lower(py)
    }
}
