//! Takes a reply apart by its family's row.
//!
//! The reply is one that its grammar has accepted, so this only has to find the parts.

use std::cmp::Reverse;

use super::readings::Outline;
use super::rows::BREAKS;
use super::{CharacterRun, Family, NameSpelling, Piece, Reasoning, Turn, arguments};
use crate::error::Result;
use crate::limits::Budget;

/// The text that is searched or copied for one unit of work.
const BYTES_PER_UNIT: usize = 4;

/// What a reply holds, without its delimiters.
#[derive(Default)]
pub(in crate::tags) struct ReplyParts<'a> {
    pub thoughts: Option<&'a str>,
    /// The line breaks after the thoughts, which were left out of the text.
    pub gap: usize,
    /// The stretches of text around the calls.
    pub texts: Vec<&'a str>,
    pub calls: Vec<ParsedCall<'a>>,
}

#[derive(Default)]
pub(in crate::tags) struct ParsedCall<'a> {
    /// The place of its name among those given.
    pub tool: usize,
    /// The one that the model wrote, if it did.
    pub id: Option<&'a str>,
    pub arguments: Outline,
}

/// The tools that a reply may call.
pub(in crate::tags) struct Callable<'a> {
    pub names: &'a [&'a str],
    /// Whether a call's arguments are valid for its tool.
    pub is_valid: &'a dyn Fn(&ParsedCall) -> Result<bool>,
}

/// The text after a match, if there was one.
type AfterMatch<'a> = Result<Option<&'a str>>;

impl Family {
    /// `None` if the reply is not laid out as this family's are. Without `tools`, all that follows
    /// the reasoning is text.
    pub(in crate::tags) fn read<'a>(
        &self,
        reply: &'a str,
        reasoning: Reasoning,
        tools: Option<&Callable>,
        budget: &mut Budget,
    ) -> Result<Option<ReplyParts<'a>>> {
        let (parts, call) = Default::default();
        let mut reader = ReplyReader {
            family: self,
            tools,
            budget,
            parts,
            call,
            id_start: "",
            is_ambiguous: false,
        };

        let turn = reader.reasoning(reply, reasoning)?;
        let is_read = match self.turn {
            _ if tools.is_none() => reader.whole(self.text_turn(), turn)?,
            Turn::Free { triggers, .. } => reader.free_turn(triggers, turn)?,
            Turn::Enclosed { text, calls, preamble, .. } => {
                reader.whole(calls, turn)?
                    || reader.whole(&[preamble, calls].concat(), turn)?
                    || reader.whole(text, turn)?
            }
        };
        Ok(is_read.then_some(reader.parts))
    }

    /// Takes out of the first text what comes before a closing delimiter. The model wrote those thoughts
    /// as free text, since it was not known to have any, and its prompt may have opened them.
    pub(in crate::tags) fn find_thoughts_in_text(&self, parts: &mut ReplyParts) {
        let Some(text) = parts.texts.first_mut().filter(|_| parts.thoughts.is_none()) else {
            return;
        };
        if let Some((thoughts, rest)) = text.split_once(self.thinking.close) {
            let thoughts = thoughts.trim_start();
            parts.thoughts = Some(thoughts.strip_prefix(self.opener()).unwrap_or(thoughts));
            *text = rest.trim_start_matches('\n');
        }
    }
}

struct ReplyReader<'r, 'a> {
    family: &'r Family,
    tools: Option<&'r Callable<'r>>,
    budget: &'r mut Budget,
    parts: ReplyParts<'a>,
    /// The call being read.
    call: ParsedCall<'a>,
    /// The text from its [`Piece::IdStart`] on.
    id_start: &'a str,
    /// Whether several names have fitted one call. What the reader finds from then on may not be what
    /// the grammar found, so it is checked again.
    is_ambiguous: bool,
}

impl<'a> ReplyReader<'_, 'a> {
    /// Returns the rest of the reply.
    fn reasoning(&mut self, reply: &'a str, reasoning: Reasoning) -> Result<&'a str> {
        let thinking = &self.family.thinking;
        let opened = match reasoning {
            Reasoning::None | Reasoning::Auto => return Ok(reply),
            Reasoning::Optional | Reasoning::Required => self.pieces(thinking.open, reply)?,
            Reasoning::Started => Some(reply),
        };
        let Some((thoughts, rest)) = opened.and_then(|it| it.split_once(thinking.close)) else {
            return Ok(self.pieces(thinking.skipped, reply)?.unwrap_or(reply));
        };
        self.parts.thoughts = Some(thoughts);
        let turn = match self.family.turn {
            Turn::Free { .. } => self.pieces(&[BREAKS], rest)?.unwrap_or(rest),
            Turn::Enclosed { .. } => rest,
        };
        self.parts.gap = rest.len() - turn.len();
        Ok(turn)
    }

    fn free_turn(&mut self, triggers: &[&str], mut rest: &'a str) -> Result<bool> {
        loop {
            let is_trigger = |&at: &usize| triggers.iter().any(|it| rest[at..].starts_with(it));
            let start = rest.char_indices().map(|(at, _)| at).find(is_trigger);
            let (text, block) = rest.split_at(start.unwrap_or(rest.len()));
            self.budget.spend(1 + text.len() / BYTES_PER_UNIT)?;
            self.parts.texts.push(text);
            if block.is_empty() {
                return Ok(true);
            }
            let Some(after) = self.block(block)? else { return Ok(false) };
            rest = after;
        }
    }

    /// Whether `pieces` match all of `text`. If not, nothing that they found is kept.
    fn whole(&mut self, pieces: &[Piece], text: &'a str) -> Result<bool> {
        let (texts, calls) = (self.parts.texts.len(), self.parts.calls.len());
        let is_whole = self.pieces(pieces, text)? == Some("");
        if !is_whole {
            self.parts.texts.truncate(texts);
            self.parts.calls.truncate(calls);
        }
        Ok(is_whole)
    }

    fn pieces(&mut self, pieces: &[Piece], mut rest: &'a str) -> AfterMatch<'a> {
        for (index, &piece) in pieces.iter().enumerate() {
            self.budget.spend(1)?;
            let later = &pieces[index + 1..];
            let after = match piece {
                Piece::Name(spelling) => return self.name(spelling, later, rest),
                Piece::Content => return self.content(later, rest),
                Piece::Stop(_) if rest.is_empty() => Some(rest),
                Piece::Text(text) | Piece::Stop(text) => rest.strip_prefix(text),
                Piece::OneOf(texts) => texts.iter().find_map(|it| rest.strip_prefix(it)),
                Piece::Maybe(inner) => self.pieces(inner, rest)?.or(Some(rest)),
                Piece::Run(run) => run.strip_from(rest),
                Piece::Arguments => self.arguments(rest)?,
                Piece::Calls => self.block(rest)?,
                Piece::IdStart => {
                    self.id_start = rest;
                    Some(rest)
                }
                Piece::IdEnd => {
                    self.call.id = Some(&self.id_start[..self.id_start.len() - rest.len()]);
                    Some(rest)
                }
            };
            let Some(after) = after else { return Ok(None) };
            rest = after;
        }
        Ok(Some(rest))
    }

    /// Reads a name and the `later` pieces. A name may hold any text, so no delimiter can be trusted
    /// to end it: each is tried. Of several that fit, the longest with valid arguments is taken.
    fn name(&mut self, spelling: NameSpelling, later: &[Piece], text: &'a str) -> AfterMatch<'a> {
        let Some(tools) = self.tools else { return Ok(None) };
        let (id, mut fits) = (self.call.id, Vec::new());
        for (tool, name) in tools.names.iter().enumerate() {
            self.budget.spend(1 + name.len() / BYTES_PER_UNIT)?;
            let Some(rest) = text.strip_prefix(&*self.family.spell(name, spelling)) else {
                continue;
            };
            self.call = ParsedCall { tool, id, arguments: Outline::default() };
            if let Some(rest) = self.pieces(later, rest)? {
                fits.push((std::mem::take(&mut self.call), rest));
            }
        }
        self.is_ambiguous |= fits.len() > 1;
        fits.sort_by_key(|(call, _)| Reverse(tools.names[call.tool].len()));
        for (call, rest) in fits {
            if !self.is_ambiguous || (tools.is_valid)(&call)? {
                self.call = call;
                return Ok(Some(rest));
            }
        }
        Ok(None)
    }

    /// Reads the shortest text after which the `later` pieces end the reply, and those.
    fn content(&mut self, later: &[Piece], text: &'a str) -> AfterMatch<'a> {
        for end in (0..=text.len()).filter(|&end| text.is_char_boundary(end)) {
            if self.whole(later, &text[end..])? {
                self.parts.texts.push(&text[..end]);
                return Ok(Some(""));
            }
        }
        Ok(None)
    }

    fn block(&mut self, text: &'a str) -> AfterMatch<'a> {
        let block = &self.family.block;
        let Some(opened) = self.pieces(block.open, text)? else { return Ok(None) };
        let Some(mut rest) = self.call(opened)? else { return Ok(None) };
        while let Some(next) = self.pieces(&[block.between], rest)?
            && let Some(after) = self.call(next)?
        {
            rest = after;
        }
        self.pieces(block.close, rest)
    }

    fn call(&mut self, text: &'a str) -> AfterMatch<'a> {
        for spelling in self.family.call {
            let rest = self.pieces(spelling, text)?;
            let call = std::mem::take(&mut self.call);
            if rest.is_some() {
                self.parts.calls.push(call);
                return Ok(rest);
            }
        }
        Ok(None)
    }

    fn arguments(&mut self, text: &'a str) -> AfterMatch<'a> {
        let Some((outline, rest)) = arguments::read(self.family.arguments, text) else {
            return Ok(None);
        };
        self.budget.spend((text.len() - rest.len()) / BYTES_PER_UNIT)?;
        self.call.arguments = outline;
        Ok(Some(rest))
    }
}

impl CharacterRun {
    fn strip_from(self, text: &str) -> Option<&str> {
        let is_member = |byte: &u8| self.class.iter().any(|it| (it[0]..=it[1]).contains(byte));
        let length = text.bytes().take(self.most).take_while(is_member).count();
        (length >= self.fewest).then(|| &text[length..])
    }
}
