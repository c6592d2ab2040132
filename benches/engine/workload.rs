//! A real vocabulary, with schemas and texts to decode.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use glrmask::{Constraint, ConstraintState, Grammar, TokenId, Vocab};

/// One item of [`Workload::orders`], and the comma after it.
pub const ORDER: &str = r#"{"id": 90210, "customer": "Ada Lovelace", "status": "shipped", "note": "Leave it with the neighbour at number twelve.", "lines": [{"sku": "AB-1234", "price": 19.95}]}, "#;

pub struct Workload {
    pub ids: HashMap<Vec<u8>, TokenId>,
    /// Its cache is warm after the first benchmark, as in a server.
    pub vocab: Vocab,
}

impl Workload {
    pub fn read(path: &Path) -> Result<Self> {
        let entry = |line: &str| {
            let (token, id) = line.split_once(' ').context("a line has no ID")?;
            Ok((BASE64_STANDARD.decode(token)?, id.parse()?))
        };
        let ids = std::fs::read_to_string(path)?.lines().map(entry).collect::<Result<_>>()?;
        Ok(Self { vocab: vocab_of(&ids)?, ids })
    }

    /// Spells `text` with the longest tokens.
    pub fn tokens(&self, text: &str) -> Vec<TokenId> {
        let mut rest = text.as_bytes();
        let next = || {
            let (length, id) =
                (1..=rest.len()).rev().find_map(|end| Some((end, *self.ids.get(&rest[..end])?)))?;
            rest = &rest[length..];
            Some(id)
        };
        std::iter::from_fn(next).collect()
    }

    pub fn compile(&self, schema: &str) -> Result<Constraint> {
        Ok(grammar(schema).compile(&self.vocab, &Default::default())?)
    }

    /// The state inside a list of orders, where the first is due.
    pub fn orders(&self) -> Result<ConstraintState> {
        let mut state =
            self.compile(&format!(r#"{{"type": "array", "items": {}}}"#, order(0)))?.start();
        state.commit_bytes(b"[")?;
        Ok(state)
    }
}

pub fn vocab_of(ids: &HashMap<Vec<u8>, TokenId>) -> Result<Vocab> {
    Ok(Vocab::new(ids.iter().map(|(bytes, &id)| (id, bytes)))?)
}

pub fn grammar(schema: &str) -> Grammar {
    Grammar::from_json_schema(schema, Default::default())
}

/// A schema the size of a typical tool's. No two variants are the same.
pub fn order(variant: usize) -> String {
    let schema = r#"{
        "type": "object",
        "properties": {
            "id": {"type": "integer", "minimum": 0},
            "customer": {"type": "string", "maxLength": 80},
            "status": {"enum": ["open", "shipped", "returned"]},
            "note": {"type": "string"},
            "lines": {"type": "array", "items": {
                "type": "object",
                "properties": {
                    "sku": {"type": "string", "pattern": "^[A-Z]{2}-[0-9]{4}$"},
                    "price": {"type": "number"}
                },
                "required": ["sku", "price"]
            }},
            "flag_N": {"type": "boolean"}
        },
        "required": ["id", "customer"]
    }"#;
    schema.replace("_N", &variant.to_string())
}

/// Commits each token, and fills a mask after it.
pub fn decode(state: &mut ConstraintState, tokens: &[TokenId]) -> Result<()> {
    let mut mask = vec![0; state.constraint().mask_len()];
    for &token in tokens {
        state.commit_token(token)?;
        state.fill_mask(std::hint::black_box(&mut mask))?;
    }
    Ok(())
}
