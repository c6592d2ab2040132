//! Exact-token atoms, and how they bear on the text around them.

use super::AstLowering;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::ast::{AstId, ExprKind, TokenAtom, TokenIds};
use crate::formats::fault::{At, Fallible};
use crate::formats::language::Language;
use crate::formats::{Format, SourceContext};
use crate::grammar::{Atom, Claim};
use crate::regex::{Class, Node, Regex};
use crate::util::{ByteSet, TokenRanges};
use crate::vocab::Vocab;

impl AstLowering<'_, '_> {
    pub(super) fn token_atom(
        &mut self,
        tokens: &TokenAtom,
        vocab: &Vocab,
        context: &SourceContext,
    ) -> Result<Atom> {
        let named = self.token_ids(&tokens.ids, vocab, context)?;
        let ids = if tokens.is_negated { vocab.known_ids().minus(&named) } else { named };
        self.builder.spend(1 + ids.ranges().count())?;
        let atom = self.builder.tokens(ids.ranges());
        if tokens.claim != Claim::Shared {
            self.builder.prefer_to_text(atom);
        }
        Ok(atom)
    }

    fn token_ids(
        &mut self,
        ids: &TokenIds,
        vocab: &Vocab,
        context: &SourceContext,
    ) -> Result<TokenRanges> {
        let invalid = |message| Error::new(ErrorKind::InvalidGrammar, message);
        let ids = match *ids {
            TokenIds::Unchecked(id) => {
                let admitted = context.limits.admit_token(id, vocab.extent());
                return admitted.map(|()| TokenRanges::of([id]));
            }
            TokenIds::Listed(ref ranges) => TokenRanges::new(ranges.to_vec()),
            TokenIds::Named(text) => {
                let name = text.strip_prefix("<|").and_then(|rest| rest.strip_suffix("|>"));
                let given = match context.format {
                    Format::Lark(options) => name.and_then(|name| options.token_names.get(name)),
                    _ => None,
                };
                self.builder.spend(given.map_or(0, Vec::len))?;
                match given {
                    Some(ids) if ids.is_empty() => {
                        return Err(invalid(format!("token_names gives no token for {text}")));
                    }
                    Some(ids) => TokenRanges::of(ids.iter().copied()),
                    None => vocab.tokens_called(text).ok_or_else(|| {
                        invalid(format!(
                            "the vocabulary has no token {text}; write its ID, as in <[7]>, or \
                             put quotes around it to mean the text"
                        ))
                    })?,
                }
            }
        };
        let unknown = ids.minus(vocab.known_ids()).ids().next();
        unknown.map_or(Ok(ids), |id| Err(invalid(format!("token {id} is not in the vocabulary"))))
    }

    /// In GBNF, a token that is named in angle brackets is never text, and nor is a special token.
    pub(super) fn keep_tokens_out_of_text(&mut self, context: &mut SourceContext) -> Fallible<()> {
        let (Format::Gbnf, Some(vocab)) = (context.format, context.vocab) else { return Ok(()) };
        self.warn_of_special_names(vocab, context)?;
        let mut named = Vec::new();
        for node in self.ast.node_ids() {
            if let ExprKind::Tokens(tokens) = &self.ast[node].kind
                && tokens.claim == Claim::Bars
            {
                named.extend(self.token_ids(&tokens.ids, vocab, context)?.ranges());
            }
        }
        let barred = vocab.text_among(&TokenRanges::new(named));
        if barred.is_empty() {
            return Ok(());
        }
        let is_lost = |&byte: &u8| {
            let ids = vocab.tokens_spelled(&[byte]);
            !ids.is_empty() && ids.iter().all(|&id| barred.contains(id))
        };
        let lost = Class::new((0..=u8::MAX).filter(is_lost).map(|it| (it.into(), it.into())));
        for node in self.ast.node_ids().filter(|_| !lost.is_empty()) {
            if self.may_need(node, &lost).at(self.ast[node].span)? {
                return Err(self.ast[node].span.unsupported(
                    "this may need a token of one byte that the grammar names in angle brackets, \
                     which keeps it out of all text; name it with Token(N) or ExcludeToken(N)",
                ));
            }
        }
        self.builder.bar_from_text(&barred);
        Ok(())
    }

    /// Whether some start of a string or pattern might have no end without one of these bytes.
    fn may_need(&mut self, node: AstId, bytes: &Class) -> Result<bool> {
        let language = match &self.ast[node].kind {
            ExprKind::Literal(text) => Language::literal(text),
            ExprKind::Pattern(language) => language.clone(),
            _ => return Ok(false),
        };
        let are_ascii = bytes.ranges().iter().all(|&(_, last)| last < 0x80);
        if let (Node::Class(class), true) = (language.term().node(), are_ascii) {
            return Ok(!class.is_empty() && class.without(bytes).is_empty());
        }
        let any = Regex::byte_in([0..=u8::MAX]).star();
        let holding = Regex::sequence([any.clone(), Regex::class(bytes.clone()), any]);
        self.builder.solver.is_inhabited(&language.into_bytes().and(holding))
    }

    /// XGrammar lets a special token match its name in a string.
    fn warn_of_special_names(
        &mut self,
        vocab: &Vocab,
        context: &mut SourceContext,
    ) -> Fallible<()> {
        let specials = vocab.special_tokens();
        let firsts: ByteSet = specials.keys().filter_map(|name| name.bytes().next()).collect();
        for node in self.ast.node_ids().filter(|_| !specials.is_empty()) {
            let ExprKind::Literal(bytes) = &self.ast[node].kind else { continue };
            let text = str::from_utf8(bytes).unwrap_or_default();
            let starts = text.char_indices().filter(|&(at, _)| firsts.contains(bytes[at]));
            self.builder.spend(1 + 4 * starts.clone().count())?;
            if let Some(name) = starts.filter_map(|(at, _)| vocab.special_at(&text[at..])).next() {
                let message = format!(
                    "{name} is a special token, which no string matches, so the model has to \
                     spell this out; for the token, write Token({})",
                    specials[name]
                );
                context.warn(self.ast[node].span, message);
            }
        }
        Ok(())
    }
}
