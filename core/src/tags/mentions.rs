//! Admits special tokens in a regex or a grammar, wherever a literal spells the whole name of one.
//!
//! `[^<]*<\|sep\|>` is one terminal over bytes, which no special token can match. So it becomes a rule:
//! the terminal `[^<]*`, and then the token or its spelling. A class never admits a token.

use foldhash::HashMap;

use super::tokens::TokenLookup;
use crate::error::Result;
use crate::grammar::{Atom, Cfg, CfgBuilder, Lexing, Rule, RuleSymbol, StateId};
use crate::limits::Limits;
use crate::regex::{Encoding, Node, Regex, Strings, Words};

/// `cfg`, with a rule in place of each terminal that spells one of the special tokens' `names`.
pub(super) fn with_tokens(
    cfg: Cfg,
    names: &Strings,
    tokens: TokenLookup,
    limits: &Limits,
) -> Result<Cfg> {
    if names.is_empty() {
        return Ok(cfg);
    }
    let builder = CfgBuilder::new(limits);
    let mut splitter = MentionSplitter { builder, names, tokens, known: HashMap::default() };
    let mut rules = HashMap::default();
    for terminal in cfg.own_terminals() {
        let rule = match terminal {
            RuleSymbol::Literal(id) => splitter.text(cfg.literal(id))?,
            // What a terminal asks of the text around it could not be asked of its pieces.
            RuleSymbol::Pattern(id) if cfg.pattern(id).contest.is_none() => {
                splitter.term(&cfg.pattern(id).language, Over::Bytes)?
            }
            _ => None,
        };
        rules.extend(rule.and_then(Atom::symbol).map(|rule| (terminal, rule)));
    }
    if rules.is_empty() {
        return Ok(cfg);
    }
    let root = splitter.builder.embed_replacing(&cfg, rules)?;
    Ok(splitter.builder.finish(root))
}

/// What the symbols of a term are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Over {
    Bytes,
    Scalars,
}

/// Each of its methods returns a rule, or `None` if no name is spelled in what it was given.
struct MentionSplitter<'a> {
    builder: CfgBuilder,
    names: &'a Strings<'a>,
    tokens: TokenLookup<'a>,
    /// Terms share their parts, which could otherwise be met exponentially often.
    known: HashMap<(Regex, Over), Option<Atom>>,
}

impl MentionSplitter<'_> {
    fn text(&mut self, bytes: &[u8]) -> Result<Option<Atom>> {
        let text = std::str::from_utf8(bytes).unwrap_or_default();
        let mentions = self.tokens.mentions(self.names, text, &mut self.builder.solver.budget)?;
        Ok((!mentions.is_empty()).then(|| {
            let rule = self.builder.rule();
            self.builder.text_or_tokens(rule.start, bytes, &mentions, rule.end);
            rule.into()
        }))
    }

    fn term(&mut self, term: &Regex, over: Over) -> Result<Option<Atom>> {
        self.builder.spend(4)?;
        if let Some(&known) = self.known.get(&(term.clone(), over)) {
            return Ok(known);
        }
        let rule = match term.node() {
            Node::Concat(..) => self.sequence(term, over)?,
            Node::Union(operands) => self.union(operands, over)?,
            Node::Words(words) => self.words(words)?,
            Node::Repeat(body, count) => self.term(body, over)?.map(|item| {
                let rule = self.builder.rule();
                self.builder.counted(rule.start, item, *count, rule.end);
                rule.into()
            }),
            Node::Encoded(content, Encoding::Utf8) => self.term(content, Over::Scalars)?,
            // The empty word was taken out of the terminal, and made an edge beside it.
            Node::Difference(kept, removed) if *removed == Regex::empty() => {
                self.term(kept, over)?
            }
            _ => None,
        };
        self.known.insert((term.clone(), over), rule);
        Ok(rule)
    }

    #[inline(never)]
    fn sequence(&mut self, term: &Regex, over: Over) -> Result<Option<Atom>> {
        let parts = self.parts_of(term)?;
        let is_literal = |part: &Regex| only_symbol(part).is_some();
        // The rule with its state after the last name so far, and the parts since then.
        let (mut states, mut plain) = (None::<(Rule, StateId)>, Vec::new());
        for run in parts.chunk_by(|a, b| is_literal(a) && is_literal(b)) {
            let inner = match is_literal(&run[0]) {
                true => self.text(&spelling(run, over))?,
                false => self.term(&run[0], over)?,
            };
            let Some(inner) = inner else {
                plain.extend_from_slice(run);
                continue;
            };
            let before = self.terminal(Regex::sequence(plain.drain(..)), over)?;
            let (_, at) = states.get_or_insert_with(|| {
                let rule = self.builder.rule();
                (rule, rule.start)
            });
            *at = self.builder.step(*at, before);
            *at = self.builder.step(*at, inner);
        }
        let Some((rule, at)) = states else { return Ok(None) };
        let last = self.terminal(Regex::sequence(plain), over)?;
        self.builder.edge(at, last, rule.end);
        Ok(Some(rule.into()))
    }

    /// The operands of a concatenation, however it is nested.
    fn parts_of(&mut self, term: &Regex) -> Result<Vec<Regex>> {
        let (mut parts, mut pending) = (Vec::new(), vec![term]);
        while let Some(term) = pending.pop() {
            self.builder.spend(1)?;
            match term.node() {
                Node::Concat(first, rest) => pending.extend([rest, first]),
                _ => parts.push(term.clone()),
            }
        }
        Ok(parts)
    }

    #[inline(never)]
    fn union(&mut self, operands: &[Regex], over: Over) -> Result<Option<Atom>> {
        let (mut rules, mut plain) = (Vec::new(), Vec::new());
        for operand in operands {
            match self.term(operand, over)? {
                Some(rule) => rules.push(rule),
                None => plain.push(operand.clone()),
            }
        }
        self.choice(rules, || Regex::union(plain), over)
    }

    #[inline(never)]
    fn words(&mut self, words: &Words) -> Result<Option<Atom>> {
        let (mut rules, mut plain) = (Vec::new(), Vec::new());
        for word in words.iter() {
            match self.text(word.as_bytes())? {
                Some(rule) => rules.push(rule),
                None => plain.push(word),
            }
        }
        self.choice(rules, || Regex::one_of(plain), Over::Scalars)
    }

    fn choice(
        &mut self,
        rules: Vec<Atom>,
        plain: impl FnOnce() -> Regex,
        over: Over,
    ) -> Result<Option<Atom>> {
        if rules.is_empty() {
            return Ok(None);
        }
        let (rule, plain) = (self.builder.rule(), self.terminal(plain(), over)?);
        rules.into_iter().chain([plain]).for_each(|it| self.builder.edge(rule.start, it, rule.end));
        Ok(Some(rule.into()))
    }

    fn terminal(&mut self, term: Regex, over: Over) -> Result<Atom> {
        self.builder.pattern(if over == Over::Scalars { term.utf8() } else { term }, Lexing::Any)
    }
}

fn only_symbol(term: &Regex) -> Option<u32> {
    match term.node() {
        Node::Class(class) if class.len() == 1 => Some(class.ranges()[0].0),
        _ => None,
    }
}

/// The bytes of terms that are one symbol each.
fn spelling(literal: &[Regex], over: Over) -> Vec<u8> {
    let symbols = literal.iter().filter_map(only_symbol);
    match over {
        Over::Bytes => symbols.map(|byte| byte as u8).collect(),
        Over::Scalars => symbols.filter_map(char::from_u32).collect::<String>().into_bytes(),
    }
}
