//! Keys and items that must differ, in arguments that are not JSON.
//!
//! A bare key or a raw string has one spelling, so this is simpler than for JSON. A [`BareReader`]
//! follows the text, and the byte that completes a repeat is refused. Mostly that is all: a key that
//! may be any identifier can always grow into a new one. Where keys or items are scarce, [`search`]
//! also shows that a new one is left.
//!
//! MiniMax M3 repeats each key in its closing tag, which no grammar can ask of an undeclared key. The
//! reader refuses a byte that differs there too.

mod reader;
mod search;
mod suspects;

pub(super) use reader::{BareReader, ByteOutcome};
pub(super) use search::can_get_clear;
pub(crate) use suspects::BareSuspects;

use super::search::{Probe, WORK_PER_PROBE};
use super::{Ledger, word};
use crate::error::Result;
use crate::limits::Budget;
use crate::mask::{Allowed, Engine};
use crate::parser::{Branch, Branches, Parser};
use crate::util::{ByteSet, CharKinds};
use crate::vocab::{TokenId, Trie};

const WHITE_SPACE: CharKinds = CharKinds::of_ascii(word::WHITE_SPACE);

/// Takes out of `allowed` the tokens after which every way to go on repeats a key or an item.
pub(crate) fn veto(
    engine: &Engine,
    branches: &[Branch],
    ledger: &Ledger,
    suspects: &BareSuspects,
    allowed: &mut Allowed,
    budget: &mut Budget,
) -> Result<()> {
    let (parser, reader) = (&engine.parser, ledger.bare_reader());
    let mut verdicts = BareVerdicts { dead: Vec::new(), doubtful: suspects.among(allowed, reader) };
    if let Some(reader) = reader.filter(|it| it.risky_bytes() != ByteSet::EMPTY) {
        verdicts.walk(engine, branches, reader, budget)?;
        for (token, name) in &suspects.delimiters {
            if allowed.offers_alone(*token) {
                let exact = parser.read_exact(branches, *token, budget)?;
                if after_delimiter(parser, &exact, reader, name, budget)?.is_none() {
                    allowed.veto_exact(*token);
                }
            }
        }
    }
    for token in verdicts.doubtful.into_iter().filter(|&it| allowed.contains_as_text(it)) {
        let probe = Probe { branches: branches.iter().cloned().collect(), ledger: ledger.clone() };
        let bytes = engine.vocab.bytes_of(token).unwrap_or_default();
        if probe.live_after(parser, bytes, budget)?.is_none() {
            verdicts.dead.push(token);
        }
    }
    allowed.veto(verdicts.dead);
    Ok(())
}

/// The probe after `token` as an exact token, which the reader takes as its name if it is a delimiter.
pub(crate) fn read_exact(
    parser: &Parser,
    from: (&[Branch], &Ledger),
    token: TokenId,
    suspects: &[std::sync::Arc<BareSuspects>],
    budget: &mut Budget,
) -> Result<Probe> {
    let (branches, ledger) = from;
    let exact: Branches = parser.read_exact(branches, token, budget)?;
    let delimiter = || suspects.iter().flat_map(|it| &it.delimiters).find(|it| it.0 == token);
    let Some((reader, (_, name))) = ledger.bare_reader().and_then(|it| Some((it, delimiter()?)))
    else {
        return Ok(Probe { branches: exact, ledger: Ledger::default() });
    };
    if let Some(ledger) = after_delimiter(parser, &exact, reader, name, budget)? {
        return Ok(Probe { branches: exact, ledger });
    }
    // A set of many tokens is no delimiter, so the text has another reading, and the mask holds the token.
    let mut is_in_wider_set = false;
    parser.for_each_token_set(branches, budget, |set| {
        is_in_wider_set |= set.len() > 1 && set.contains(token)
    })?;
    Ok(if is_in_wider_set {
        Probe { branches: exact, ledger: Ledger::default() }
    } else {
        Probe::default()
    })
}

/// The ledger after a special token with this `name` has led to `branches`, if the text is then live.
fn after_delimiter(
    parser: &Parser,
    branches: &[Branch],
    reader: &BareReader,
    name: &str,
    budget: &mut Budget,
) -> Result<Option<Ledger>> {
    let mut reader = reader.clone();
    Ok(match reader.read_all(name.as_bytes()) {
        ByteOutcome::Wrong => None,
        ByteOutcome::Done => Some(Ledger::default()),
        // Unlike its spelling, the token cannot turn out to be part of a string, however endless.
        ByteOutcome::GoesOn => {
            can_get_clear(parser, branches, &reader, budget)?.then(|| reader.into())
        }
    })
}

struct BareVerdicts {
    dead: Vec<TokenId>,
    /// Only the parser can tell whether these are dead.
    doubtful: Vec<TokenId>,
}

impl BareVerdicts {
    /// Goes down the vocabulary's trie with the reader alone, as far as that has risky bytes.
    fn walk(
        &mut self,
        engine: &Engine,
        branches: &[Branch],
        reader: &BareReader,
        budget: &mut Budget,
    ) -> Result<()> {
        let trie = engine.vocab.trie();
        let first = reader.risky_bytes() & engine.parser.possible_bytes(branches, budget)?;
        let mut pending = vec![(Trie::ROOT, reader.clone(), first)];
        while let Some((node, reader, risky)) = pending.pop() {
            let is_harmless_gap = reader.is_in_gap() && reader.is_surely_live();
            for child in trie.children(node).filter(|&it| risky.contains(trie.label(it))) {
                if is_harmless_gap && { trie.summary(child).kinds }.is_subset(WHITE_SPACE) {
                    continue;
                }
                budget.spend(WORK_PER_PROBE)?;
                let mut after = reader.clone();
                match after.read(trie.label(child)) {
                    ByteOutcome::Done => {}
                    ByteOutcome::Wrong => {
                        budget.spend(trie.tokens_below(child).len() / 16)?;
                        self.dead
                            .extend(trie.tokens_at(child).iter().chain(trie.tokens_below(child)));
                    }
                    ByteOutcome::GoesOn => {
                        if !after.is_surely_live() {
                            self.doubtful.extend(trie.tokens_at(child));
                        }
                        let risky = after.risky_bytes();
                        pending.extend((risky != ByteSet::EMPTY).then_some((child, after, risky)));
                    }
                }
            }
        }
        Ok(())
    }
}
