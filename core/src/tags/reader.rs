//! Reads JSON values of expected types, and the schemas and grammars that they hold.

use super::format::TagFormat;
use super::mentions;
use super::sharing::Sharing;
use super::tokens::TokenLookup;
use crate::error::{Error, ErrorKind, Location, Result, Warning};
use crate::formats;
use crate::json_schema::{self, Documents, JsonId, JsonSchemaOptions, Lexicon, Setting, Value};
use crate::limits::{Budget, Limits};
use crate::regex::Strings;
use crate::style::ArgumentStyle;
use crate::util::sort_distinct;
use crate::vocab::Vocab;

/// The work of setting up to read a child, however small it is.
const CHILD_WORK: usize = 200;

pub(super) struct TagReader<'a> {
    pub json: &'a Documents<'a>,
    pub schema_options: &'a JsonSchemaOptions,
    pub tokens: TokenLookup<'a>,
    pub warnings: Vec<Warning>,
    pub budget: Budget,
    pub limits: &'a Limits,
    /// `None` while each schema is made into a grammar of its own.
    pub sharing: Option<Sharing>,
    special_names: Strings<'a>,
    /// That of the last schema, which nearly always serves the next.
    lexicon: Lexicon,
}

impl<'a> TagReader<'a> {
    pub fn new(
        json: &'a Documents<'a>,
        schema_options: &'a JsonSchemaOptions,
        limits: &'a Limits,
        vocab: Option<&'a Vocab>,
    ) -> Self {
        Self {
            json,
            schema_options,
            tokens: TokenLookup(vocab),
            warnings: Vec::new(),
            budget: limits.compile_budget(),
            limits,
            sharing: None,
            special_names: Strings::new(TokenLookup(vocab).special_names()),
            lexicon: Lexicon::new(ArgumentStyle::Json, &[], Vec::new()),
        }
    }

    /// Reads the JSON Schema at `node`.
    pub fn schema(
        &mut self,
        node: JsonId,
        options: &JsonSchemaOptions,
        setting: Setting,
    ) -> Result<TagFormat> {
        self.budget.ensure_room(self.json.bytes_of(node))?;
        self.schema_for(node, self.json.part(node), options, setting)
    }

    /// Reads a schema that is left out at `node`, and has this default.
    pub fn default_schema(
        &mut self,
        node: JsonId,
        text: &str,
        setting: Setting,
    ) -> Result<TagFormat> {
        let schema = Documents::parse(text, "the schema", self.limits)?;
        self.schema_for(node, schema, self.schema_options, setting)
    }

    /// Reads `schema`, whose errors and warnings are placed under `node`.
    pub fn schema_for(
        &mut self,
        node: JsonId,
        schema: Documents,
        options: &JsonSchemaOptions,
        setting: Setting,
    ) -> Result<TagFormat> {
        self.spend(node, CHILD_WORK)?;
        let setting = Setting { is_followed: true, ..setting };
        self.prepare_lexicon(setting).map_err(|error| error.at(self.json.location(node)))?;
        let (lexicon, limits) = (&self.lexicon, self.limits);
        let read = match &mut self.sharing {
            Some(sharing) if json_schema::can_share(&schema, options, setting) => {
                sharing.add(schema, options, setting, lexicon, limits)
            }
            _ => json_schema::read_parsed(schema, options, setting, lexicon, limits)
                .map(|(cfg, warnings)| (TagFormat::Child(cfg.into()), warnings)),
        };
        self.placed(node, read)
    }

    /// What was read from a schema, whose error or warnings are placed under `node`.
    fn placed(
        &mut self,
        node: JsonId,
        read: Result<(TagFormat, Vec<Warning>)>,
    ) -> Result<TagFormat> {
        let (result, warnings) = read.map_err(|error| match error.location() {
            Some(inner @ Location::Pointer(_)) => Error::new(error.kind(), error.message())
                .at(nested(&self.json.location(node), inner)),
            _ => error.at(self.json.location(node)),
        })?;
        if !warnings.is_empty() {
            let outer = self.json.location(node);
            let placed = |it: Warning| Warning { location: nested(&outer, &it.location), ..it };
            warnings.into_iter().try_for_each(|it| self.warn(node, placed(it)))?;
        }
        Ok(result)
    }

    fn prepare_lexicon(&mut self, Setting { style, excludes, .. }: Setting) -> Result<()> {
        self.budget.spend(excludes.iter().map(|text| 4 + text.len()).sum())?;
        if self.lexicon.is_for(style, excludes) {
            return Ok(());
        }
        let mut specials = Vec::new();
        for delimiter in style.row().delimiters() {
            let mentions =
                self.tokens.mentions(&self.special_names, delimiter, &mut self.budget)?;
            specials.extend(mentions.into_iter().map(|it| (delimiter[it.bytes].into(), it.token)));
        }
        sort_distinct!(specials);
        self.lexicon = Lexicon::new(style, excludes, specials);
        self.sharing.iter_mut().for_each(Sharing::forget_terminals);
        Ok(())
    }

    /// Reads the string at `node` as a grammar. A place within it goes into the message.
    pub fn grammar(&mut self, node: JsonId, notation: &formats::Format) -> Result<TagFormat> {
        self.spend(node, CHILD_WORK)?;
        let source = self.string(node)?;
        let (cfg, warnings) = formats::read(source, notation, self.limits, self.tokens.0)
            .map_err(|error| self.error(node, error.kind(), error.to_string()))?;
        for it in warnings {
            self.warn(
                node,
                Warning { message: it.to_string(), location: self.json.location(node) },
            )?;
        }
        if let Some(slot) = cfg.requirements().next() {
            let message = format!("nothing can be bound to the slot {} here", slot.name);
            return Err(self.unsupported(node, message));
        }
        let cfg = mentions::with_tokens(cfg, &self.special_names, self.tokens, self.limits);
        Ok(TagFormat::Child(cfg.map_err(|error| error.at(self.json.location(node)))?.into()))
    }

    fn warn(&mut self, node: JsonId, warning: Warning) -> Result<()> {
        self.spend(node, warning.work()).map(|()| self.warnings.push(warning))
    }

    /// The value under `key`. A null counts as none.
    pub fn field(&self, object: JsonId, key: &str) -> Option<JsonId> {
        self.json.get(object, key).filter(|&value| *self.json.value(value) != Value::Null)
    }

    pub fn required(&self, object: JsonId, key: &str) -> Result<JsonId> {
        self.expect(object, self.json.is_object(object).then_some(()), "an object")?;
        self.field(object, key)
            .ok_or_else(|| self.json.invalid(object, format!("the field {key:?} is missing")))
    }

    pub fn flag(&self, object: JsonId, key: &str) -> Result<Option<bool>> {
        let read = |node| match self.json.value(node) {
            Value::Bool(flag) => Ok(*flag),
            _ => self.expect(node, None, "true or false"),
        };
        self.field(object, key).map(read).transpose()
    }

    pub fn bound(&self, object: JsonId, key: &str) -> Result<Option<u64>> {
        self.field(object, key).map(|node| self.whole_number(node)).transpose()
    }

    pub fn whole_number(&self, node: JsonId) -> Result<u64> {
        let number = match self.json.value(node) {
            Value::Number(written) => written.parse::<i64>().ok().and_then(|it| it.try_into().ok()),
            _ => None,
        };
        self.expect(node, number, "a whole number from 0 up to 2^63")
    }

    pub fn string(&self, node: JsonId) -> Result<&'a str> {
        self.expect(node, self.json.as_str(node), "a string")
    }

    pub fn nonempty_string(&self, node: JsonId) -> Result<&'a str> {
        let text = self.json.as_str(node).filter(|text| !text.is_empty());
        self.expect(node, text, "a string that is not empty")
    }

    pub fn items(&self, node: JsonId) -> Result<Vec<JsonId>> {
        self.json.ensure_room_for_children(node, self.limits)?;
        let items = self.json.is_array(node).then(|| self.json.children(node).collect());
        self.expect(node, items, "an array")
    }

    /// The items of an array that may be left out.
    pub fn items_of(&self, object: JsonId, key: &str) -> Result<Vec<JsonId>> {
        self.field(object, key).map_or(Ok(Vec::new()), |list| self.items(list))
    }

    pub fn expect<T>(&self, node: JsonId, value: Option<T>, kind: &str) -> Result<T> {
        value.ok_or_else(|| self.json.invalid(node, format!("this must be {kind}")))
    }

    pub fn spend(&mut self, node: JsonId, work: usize) -> Result<()> {
        self.budget.spend(work).map_err(|error| error.at(self.json.location(node)))
    }

    pub fn unsupported(&self, node: JsonId, message: impl Into<String>) -> Error {
        self.error(node, ErrorKind::Unsupported, message)
    }

    fn error(&self, node: JsonId, kind: ErrorKind, message: impl Into<String>) -> Error {
        Error::new(kind, message).at(self.json.location(node))
    }
}

/// A place in the schema at `outer`. One in a resource starts with its URI, and stays as it is.
fn nested(outer: &Location, inner: &Location) -> Location {
    match (outer, inner) {
        (Location::Pointer(outer), Location::Pointer(inner))
            if inner.is_empty() || inner.starts_with('/') =>
        {
            Location::Pointer(format!("{outer}{inner}"))
        }
        _ => inner.clone(),
    }
}
