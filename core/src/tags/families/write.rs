//! Makes the format of a reply from its family's row.

use super::rows::BREAKS;
use super::{CharacterRun, Family, Piece, Reasoning, Turn};
use crate::error::Result;
use crate::grammar::{CfgBuilder, Lexing};
use crate::regex::Regex;
use crate::tags::format::{FreeText, TagCount, TagFormat};
use crate::tags::tokens::TokenLookup;
use crate::util::TokenRanges;

/// The calls that a reply may have.
pub(in crate::tags) struct Calls<'a> {
    /// Each name, with the format of its arguments.
    pub tools: Vec<(&'a str, TagFormat)>,
    /// Whether the reply has at least one, and no text.
    pub is_required: bool,
    pub is_parallel: bool,
}

/// What fills the pieces that a row leaves open.
#[derive(Clone, Copy, Default)]
struct Fillings<'a> {
    content: Option<&'a TagFormat>,
    block: Option<&'a TagFormat>,
}

impl Family {
    /// A reply that may call tools. `reasoning` is [settled](Self::settle).
    pub(in crate::tags) fn reply_with(
        &self,
        calls: &Calls,
        reasoning: Reasoning,
        max_reasoning_tokens: Option<u64>,
        tokens: TokenLookup,
    ) -> Result<TagFormat> {
        let block = self.block(calls)?;
        let turn = match self.turn {
            Turn::Free { lead, .. } if calls.is_required => {
                TagFormat::Sequence(vec![fixed(lead)?, block])
            }
            Turn::Free { triggers, ends_with_block, .. } => {
                let stop_after_first = ends_with_block || !calls.is_parallel;
                let is_optional = reasoning == Reasoning::Optional;
                let mut text = FreeText {
                    triggers: triggers.iter().map(|&it| (it.into(), Vec::new())).collect(),
                    // Without this, reasoning could be read as the answer, and so be left open.
                    excluded: Vec::from_iter(is_optional.then(|| self.opener().into())),
                    excluded_tokens: within_triggers(triggers, tokens),
                    rounds: TagCount { at_least_one: false, stop_after_first },
                    ..FreeText::default()
                };
                // A tag reads its own trigger, so one copy of the block serves all of them.
                text.triggers.insert(triggers[0].into(), vec![block]);
                text.into()
            }
            Turn::Enclosed { delimiters, text, calls: calls_alone, preamble } => {
                let content = text_without(delimiters).into();
                let fillings = Fillings { content: Some(&content), block: Some(&block) };
                let calls_alone = sequence(calls_alone, fillings)?;
                if calls.is_required {
                    calls_alone
                } else {
                    let preamble = sequence(preamble, fillings)?.optional();
                    let with_calls = TagFormat::Sequence(vec![preamble, calls_alone]);
                    TagFormat::Choice(vec![sequence(text, fillings)?, with_calls])
                }
            }
        };
        self.after_reasoning(turn, reasoning, max_reasoning_tokens)
    }

    /// A reply whose text is `answer`. `reasoning` is [settled](Self::settle).
    pub(in crate::tags) fn reply_of(
        &self,
        answer: &TagFormat,
        reasoning: Reasoning,
        max_reasoning_tokens: Option<u64>,
    ) -> Result<TagFormat> {
        let turn = sequence(self.text_turn(), Fillings { content: Some(answer), block: None })?;
        self.after_reasoning(turn, reasoning, max_reasoning_tokens)
    }

    fn after_reasoning(
        &self,
        turn: TagFormat,
        reasoning: Reasoning,
        max_tokens: Option<u64>,
    ) -> Result<TagFormat> {
        let thinking = &self.thinking;
        let open = match reasoning {
            Reasoning::None | Reasoning::Auto => return Ok(turn),
            Reasoning::Optional | Reasoning::Required => fixed(thinking.open)?,
            Reasoning::Started => TagFormat::EMPTY,
        };
        let (thoughts, gap) = match self.turn {
            Turn::Enclosed { delimiters, .. } => (text_without(delimiters), TagFormat::EMPTY),
            // Templates leave a blank line after reasoning, for which free text has room already.
            Turn::Free { .. } if matches!(turn, TagFormat::FreeText(_)) => {
                (text_without(&[thinking.close]), TagFormat::EMPTY)
            }
            Turn::Free { .. } => (text_without(&[thinking.close]), fixed(&[BREAKS])?),
        };
        let thoughts = FreeText { max_tokens, ..thoughts }.into();
        let mut start =
            TagFormat::Sequence(vec![open, thoughts, TagFormat::text(thinking.close), gap]);
        if reasoning == Reasoning::Optional {
            start = TagFormat::Choice(vec![start, fixed(thinking.skipped)?]);
        }
        Ok(TagFormat::Sequence(vec![start, turn]))
    }

    fn block(&self, calls: &Calls) -> Result<TagFormat> {
        let spellings = self.call.iter().map(|pieces| self.call_spelled(pieces, &calls.tools));
        let mut inside = TagFormat::Choice(spellings.collect::<Result<_>>()?);
        if calls.is_parallel {
            inside = inside.separated_by(fixed(&[self.block.between])?);
        }
        Ok(TagFormat::Sequence(vec![fixed(self.block.open)?, inside, fixed(self.block.close)?]))
    }

    /// A call to any of `tools`. They share all that comes before the name or after the arguments.
    fn call_spelled(&self, pieces: &[Piece], tools: &[(&str, TagFormat)]) -> Result<TagFormat> {
        let name = pieces.iter().enumerate().find_map(|(index, piece)| match *piece {
            Piece::Name(spelling) => Some((index, spelling)),
            _ => None,
        });
        let (name_at, spelling) = name.expect("a call has a name");
        let arguments_at = pieces.iter().position(|&it| it == Piece::Arguments);
        let arguments_at = arguments_at.expect("a call has arguments");

        let middle = match &pieces[name_at + 1..arguments_at] {
            [] => TagFormat::EMPTY,
            between => TagFormat::Shared(fixed(between)?.into()),
        };
        let named = |(name, arguments): &(&str, TagFormat)| {
            let name = TagFormat::Literal(self.spell(name, spelling).into());
            TagFormat::Sequence(vec![name, middle.clone(), arguments.clone()])
        };
        Ok(TagFormat::Sequence(vec![
            fixed(&pieces[..name_at])?,
            TagFormat::Choice(tools.iter().map(named).collect()),
            fixed(&pieces[arguments_at + 1..])?,
        ]))
    }
}

/// The special tokens that are only the inner part of a trigger, as `｜DSML｜` is. No text needs one, and
/// allowing it would take more terminals, each a scan of the vocabulary.
fn within_triggers(triggers: &[&str], tokens: TokenLookup) -> TokenRanges {
    let is_inner = |name: &&str| triggers.iter().any(|it| it.find(name).is_some_and(|at| at > 0));
    TokenRanges::of(tokens.special_names().filter(is_inner).filter_map(|name| tokens.special(name)))
}

fn text_without(delimiters: &[&str]) -> FreeText {
    FreeText { excluded: delimiters.iter().map(|&it| it.into()).collect(), ..FreeText::default() }
}

/// Pieces of which none is left open.
fn fixed(pieces: &[Piece]) -> Result<TagFormat> {
    sequence(pieces, Fillings::default())
}

fn sequence(pieces: &[Piece], fillings: Fillings) -> Result<TagFormat> {
    let mut parts = Vec::new();
    for &piece in pieces {
        parts.push(match piece {
            Piece::Text(text) | Piece::Stop(text) => TagFormat::text(text),
            Piece::OneOf(texts) => TagFormat::any_of(texts),
            Piece::Maybe(inner) => sequence(inner, fillings)?.optional(),
            Piece::Run(run) => terminal(run)?,
            Piece::IdStart | Piece::IdEnd => continue,
            Piece::Content => fillings.content.expect("text is only in a turn").clone(),
            Piece::Calls => fillings.block.expect("calls are only in a turn").clone(),
            Piece::Name(_) | Piece::Arguments => unreachable!("a call is cut at these"),
        });
    }
    Ok(if parts.len() == 1 { parts.remove(0) } else { TagFormat::Sequence(parts) })
}

fn terminal(CharacterRun { class, fewest, most }: CharacterRun) -> Result<TagFormat> {
    let character = Regex::byte_in(class.iter().map(|&[first, last]| first..=last));
    let mut builder = CfgBuilder::default();
    let run = builder.pattern(character.repeat(fewest as u64, Some(most as u64)), Lexing::Any)?;
    Ok(TagFormat::Child(builder.finish(run).into()))
}
