//! A schema as it is written: which keywords a subschema has, and their values, each checked to be
//! of the type that it must have.

use crate::error::{Error, ErrorKind, Result};
use crate::json_schema::decimal::{Decimal, MOST_PLACES};
use crate::json_schema::dialect;
use crate::json_schema::document::{Documents, JsonId, Value};
use crate::json_schema::draft::SchemaDraft;
use crate::json_schema::mistakes::Review;
use crate::json_schema::resolve::{Resolver, SchemaPlace};
use crate::limits::Limits;
use crate::regex::{Count, UNBOUNDED};

/// The documents of a schema. It knows their drafts and references, but not what a keyword means.
pub(super) struct SchemaSource<'a> {
    pub documents: &'a Documents<'a>,
    pub resolver: Resolver<'a>,
    pub limits: &'a Limits,
}

impl<'a> SchemaSource<'a> {
    pub fn new(documents: &'a Documents<'a>, limits: &'a Limits) -> Self {
        Self { documents, resolver: Resolver::new(documents), limits }
    }

    pub fn draft(&self, place: SchemaPlace) -> SchemaDraft {
        self.resolver.draft(place)
    }

    /// The search for mistakes in the subschema at `place`.
    pub fn review(&self, place: SchemaPlace) -> Review<'a> {
        Review {
            documents: self.documents,
            draft: self.draft(place),
            schema: place.node,
            is_root: self.resolver.is_root(place.node),
        }
    }

    pub fn is_nullable(&self, place: SchemaPlace) -> bool {
        dialect::is_nullable(self.documents, self.draft(place), place.node)
    }

    /// The values of the keywords at `place` that assert something.
    pub fn keywords(&self, place: SchemaPlace) -> impl Iterator<Item = JsonId> + use<'a> {
        dialect::keywords(self.documents, self.draft(place), place.node)
    }

    pub fn name_of(&self, keyword: JsonId) -> &'a str {
        dialect::canonical_name(self.documents.key(keyword))
    }

    /// The value of the keyword `name` at `place`, if the draft has that keyword.
    pub fn sibling(&self, place: SchemaPlace, name: &str) -> Option<JsonId> {
        let asserts = |&it: &JsonId| dialect::asserts(self.documents, self.draft(place), it);
        self.documents.get(place.node, name).filter(asserts)
    }

    /// The children of `keyword`, whose value must be an array.
    pub fn list(&self, keyword: JsonId) -> Result<impl Iterator<Item = JsonId> + use<'a>> {
        self.documents.ensure_room_for_children(keyword, self.limits)?;
        self.expect(
            keyword,
            self.documents.is_array(keyword).then(|| self.documents.children(keyword)),
            "an array",
        )
    }

    /// The children of `keyword`, whose value must be an object.
    pub fn map(&self, keyword: JsonId) -> Result<impl Iterator<Item = JsonId> + use<'a>> {
        self.documents.ensure_room_for_children(keyword, self.limits)?;
        self.expect(
            keyword,
            self.documents.is_object(keyword).then(|| self.documents.children(keyword)),
            "an object",
        )
    }

    pub fn string(&self, node: JsonId) -> Result<&'a str> {
        self.expect(node, self.documents.as_str(node), "a string")
    }

    pub fn expect<T>(&self, node: JsonId, value: Option<T>, kind: &str) -> Result<T> {
        value.ok_or_else(|| self.documents.invalid(node, format!("this must be {kind}")))
    }

    pub fn number(&self, node: JsonId) -> Result<Decimal> {
        let text =
            if let Value::Number(text) = self.documents.value(node) { Some(text) } else { None };
        self.decimal(node, text.copied())
    }

    /// The value of the numeral that `node` must have.
    pub fn decimal(&self, node: JsonId, numeral: Option<&str>) -> Result<Decimal> {
        Decimal::parse(self.expect(node, numeral, "a number")?).ok_or_else(|| {
            let message =
                format!("a schema's number may reach at most {MOST_PLACES} digits from its point");
            Error::new(ErrorKind::Limit, message).at(self.documents.location(node))
        })
    }

    /// A length or count. No text reaches 2^64, so any larger one is as good as that.
    pub fn count(&self, node: JsonId) -> Result<u64> {
        let number = self.decimal(node, dialect::count_numeral(self.documents, node))?;
        let is_count = !number.is_negative() && number.fraction_digits() == 0;
        let count =
            number.truncated().and_then(|count| u64::try_from(count).ok()).unwrap_or(UNBOUNDED);
        self.expect(
            node,
            is_count.then_some(count.min(UNBOUNDED - 1)),
            "a whole number, zero or more",
        )
    }

    /// The count that a keyword named `min...` or `max...` sets.
    pub fn bounded_count(&self, keyword: JsonId) -> Result<Count> {
        let count = self.count(keyword)?;
        Ok(if self.name_of(keyword).starts_with("min") {
            Count::new(count, None)
        } else {
            Count::new(0, Some(count))
        })
    }
}
