//! The formats that are free until a trigger.

use super::Closing;
use crate::error::Result;
use crate::json_schema::{JsonId, Setting};
use crate::regex::Count;
use crate::tags::format::{FreeText, TagCount, TagFormat};
use crate::tags::reader::TagReader;
use crate::util::TokenRanges;

impl<'a> TagReader<'a> {
    /// The old form of a structural tag.
    pub(super) fn structures(&mut self, root: JsonId) -> Result<TagFormat> {
        let triggers = self.items(self.required(root, "triggers")?)?;
        let mut free = self.with_triggers(root, &triggers, &Closing::default())?;
        for node in self.items(self.required(root, "structures")?)? {
            let begin = self.required(node, "begin")?;
            self.admit_fields(node, &["begin", "schema", "end"])?;
            let content = match self.field(node, "schema") {
                Some(schema) => self.schema(schema, self.schema_options, Setting::default())?,
                None => self.default_schema(node, "{}", Setting::default())?,
            };
            let end = TagFormat::text(self.string(self.required(node, "end")?)?);
            let tag = TagFormat::Sequence(vec![TagFormat::text(self.string(begin)?), content, end]);
            self.triggered_by(begin, &mut free)?.push(tag);
        }
        Ok(free.into())
    }

    pub(super) fn triggered_tags(
        &mut self,
        node: JsonId,
        closing: &Closing<'a>,
    ) -> Result<TagFormat> {
        let triggers = self.items(self.required(node, "triggers")?)?;
        let mut free = self.with_triggers(node, &triggers, closing)?;
        for node in self.items(self.required(node, "tags")?)? {
            let tag = self.listed_tag(node)?;
            self.triggered_by(self.required(node, "begin")?, &mut free)?.push(tag);
        }
        Ok(free.into())
    }

    pub(super) fn dispatch(&mut self, node: JsonId, closing: &Closing<'a>) -> Result<TagFormat> {
        let (triggers, formats): (Vec<_>, Vec<_>) = self.rules(node)?.into_iter().unzip();
        let mut free = self.with_triggers(node, &triggers, closing)?;
        for (trigger, format) in triggers.into_iter().zip(formats) {
            let rule = vec![TagFormat::text(self.string(trigger)?), self.format(format, closing)?];
            self.triggered_by(trigger, &mut free)?.push(TagFormat::Sequence(rule));
        }
        Ok(free.into())
    }

    pub(super) fn token_triggered_tags(
        &mut self,
        node: JsonId,
        closing: &Closing<'a>,
    ) -> Result<TagFormat> {
        let triggers = self.token_list(self.items(self.required(node, "trigger_tokens")?)?)?;
        let mut tags = Vec::new();
        for tag in self.items(self.required(node, "tags")?)? {
            tags.push(self.listed_tag(tag)?);
            let begin = self.required(tag, "begin")?;
            let is_trigger =
                self.json.is_object(begin) && self.token_format(begin)?.minus(&triggers).is_empty();
            self.expect(begin, is_trigger.then_some(()), "a token among the trigger_tokens")?;
        }
        self.among_free_tokens(node, tags, &[&triggers, &closing.tokens])
    }

    pub(super) fn token_dispatch(
        &mut self,
        node: JsonId,
        closing: &Closing<'a>,
    ) -> Result<TagFormat> {
        let rules = self.rules(node)?;
        let triggers = self.token_list(rules.iter().map(|&(trigger, _)| trigger).collect())?;
        let mut tags = Vec::new();
        for (trigger, format) in rules {
            let rule = vec![TagFormat::Tokens(self.token(trigger)?), self.format(format, closing)?];
            tags.push(TagFormat::Sequence(rule));
        }
        self.among_free_tokens(node, tags, &[&triggers, &closing.tokens])
    }

    fn among_free_tokens(
        &mut self,
        node: JsonId,
        tags: Vec<TagFormat>,
        excluded: &[&TokenRanges],
    ) -> Result<TagFormat> {
        let TagCount { at_least_one, stop_after_first } = self.rounds(node)?;
        let mut free_unless = |is_left_out: bool| -> Result<TagFormat> {
            let free = self.other_token(node, excluded)?.repeated(Count::ANY);
            Ok(if is_left_out { TagFormat::EMPTY } else { free })
        };
        let round =
            TagFormat::Sequence(vec![TagFormat::Choice(tags), free_unless(stop_after_first)?]);
        let count = Count::new(at_least_one.into(), stop_after_first.then_some(1));
        Ok(TagFormat::Sequence(vec![free_unless(at_least_one)?, round.repeated(count)]))
    }

    /// Each rule's trigger and format.
    fn rules(&self, node: JsonId) -> Result<Vec<(JsonId, JsonId)>> {
        let pair = |rule| match self.items(rule).as_deref() {
            Ok(&[trigger, format]) => Ok((trigger, format)),
            _ => self.expect(rule, None, "a pair of a trigger and a format"),
        };
        self.items(self.required(node, "rules")?)?.into_iter().map(pair).collect()
    }

    /// The free text of `node`, with triggers that have no formats yet.
    fn with_triggers(
        &mut self,
        node: JsonId,
        triggers: &[JsonId],
        closing: &Closing<'a>,
    ) -> Result<FreeText> {
        let with_text = |&node| Ok((self.nonempty_string(node)?, node));
        let mut triggers = triggers.iter().map(with_text).collect::<Result<Vec<_>>>()?;
        triggers.sort_unstable();
        triggers.dedup_by_key(|&mut (text, _)| text);
        if let Some([(short, _), (long, node)]) =
            triggers.array_windows().find(|[(short, _), (long, _)]| long.starts_with(short))
        {
            let message = format!("the trigger {long:?} starts with the trigger {short:?}");
            return Err(self.json.invalid(*node, message));
        }
        let triggers = triggers.into_iter().map(|(text, _)| (text.into(), Vec::new())).collect();
        Ok(FreeText { triggers, rounds: self.rounds(node)?, ..self.free_text(node, closing)? })
    }

    /// The formats of the trigger that the string at `begin` starts with.
    fn triggered_by<'f>(
        &self,
        begin: JsonId,
        free: &'f mut FreeText,
    ) -> Result<&'f mut Vec<TagFormat>> {
        let text = self.json.as_str(begin).unwrap_or_default();
        // No trigger is a prefix of another, so none sorts between the text and its own.
        let nearest = free.triggers.range_mut(..=text.to_owned()).next_back();
        let formats = nearest.filter(|(trigger, _)| text.starts_with(*trigger)).map(|it| it.1);
        self.expect(begin, formats, "a string that starts with one of the triggers")
    }
}
