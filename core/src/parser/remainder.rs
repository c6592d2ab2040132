//! The shortest ways to finish a frame's rules, as lists of symbols.

use smallvec::SmallVec;

use super::frame::{FrameKey, RulePlace};
use super::{FrameId, Parser};
use crate::error::Result;
use crate::grammar::{EdgeLabel, Length, Lengths, RuleId, RuleSymbol};
use crate::limits::Budget;

/// Symbols in the order of the text, each with how often it comes.
pub(crate) type Symbols = SmallVec<[(RuleSymbol, u64); 8]>;

/// A way to finish a rule.
#[derive(Clone)]
pub(crate) struct Remainder {
    pub rule: RuleId,
    pub symbols: Symbols,
    pub length: Length,
}

impl Parser {
    /// The shortest way to match a rule, if there is any.
    pub fn shortest_match(
        &self,
        rule: RuleId,
        lengths: &Lengths,
        budget: &mut Budget,
    ) -> Result<Option<Symbols>> {
        Ok(self.remainder(self.cfg.start(rule).into(), lengths, budget)?.map(|it| it.symbols))
    }

    /// The shortest way to finish each rule that began where `frame` did, by Dijkstra's algorithm. A rule
    /// that is finished carries on those that began with it. The frame is no prediction.
    pub fn remainders(
        &self,
        frame: FrameId,
        lengths: &Lengths,
        budget: &mut Budget,
    ) -> Result<Vec<Remainder>> {
        let FrameKey::Advanced { prediction, places, finished } = self.frames.key(frame) else {
            unreachable!("a prediction has a shift before it has a remainder")
        };
        let done = |&rule| Remainder { rule, symbols: Symbols::new(), length: Length::ZERO };
        let (mut settled, mut open): (Vec<_>, _) =
            (finished.iter().map(done).collect(), Vec::new());
        for &position in places {
            keep_if_shortest(&mut open, self.remainder(position, lengths, budget)?, budget)?;
        }
        while let Some(nearest) = (0..open.len()).min_by_key(|&it| (open[it].length, open[it].rule))
        {
            budget.spend(1 + (open.len() + settled.len()) / 8)?;
            let inner = open.swap_remove(nearest);
            if settled.iter().any(|it| it.rule == inner.rule) {
                continue;
            }
            let call = prediction.and_then(|it| self.frame(it).call(inner.rule));
            for &position in call.map_or(&[][..], |call| call.targets()) {
                let outer = self.remainder(position, lengths, budget)?.map(|mut outer| {
                    outer.symbols.insert_from_slice(0, &inner.symbols);
                    Remainder { length: inner.length + outer.length, ..outer }
                });
                keep_if_shortest(&mut open, outer, budget)?;
            }
            settled.push(inner);
        }
        Ok(settled)
    }

    fn remainder(
        &self,
        RulePlace { mut state, mut register }: RulePlace,
        lengths: &Lengths,
        budget: &mut Budget,
    ) -> Result<Option<Remainder>> {
        let (cfg, mut symbols) = (&*self.cfg, Symbols::new());
        let rule = loop {
            budget.spend(1)?;
            if let Some(rule) = cfg.ends(state) {
                break rule;
            }
            // A loop or a shuffle that has begun may be past what cannot be written.
            if register == 0 && lengths.after(state) == Length::NEVER {
                return Ok(None);
            }
            let edge = lengths.first_edge(cfg, state);
            match edge.label {
                EdgeLabel::Empty => {}
                EdgeLabel::Symbol(symbol) => symbols.push((symbol, 1)),
                EdgeLabel::Loop(id) => {
                    let counted = cfg.counted(id);
                    symbols.push((counted.item, counted.count.min.saturating_sub(register)));
                }
                EdgeLabel::Shuffle(id) => {
                    let shuffle = cfg.shuffle(id);
                    let rest =
                        self.shuffles.shortest_rest(cfg, shuffle, register, lengths, budget)?;
                    let Some(rest) = rest else { return Ok(None) };
                    symbols.extend(rest.into_iter().map(|symbol| (symbol, 1)));
                }
            }
            (state, register) = (edge.target, 0);
        };
        let each = symbols.iter().map(|&(symbol, count)| lengths.of(cfg, symbol).times(count));
        let length = each.fold(Length::ZERO, |sum, it| sum + it);
        Ok((length != Length::NEVER).then_some(Remainder { rule, symbols, length }))
    }
}

/// Among equals the symbols decide, since the order of places can differ between engines.
fn keep_if_shortest(
    open: &mut Vec<Remainder>,
    found: Option<Remainder>,
    budget: &mut Budget,
) -> Result<()> {
    let Some(found) = found else { return Ok(()) };
    match open.iter_mut().find(|it| it.rule == found.rule) {
        Some(known) if (known.length, &known.symbols) <= (found.length, &found.symbols) => {}
        Some(known) => *known = found,
        None => open.push(found),
    }
    budget.spend(open.len() / 8)
}
