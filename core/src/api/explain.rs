//! Why a schema's grammar refuses a text.

use super::source::Source;
use super::{Constraint, Grammar};
use crate::error::{Error, ErrorKind, Result};
use crate::json_schema::JsonSchemaOptions;
use crate::json_schema::explain::{Mismatch, SchemaRecognizer, explain};
use crate::limits::Limits;
use crate::options::{CompileOptions, Optimization};
use crate::vocab::{TokenId, Vocab};

impl Grammar {
    /// Why the grammar of a JSON Schema refuses `text`, in the schema's terms. There are at most 20
    /// reasons, and none if and only if the grammar accepts the text. Each call compiles the schema.
    ///
    /// ```
    /// use glrmask::Grammar;
    ///
    /// let schema = r#"{"properties": {"age": {"maximum": 30}}}"#;
    /// let grammar = Grammar::from_json_schema(schema, Default::default());
    /// let mismatches = grammar.explain(r#"{"age": 41}"#, &Default::default())?;
    /// assert_eq!(mismatches[0].to_string(), "/age: 41 is over maximum 30");
    /// # Ok::<(), glrmask::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the grammar is not from a JSON Schema or does not compile, or the text passes a limit.
    pub fn explain(&self, text: &str, limits: &Limits) -> Result<Vec<Mismatch>> {
        let Source::JsonSchema(schema, options) = &self.0.source else {
            let message = "only a grammar from a JSON Schema can explain a text";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        };
        let _call = limits.begin_compile();
        limits.with_stack(0, || {
            let bytes = Vocab::new((0..=u8::MAX).map(|byte| (TokenId::from(byte), [byte])))?;
            let mut grammars = ByteGrammars { schema, bytes, limits, compiled: Vec::new() };
            explain(schema, options, text, &mut grammars, limits)
        })
    }
}

/// The grammars of one schema under various options, over a vocabulary of single bytes.
struct ByteGrammars<'a> {
    schema: &'a str,
    bytes: Vocab,
    limits: &'a Limits,
    compiled: Vec<(JsonSchemaOptions, Constraint)>,
}

impl ByteGrammars<'_> {
    fn constraint(&mut self, options: &JsonSchemaOptions) -> Result<Constraint> {
        if let Some((_, known)) = self.compiled.iter().find(|(theirs, _)| theirs == options) {
            return Ok(known.clone());
        }
        let quickly = CompileOptions {
            optimization: Optimization::FastBuild,
            limits: *self.limits,
            ..CompileOptions::default()
        };
        let grammar = Grammar::from_json_schema(self.schema, options.clone());
        let constraint = grammar.compile(&self.bytes, &quickly)?;
        self.compiled.push((options.clone(), constraint.clone()));
        Ok(constraint)
    }
}

impl SchemaRecognizer for ByteGrammars<'_> {
    fn stop(&mut self, options: &JsonSchemaOptions, text: &str) -> Result<Option<usize>> {
        let mut state = self.constraint(options)?.start();
        let mut budget = self.limits.compile_budget();
        for (offset, byte) in text.bytes().enumerate() {
            budget.spend(1)?;
            if !state.try_commit_tokens(&[byte.into()])? {
                return Ok(Some(offset));
            }
        }
        Ok((!state.is_accepting()).then_some(text.len()))
    }
}
