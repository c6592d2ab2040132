//! Tells a model's family from its chat template, or else from its tokens.
//!
//! The template comes first, since fine-tuning changes it and keeps the tokens.

use super::{FamilySign, Thinking, ToolStyle};
use crate::error::{Error, ErrorKind, Result};
use crate::tags::tokens::TokenLookup;
use crate::vocab::{Trie, Vocab};

/// A template that has one of these writes calls in some way.
const TOOL_VARIABLES: [&str; 4] = ["tools", "tool_call", "function_call", "<function="];
/// A delimiter that has one of these, in any case, is for calls.
const TOOL_WORDS: [&str; 4] = ["tool", "function_call", "python_start", "arg_key"];

/// What a vocabulary shows.
struct Evidence {
    /// What shows it, for a message.
    source: String,
    /// The families that fit. With none, it is one that has no row.
    styles: Vec<ToolStyle>,
}

impl Vocab {
    /// The family that the chat template shows, or else the tokens. If they say nothing of tools, it
    /// is [`ToolStyle::Hermes`].
    ///
    /// # Errors
    ///
    /// If they fit several families, or show one that has no style.
    pub fn tool_style(&self) -> Result<ToolStyle> {
        let evidence = Evidence::of(self);
        match evidence.styles[..] {
            [only] => Ok(only),
            _ => Err(evidence.inconclusive(self, "calls tools")),
        }
    }
}

impl ToolStyle {
    /// This style, or if it is `Auto`, that of the vocabulary.
    pub(in crate::tags) fn for_calls(self, vocab: Option<&Vocab>) -> Result<Self> {
        vocab.filter(|_| self == Self::Auto).map_or(Ok(self), Vocab::tool_style)
    }

    /// The same for a reply without calls, in which many families look alike.
    pub(in crate::tags) fn for_reasoning(self, vocab: &Vocab) -> Result<Self> {
        if self != Self::Auto {
            return Ok(self);
        }
        let evidence = Evidence::of(vocab);
        let layout = |style: &Self| {
            let Thinking { open, close, skipped, .. } = style.family().thinking;
            (open, close, skipped, style.family().text_turn())
        };
        let usual_close = Self::Hermes.family().thinking.close;
        let has_usual_delimiters = is_token(vocab, usual_close)
            || vocab.chat_template().is_some_and(|template| template.contains(usual_close));
        match &evidence.styles[..] {
            [first, others @ ..] if others.iter().all(|it| layout(it) == layout(first)) => {
                Ok(*first)
            }
            [] if has_usual_delimiters => Ok(Self::Hermes),
            _ => Err(evidence.inconclusive(vocab, "marks its reasoning")),
        }
    }

    /// As the bindings spell it, such as `qwen3-coder`.
    fn name(self) -> String {
        let mut name = String::new();
        for letter in format!("{self:?}").chars() {
            name.extend((letter.is_ascii_uppercase() && !name.is_empty()).then_some('-'));
            name.push(letter.to_ascii_lowercase());
        }
        name
    }
}

impl Evidence {
    fn of(vocab: &Vocab) -> Self {
        let nothing = || Self { source: String::new(), styles: vec![ToolStyle::Hermes] };
        Self::in_template(vocab).or_else(|| Self::in_tokens(vocab)).unwrap_or_else(nothing)
    }

    fn in_template(vocab: &Vocab) -> Option<Self> {
        // A delimiter may stand in one of the template's own string literals.
        let template = vocab.chat_template()?.replace("\\\"", "\"").replace("\\n", "\n");
        let template = template.replace("\r\n", "\n");
        let has = |text: &&str| template.contains(text);
        let styles = best_fits(|sign| match *sign {
            FamilySign::Template(texts) => texts.iter().all(has).then_some(texts),
            FamilySign::TemplateWithout(texts, foreign) => {
                (texts.iter().all(has) && !foreign.iter().any(has)).then_some(texts)
            }
            FamilySign::Tokens(_) => None,
        });
        let has_calls = !styles.is_empty() || TOOL_VARIABLES.iter().any(has);
        has_calls.then(|| Self { source: "its chat template".into(), styles })
    }

    fn in_tokens(vocab: &Vocab) -> Option<Self> {
        let styles = best_fits(|sign| match *sign {
            FamilySign::Tokens(names) => {
                names.iter().all(|it| is_token(vocab, it)).then_some(names)
            }
            FamilySign::Template(_) | FamilySign::TemplateWithout(..) => None,
        });
        let source = match styles.is_empty() {
            true => format!("its token {}", delimiter_for_calls(vocab)?),
            false => "its set of tokens".into(),
        };
        Some(Self { source, styles })
    }

    fn inconclusive(&self, vocab: &Vocab, deed: &str) -> Error {
        let names =
            |styles: &[ToolStyle]| styles.iter().map(|it| it.name()).collect::<Vec<_>>().join(", ");
        let fits = match &self.styles[..] {
            [] => format!("none of the styles {}", names(ToolStyle::ALL)),
            several => format!("each of the styles {}", names(several)),
        };
        let template = match vocab.chat_template() {
            Some(_) => "",
            None => ", or give the vocabulary its chat template",
        };
        let message = format!(
            "the vocabulary does not tell how its model {deed}: {} fits {fits}; \
             name a style{template}",
            self.source
        );
        Error::new(ErrorKind::InvalidArgument, message)
    }
}

/// The styles with a sign that fits, and is not just part of another that does. `fit` gives the
/// texts of a sign that fits.
fn best_fits(fit: impl Fn(&FamilySign) -> Option<&'static [&'static str]>) -> Vec<ToolStyle> {
    let mut fits = Vec::new();
    for &style in ToolStyle::ALL {
        fits.extend(style.family().signs.iter().filter_map(&fit).map(|texts| (style, texts)));
    }
    let is_outdone = |texts: &[&str]| {
        let holds = |more: &[&str]| texts.iter().all(|it| more.contains(it));
        fits.iter().any(|(_, more)| more.len() > texts.len() && holds(more))
    };
    let mut styles: Vec<_> =
        fits.iter().filter(|(_, texts)| !is_outdone(texts)).map(|&(style, _)| style).collect();
    styles.dedup();
    styles
}

/// Special or not: tokenizers differ in which of their added tokens they call so.
fn is_token(vocab: &Vocab, name: &str) -> bool {
    TokenLookup(Some(vocab)).with_name(name).is_ok()
}

/// A special token, or one such as `<seed:tool_call>`, whose name speaks of tools.
fn delimiter_for_calls(vocab: &Vocab) -> Option<&str> {
    let trie = vocab.trie();
    let below = trie.child(Trie::ROOT, b'<').map_or(&[][..], |node| trie.tokens_below(node));
    let tags = below.iter().filter_map(|&id| vocab.bytes_of(id).filter(|it| it.ends_with(b">")));
    let special = vocab.special_tokens().keys().map(String::as_str);
    special.chain(tags.filter_map(|bytes| str::from_utf8(bytes).ok())).find(|name| {
        let name = name.to_ascii_lowercase();
        TOOL_WORDS.iter().any(|word| name.contains(word))
    })
}
