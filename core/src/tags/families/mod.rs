//! How each family of models lays out a reply: its reasoning, its text and its calls.
//!
//! A family is one [`Family`] in [`rows`]. From that row alone, [`write`] makes its grammar, [`read`]
//! takes a finished reply apart, and [`recognize`] tells it from a vocabulary.

mod arguments;
mod read;
mod readings;
mod recognize;
mod rows;
mod write;

use std::borrow::Cow;

pub(super) use read::{Callable, ParsedCall, ReplyParts};
pub(crate) use readings::Recognizer;
pub use rows::ToolStyle;
use serde::{Deserialize, Serialize};
pub(super) use write::Calls;

use super::tokens::TokenLookup;
use crate::json_schema::{JsonSchemaOptions, KeyOrder, Whitespace};
use crate::style::ArgumentStyle;

/// Whether a reply starts with free text between its family's delimiters, such as `<think>` and
/// `</think>`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reasoning {
    /// No. Those delimiters mean nothing.
    #[default]
    None,
    /// If the model chooses.
    Optional,
    /// Yes.
    Required,
    /// Yes, and the prompt has already written the opening delimiter.
    Started,
    /// [`Optional`](Self::Optional) if the model opens its own reasoning or needs a special token to
    /// close it. Otherwise [`None`](Self::None), but parsing finds any that the text starts with.
    Auto,
}

/// All that is known of a family.
pub(super) struct Family {
    /// Any one of these shows the family.
    signs: &'static [FamilySign],
    thinking: Thinking,
    turn: Turn,
    block: CallBlock,
    /// The ways to spell one call. Each has a [`Piece::Name`], and later [`Piece::Arguments`].
    call: &'static [PieceList],
    pub arguments: ArgumentStyle,
    /// Whether its template writes keys in sorted order, whatever order the schema declares.
    sorts_keys: bool,
    /// Whether the hosts' parsers misread arguments that have line breaks between their parts.
    is_compact: bool,
}

/// Texts that together show a family. Of two signs that fit, one that holds the other wins.
enum FamilySign {
    /// The chat template has each.
    Template(&'static [&'static str]),
    /// It has each of the first, and none of the second, with which other formats use the same.
    TemplateWithout(&'static [&'static str], &'static [&'static str]),
    /// Each is one token.
    Tokens(&'static [&'static str]),
}

/// The delimiters around reasoning.
struct Thinking {
    /// Its first [`Piece::Text`] is the opening delimiter.
    open: PieceList,
    close: &'static str,
    /// What a model writes in place of reasoning that it chooses to skip.
    skipped: PieceList,
    /// What [`Reasoning::Auto`] stands for. If it is that again, the vocabulary decides.
    usual: Reasoning,
}

/// What follows the reasoning.
enum Turn {
    /// Free text, in which a trigger must start a block.
    Free {
        /// Every block starts with one. One that starts no block is so kept out of the text.
        triggers: &'static [&'static str],
        /// What a block that is required may come after.
        lead: PieceList,
        ends_with_block: bool,
    },
    /// Text stands between delimiters of its own.
    Enclosed {
        /// What neither text nor reasoning may hold.
        delimiters: &'static [&'static str],
        /// A turn without calls.
        text: PieceList,
        /// A turn without text.
        calls: PieceList,
        /// Text that may come before such a turn.
        preamble: PieceList,
    },
}

/// One or more calls in a row.
struct CallBlock {
    open: PieceList,
    between: Piece,
    close: PieceList,
}

type PieceList = &'static [Piece];

/// A part of a reply. The reader takes the first way in which one matches, and does not come back.
#[derive(Clone, Copy, PartialEq)]
enum Piece {
    /// A special token in it may come as itself, or spelled out.
    Text(&'static str),
    /// Any one text. One that starts with another is listed before it.
    OneOf(&'static [&'static str]),
    Maybe(PieceList),
    /// A token that ends the reply, and that hosts may so leave out of it.
    Stop(&'static str),
    /// The name of a tool, which is never a special token.
    Name(NameSpelling),
    Arguments,
    Run(CharacterRun),
    /// What lies between these two is the call's ID.
    IdStart,
    IdEnd,
    /// The text of a turn. Like a name, it is never inside a `Maybe`.
    Content,
    /// A [`CallBlock`].
    Calls,
}

/// How a tool's name is written.
#[derive(Clone, Copy, PartialEq)]
enum NameSpelling {
    Raw,
    /// As a JSON string, with its quotes.
    Json,
    /// As the family's style of arguments writes a key.
    LikeKey,
}

/// Some characters of one class.
#[derive(Clone, Copy, PartialEq)]
struct CharacterRun {
    /// Inclusive ranges of ASCII.
    class: &'static [[u8; 2]],
    fewest: usize,
    most: usize,
}

impl Family {
    /// `reasoning`, or if it is [`Reasoning::Auto`], what that stands for.
    pub fn settle(&self, reasoning: Reasoning, tokens: TokenLookup) -> Reasoning {
        match (reasoning, self.thinking.usual) {
            // Masking that token would leave a model no way to end the thoughts that its prompt began.
            (Reasoning::Auto, Reasoning::Auto) => match tokens.special(self.thinking.close) {
                Some(_) => Reasoning::Optional,
                None => Reasoning::None,
            },
            (Reasoning::Auto, usual) => usual,
            (given, _) => given,
        }
    }

    /// The one delimiter that opens reasoning.
    fn opener(&self) -> &'static str {
        let text = |piece: &Piece| if let Piece::Text(text) = *piece { Some(text) } else { None };
        self.thinking.open.iter().find_map(text).expect("reasoning has an opening delimiter")
    }

    /// `options`, with the defaults that this family needs in place of the usual ones.
    pub fn adapt(&self, options: &JsonSchemaOptions) -> JsonSchemaOptions {
        let mut adapted = options.clone();
        if self.sorts_keys && options.key_order == KeyOrder::Required {
            adapted.key_order = KeyOrder::Any;
        }
        if self.is_compact && options.whitespace == Whitespace::Flexible {
            adapted.whitespace = Whitespace::Compact;
        }
        adapted
    }

    fn spell<'a>(&self, name: &'a str, spelling: NameSpelling) -> Cow<'a, str> {
        match spelling {
            NameSpelling::Raw => name.into(),
            NameSpelling::Json => json_string(name).into(),
            NameSpelling::LikeKey => self.arguments.row().escape_key(name).into(),
        }
    }

    /// The pieces of a turn that has only text.
    fn text_turn(&self) -> PieceList {
        match self.turn {
            Turn::Free { .. } => &[Piece::Content],
            Turn::Enclosed { text, .. } => text,
        }
    }
}

pub(super) fn json_string(text: &str) -> String {
    serde_json::to_string(text).expect("JSON has every string")
}
