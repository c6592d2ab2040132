//! Reads XGrammar's structural tags.

mod triggered;

use std::borrow::Cow;

use super::format::{FreeText, TagCount, TagFormat};
use super::reader::TagReader;
use crate::error::Result;
use crate::formats::{self, LarkOptions, LarkProfile};
use crate::json_schema::{Documents, JsonId, KeyOrder, Setting, Value};
use crate::regex::Count;
use crate::style::{ArgumentStyle, ROWS};
use crate::util::TokenRanges;

/// The end of the nearest enclosing tag, which open-ended content must not run over.
#[derive(Default)]
struct Closing<'a> {
    texts: Vec<&'a str>,
    tokens: TokenRanges,
}

/// Reads the object at a node as one type of format.
type ReadFormat<'a> = fn(&mut TagReader<'a>, JsonId, &Closing<'a>) -> Result<TagFormat>;

const TAG_FIELDS: &[&str] = &["begin", "content", "end"];

impl<'a> TagReader<'a> {
    pub(super) fn structural_tag(&mut self) -> Result<TagFormat> {
        let root = Documents::ROOT;
        self.admit_type(root, "structural_tag")?;
        if self.field(root, "structures").is_some() {
            self.admit_fields(root, &["structures", "triggers", "at_least_one"])?;
            return self.structures(root);
        }
        let format = self.required(root, "format")?;
        self.admit_fields(root, &["format"])?;
        self.format(format, &Closing::default())
    }

    fn format(&mut self, node: JsonId, closing: &Closing<'a>) -> Result<TagFormat> {
        let (fields, read) = self.format_type(node)?;
        self.admit_fields(node, fields)?;
        self.spend(node, 8)?;
        read(self, node, closing)
    }

    /// The fields that the format at `node` may have, and how to read it.
    fn format_type(&self, node: JsonId) -> Result<(&'static [&'static str], ReadFormat<'a>)> {
        let name = self.required(node, "type")?;
        Ok(match self.string(name)? {
            "const_string" => (&["value"], |this, node, _| {
                this.string(this.required(node, "value")?).map(TagFormat::text)
            }),
            "json_schema" => (
                &["json_schema", "style", "any_order", "max_whitespace_cnt", "excludes"],
                |this, node, _| this.json_schema(node),
            ),
            "regex" => (&["pattern"], |this, node, _| {
                this.grammar(this.required(node, "pattern")?, &formats::Format::Regex)
            }),
            "grammar" => (&["grammar", "syntax"], |this, node, _| {
                this.grammar(this.required(node, "grammar")?, &this.syntax(node)?)
            }),
            "any_text" => (&["excludes", "max_tokens", "max_chars"], Self::any_text),
            "sequence" => (&["elements"], |this, node, closing| {
                this.elements(node, closing).map(TagFormat::Sequence)
            }),
            "or" => (&["elements"], |this, node, closing| {
                this.elements(node, closing).map(TagFormat::Choice)
            }),
            "optional" => (&["content"], |this, node, closing| {
                this.content(node, closing).map(TagFormat::optional)
            }),
            "star" => (&["content"], |this, node, closing| {
                Ok(this.content(node, closing)?.repeated(Count::ANY))
            }),
            "plus" => (&["content"], |this, node, closing| {
                Ok(this.content(node, closing)?.repeated(Count::new(1, None)))
            }),
            "repeat" => (&["content", "min", "max"], Self::repeat),
            "tag" => (TAG_FIELDS, |this, node, _| this.tag(node)),
            "triggered_tags" => (
                &["triggers", "tags", "at_least_one", "stop_after_first", "excludes"],
                Self::triggered_tags,
            ),
            "tags_with_separator" => {
                (&["tags", "separator", "at_least_one", "stop_after_first"], |this, node, _| {
                    this.tags_with_separator(node)
                })
            }
            "dispatch" => (&["rules", "loop", "excludes"], Self::dispatch),
            "token" => (&["token"], |this, node, _| this.token_format(node).map(TagFormat::Tokens)),
            "exclude_token" => (&["exclude_tokens"], |this, node, closing| {
                this.other_token(node, &[&closing.tokens])
            }),
            "any_tokens" => (&["exclude_tokens", "max_tokens"], |this, node, closing| {
                let count = Count::new(0, this.bound(node, "max_tokens")?);
                Ok(this.other_token(node, &[&closing.tokens])?.repeated(count))
            }),
            "token_triggered_tags" => (
                &["trigger_tokens", "tags", "exclude_tokens", "at_least_one", "stop_after_first"],
                Self::token_triggered_tags,
            ),
            "token_dispatch" => (&["rules", "loop", "exclude_tokens"], Self::token_dispatch),
            other => {
                return Err(
                    self.unsupported(name, format!("the format {other:?} is not supported"))
                );
            }
        })
    }

    /// A field that is not understood may narrow the language, so it is never passed over.
    fn admit_fields(&self, node: JsonId, known: &[&str]) -> Result<()> {
        let is_unknown = |&field: &JsonId| {
            let key = self.json.key(field);
            key != "type" && !known.contains(&key) && *self.json.value(field) != Value::Null
        };
        self.json.children(node).find(is_unknown).map_or(Ok(()), |field| {
            let (key, known) = (self.json.key(field), known.join(", "));
            let message = format!("the field {key:?} is not supported here, only {known}");
            Err(self.unsupported(field, message))
        })
    }

    /// Checks an object where only one type can stand, which need not say so.
    fn admit_type(&self, node: JsonId, name: &str) -> Result<()> {
        self.expect(node, self.json.is_object(node).then_some(()), "an object")?;
        match self.field(node, "type") {
            Some(stated) if self.json.as_str(stated) != Some(name) => {
                self.expect(stated, None, &format!("{name:?}"))
            }
            _ => Ok(()),
        }
    }

    fn content(&mut self, node: JsonId, closing: &Closing<'a>) -> Result<TagFormat> {
        self.format(self.required(node, "content")?, closing)
    }

    fn elements(&mut self, node: JsonId, closing: &Closing<'a>) -> Result<Vec<TagFormat>> {
        let elements = self.items(self.required(node, "elements")?)?;
        elements.into_iter().map(|element| self.format(element, closing)).collect()
    }

    fn repeat(&mut self, node: JsonId, closing: &Closing<'a>) -> Result<TagFormat> {
        let (min, max) =
            (self.whole_number(self.required(node, "min")?)?, self.required(node, "max")?);
        let count = match self.json.value(max) {
            Value::Number("-1") => Count::new(min, None),
            _ => Count::new(min, Some(self.whole_number(max)?)),
        };
        self.expect(max, (min <= count.max).then_some(()), "at least min, or -1 for no limit")?;
        Ok(self.content(node, closing)?.repeated(count))
    }

    fn json_schema(&mut self, node: JsonId) -> Result<TagFormat> {
        let style =
            self.field(node, "style").map(|it| self.style(it)).transpose()?.unwrap_or_default();
        let excludes = self.items_of(node, "excludes")?.into_iter();
        let excludes =
            excludes.map(|text| self.nonempty_string(text)).collect::<Result<Vec<_>>>()?;
        let most_in_gap = self.bound(node, "max_whitespace_cnt")?;
        let setting = Setting { style, excludes: &excludes, most_in_gap, ..Setting::default() };
        let mut options = Cow::Borrowed(self.schema_options);
        if self.flag(node, "any_order")? == Some(true) {
            options.to_mut().key_order = KeyOrder::Any;
        }
        // These styles are for the arguments of tools, which take none that they do not declare.
        if style != ArgumentStyle::Json {
            options.to_mut().additional_properties = false;
        }
        self.schema(self.required(node, "json_schema")?, &options, setting)
    }

    fn style(&self, node: JsonId) -> Result<ArgumentStyle> {
        let name = self.string(node)?;
        ArgumentStyle::named(name).ok_or_else(|| {
            let known = ROWS.iter().map(|row| row.name).collect::<Vec<_>>().join(", ");
            self.unsupported(node, format!("the style {name:?} is not supported, only {known}"))
        })
    }

    /// The notation of the `grammar` at `node`. What XGrammar calls EBNF is GBNF.
    fn syntax(&self, node: JsonId) -> Result<formats::Format> {
        let Some(syntax) = self.field(node, "syntax") else { return Ok(formats::Format::Gbnf) };
        match self.string(syntax)? {
            "ebnf" => Ok(formats::Format::Gbnf),
            "lark" => {
                let bracketed = |name: &str| {
                    let bare = name.strip_prefix("<|")?.strip_suffix("|>")?;
                    Some((bare.to_owned(), vec![self.tokens.special(name)?]))
                };
                let token_names = self.tokens.special_names().filter_map(bracketed).collect();
                let options = LarkOptions {
                    profile: LarkProfile::Llm,
                    token_names,
                    ..LarkOptions::default()
                };
                Ok(formats::Format::Lark(options))
            }
            other => {
                let message = format!("the syntax {other:?} is not supported, only ebnf and lark");
                Err(self.unsupported(syntax, message))
            }
        }
    }

    fn any_text(&mut self, node: JsonId, closing: &Closing<'a>) -> Result<TagFormat> {
        let max_tokens = self.bound(node, "max_tokens")?;
        let max_chars = self.bound(node, "max_chars")?;
        Ok(FreeText { max_chars, max_tokens, ..self.free_text(node, closing)? }.into())
    }

    /// Text that holds neither the `excludes` of `node` nor `closing`.
    fn free_text(&mut self, node: JsonId, closing: &Closing<'a>) -> Result<FreeText> {
        self.spend(node, closing.texts.iter().map(|end| 4 + end.len()).sum())?;
        let mut excluded: Vec<_> = closing.texts.iter().map(|&end| end.to_owned()).collect();
        for text in self.items_of(node, "excludes")? {
            excluded.push(self.nonempty_string(text)?.into());
        }
        Ok(FreeText { excluded, excluded_tokens: closing.tokens.clone(), ..FreeText::default() })
    }

    fn tag(&mut self, node: JsonId) -> Result<TagFormat> {
        let (begin, end) = (self.required(node, "begin")?, self.required(node, "end")?);
        let begin = match self.json.is_object(begin) {
            true => TagFormat::Tokens(self.token_format(begin)?),
            false => TagFormat::text(self.string(begin)?),
        };
        let (end, closing) = self.end(end)?;
        Ok(TagFormat::Sequence(vec![begin, self.content(node, &closing)?, end]))
    }

    /// A tag in a list of them.
    fn listed_tag(&mut self, node: JsonId) -> Result<TagFormat> {
        self.admit_type(node, "tag")?;
        self.admit_fields(node, TAG_FIELDS)?;
        self.tag(node)
    }

    fn end(&self, node: JsonId) -> Result<(TagFormat, Closing<'a>)> {
        if self.json.is_object(node) {
            let tokens = self.token_format(node)?;
            return Ok((TagFormat::Tokens(tokens.clone()), Closing { tokens, texts: Vec::new() }));
        }
        let ends = if self.json.is_array(node) { self.items(node)? } else { vec![node] };
        self.expect(node, ends.first(), "at least one string")?;
        let mut texts = ends.into_iter().map(|end| self.string(end)).collect::<Result<Vec<_>>>()?;
        let end = TagFormat::any_of(&texts);
        texts.retain(|text| !text.is_empty());
        Ok((end, Closing { texts, ..Closing::default() }))
    }

    fn tags_with_separator(&mut self, node: JsonId) -> Result<TagFormat> {
        let separator = TagFormat::text(self.string(self.required(node, "separator")?)?);
        let tags = self.items(self.required(node, "tags")?)?.into_iter();
        let tag = TagFormat::Choice(tags.map(|tag| self.listed_tag(tag)).collect::<Result<_>>()?);
        let rounds = self.rounds(node)?;
        let tags = if rounds.stop_after_first { tag } else { tag.separated_by(separator) };
        Ok(if rounds.at_least_one { tags } else { tags.optional() })
    }

    fn rounds(&self, node: JsonId) -> Result<TagCount> {
        Ok(TagCount {
            at_least_one: self.flag(node, "at_least_one")? == Some(true),
            stop_after_first: self.flag(node, "stop_after_first")? == Some(true)
                || self.flag(node, "loop")? == Some(false),
        })
    }

    fn token_format(&self, node: JsonId) -> Result<TokenRanges> {
        self.admit_type(node, "token")?;
        self.admit_fields(node, &["token"])?;
        self.token(self.required(node, "token")?)
    }

    fn token(&self, node: JsonId) -> Result<TokenRanges> {
        let tokens = match self.json.value(node) {
            Value::String(name) => self.tokens.with_name(name),
            Value::Number(_) => self.tokens.with_id(self.whole_number(node)?),
            _ => self.expect(node, None, "a token's ID or name"),
        };
        tokens.map_err(|error| error.at(self.json.location(node)))
    }

    fn token_list(&self, nodes: Vec<JsonId>) -> Result<TokenRanges> {
        let sets = nodes.into_iter().map(|node| self.token(node)).collect::<Result<Vec<_>>>()?;
        Ok(TokenRanges::new(sets.iter().flat_map(TokenRanges::ranges)))
    }

    /// One token that is neither among the `exclude_tokens` of `node` nor in any of `excluded`.
    fn other_token(&mut self, node: JsonId, excluded: &[&TokenRanges]) -> Result<TagFormat> {
        let listed = self.token_list(self.items_of(node, "exclude_tokens")?)?;
        let excluded = excluded.iter().flat_map(|set| set.ranges()).chain(listed.ranges());
        let others = self.tokens.all_but(&TokenRanges::new(excluded));
        self.spend(node, others.ranges().count())?;
        Ok(TagFormat::Tokens(others))
    }
}
