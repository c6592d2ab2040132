//! Brzozowski derivatives: what is left of a language after one symbol.
//!
//! A derivative also says how far it holds. One call thus answers for a whole range of symbols, and
//! a term's edges are found without a table of symbol classes.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::decode;
use crate::error::Result;
use crate::limits::Budget;
use crate::regex::{Edge, Node, Regex, Symbol};
use crate::util::{Debris, Fingerprint, Table};

/// Making a term takes a hash and an allocation.
const WORK_PER_TERM: usize = 4;
/// A term with fewer nodes at its front is derived in about the time of a look-up and an insertion.
const NARROWEST_REMEMBERED: u16 = 16;

/// The derivatives of terms with many alternatives. Such a term recurs inside many states: as the
/// body of a loop, or under each value of a length bound.
#[derive(Default)]
pub(super) struct Memo(OnceLock<Box<Table<(Fingerprint, Symbol), Derivative>>>);

impl Memo {
    pub fn bytes(&self) -> usize {
        self.0.get().map_or(0, |table| table.bytes())
    }

    pub fn scrap(&mut self, debris: &mut Debris) {
        if let Some(table) = self.0.get_mut() {
            table.scrap(debris);
        }
    }

    /// Both this and [`Memo::remember`] stay out of line, or each level of a derivative would take their stack.
    #[inline(never)]
    fn recall(&self, term: &Regex, symbol: Symbol) -> Option<Derivative> {
        self.0.get()?.get(&(term.fingerprint(), symbol)).cloned()
    }

    #[inline(never)]
    fn remember(&self, term: &Regex, symbol: Symbol, derivative: Derivative) -> Derivative {
        let table = self.0.get_or_init(|| Box::new(Table::new()));
        let bytes = derivative.rest.unshared_bytes();
        table.insert_sharing((term.fingerprint(), symbol), derivative, bytes).1.clone()
    }

    pub fn deriver<'a>(&'a self, budget: &'a mut Budget) -> Deriver<'a> {
        Deriver { memo: self, budget }
    }
}

/// What it takes to derive.
pub(super) struct Deriver<'a> {
    memo: &'a Memo,
    pub budget: &'a mut Budget,
}

/// The words that may follow a symbol.
#[derive(Clone)]
pub(super) struct Derivative {
    /// It may be an empty language without being [`Regex::nothing`].
    pub rest: Regex,
    /// Every symbol from the one asked for up to this one has the same derivative.
    pub until: Symbol,
}

impl Derivative {
    pub fn nothing(until: Symbol) -> Self {
        Self { rest: Regex::nothing(), until }
    }

    pub fn map(self, wrap: impl FnOnce(Regex) -> Regex) -> Self {
        if self.rest.is_nothing() { self } else { Self { rest: wrap(self.rest), ..self } }
    }
}

/// This recurses as deeply as terms nest. Each case has a function of its own, kept out of line, so
/// that a level takes only the stack that its own case needs.
pub(super) fn derive(term: &Regex, symbol: Symbol, deriver: &mut Deriver) -> Result<Derivative> {
    deriver.budget.spend(1)?;
    match term.node() {
        Node::Concat(..) | Node::Union(_) if term.facts().front >= NARROWEST_REMEMBERED => {
            derive_remembered(term, symbol, deriver)
        }
        Node::Concat(..) | Node::Union(_) => derive_alternatives(term, symbol, deriver),
        Node::Intersection(operands) => derive_intersection(operands, symbol, deriver),
        Node::Difference(kept, removed) => derive_difference(kept, removed, symbol, deriver),
        Node::Sized(_, count) if count.max == 0 => Ok(Derivative::nothing(Symbol::MAX)),
        Node::Repeat(body, _) | Node::Sized(body, _) | Node::Shortest(body) => {
            derive(body, symbol, deriver).map(|inner| rewrapped(term, inner))
        }
        Node::Encoded(..) | Node::Digits(_) => match u8::try_from(symbol) {
            Ok(byte) => decode::derive_byte(term, byte, deriver),
            Err(_) => Ok(Derivative::nothing(Symbol::MAX)),
        },
        Node::Nothing | Node::Empty | Node::Class(_) | Node::Words(_) | Node::Multiples(_) => {
            derive_leaf(term, symbol, deriver)
        }
    }
}

#[inline(never)]
fn derive_leaf(term: &Regex, symbol: Symbol, deriver: &mut Deriver) -> Result<Derivative> {
    Ok(match term.node() {
        Node::Class(class) => match class.locate(symbol) {
            (true, until) => Derivative { rest: Regex::empty(), until },
            (false, until) => Derivative::nothing(until),
        },
        Node::Words(words) => {
            let (rest, until) = words.after(symbol);
            Derivative { rest: Regex::words(rest), until }
        }
        Node::Multiples(multiples) => {
            deriver.budget.spend(multiples.banned.len())?;
            let (rest, until) = multiples.after(symbol);
            Derivative { rest: Regex::multiples(rest), until }
        }
        _ => Derivative::nothing(Symbol::MAX),
    })
}

/// The derivative of a term with one operand, from the `inner` one of that.
#[inline(never)]
fn rewrapped(term: &Regex, inner: Derivative) -> Derivative {
    inner.map(|rest| match term.node() {
        Node::Repeat(body, count) => {
            let again = count.less_one();
            rest.then(if again == *count { term.clone() } else { body.clone().repeated(again) })
        }
        Node::Sized(_, count) => rest.sized(count.less_one()),
        _ => rest.shortest(),
    })
}

#[inline(never)]
fn derive_remembered(term: &Regex, symbol: Symbol, deriver: &mut Deriver) -> Result<Derivative> {
    if let Some(known) = deriver.memo.recall(term, symbol) {
        return Ok(known);
    }
    let derivative = derive_alternatives(term, symbol, deriver)?;
    Ok(deriver.memo.remember(term, symbol, derivative))
}

#[inline(never)]
fn derive_alternatives(term: &Regex, symbol: Symbol, deriver: &mut Deriver) -> Result<Derivative> {
    let mut alternatives = Alternatives { rests: SmallVec::new(), until: Symbol::MAX };
    alternatives.add(term, symbol, deriver)?;
    alternatives.join(deriver)
}

#[inline(never)]
fn derive_difference(
    kept: &Regex,
    removed: &Regex,
    symbol: Symbol,
    deriver: &mut Deriver,
) -> Result<Derivative> {
    let kept = derive(kept, symbol, deriver)?;
    if kept.rest.is_nothing() {
        return Ok(kept);
    }
    let removed = derive(removed, symbol, deriver)?;
    Ok(Derivative { rest: kept.rest.minus(removed.rest), until: kept.until.min(removed.until) })
}

/// The derivatives of `term` on `first..=last`, in order, less those that are plainly empty.
pub(super) fn edges(
    term: &Regex,
    (mut first, last): (Symbol, Symbol),
    deriver: &mut Deriver,
) -> Result<Vec<Edge>> {
    let mut edges: Vec<Edge> = Vec::new();
    loop {
        let Derivative { rest: target, until } = derive(term, first, deriver)?;
        let until = until.min(last);
        match edges.last_mut() {
            Some(edge) if edge.last + 1 == first && edge.target == target => edge.last = until,
            _ if target.is_nothing() => {}
            _ => edges.push(Edge { first, last: until, target }),
        }
        if until == last {
            return Ok(edges);
        }
        first = until + 1;
    }
}

/// The parts of a derivative that is a union.
struct Alternatives {
    rests: SmallVec<[Regex; 4]>,
    until: Symbol,
}

impl Alternatives {
    fn add(&mut self, mut term: &Regex, symbol: Symbol, deriver: &mut Deriver) -> Result<()> {
        while let Node::Concat(first, rest) = term.node() {
            if self.rules_out(first, symbol) {
                return deriver.budget.spend(1);
            }
            self.push(derive(first, symbol, deriver)?, rest, deriver)?;
            if !first.is_nullable() {
                return Ok(());
            }
            term = rest;
        }
        match term.node() {
            Node::Union(operands) => operands.iter().try_for_each(|o| self.add(o, symbol, deriver)),
            _ => self.push(derive(term, symbol, deriver)?, &Regex::empty(), deriver),
        }
    }

    #[inline(never)]
    fn join(&mut self, deriver: &mut Deriver) -> Result<Derivative> {
        deriver.budget.spend(Regex::drop_covered(&mut self.rests) / 4)?;
        Ok(Derivative { rest: Regex::union(self.rests.drain(..)), until: self.until })
    }

    /// Whether `first` is a class that lacks the symbol. Nearly every alternative in a list of words
    /// starts so, and making an empty derivative for each took half the time of deriving the list.
    fn rules_out(&mut self, first: &Regex, symbol: Symbol) -> bool {
        let Node::Class(class) = first.node() else { return false };
        let (has_symbol, until) = class.locate(symbol);
        self.until = self.until.min(until);
        !has_symbol
    }

    /// Spreads `tail` over a union, as Antimirov does. Equal continuations then meet in one flat
    /// union and collapse, so the term stays no larger than the pattern's own automaton.
    #[inline(never)]
    fn push(&mut self, head: Derivative, tail: &Regex, deriver: &mut Deriver) -> Result<()> {
        self.until = self.until.min(head.until);
        match head.rest.node() {
            Node::Nothing => {}
            Node::Union(heads) => {
                deriver.budget.spend(WORK_PER_TERM * heads.len())?;
                self.rests.extend(heads.iter().map(|head| head.clone().then(tail.clone())));
            }
            _ => self.rests.push(head.rest.then(tail.clone())),
        }
        Ok(())
    }
}

#[inline(never)]
fn derive_intersection(
    operands: &[Regex],
    symbol: Symbol,
    deriver: &mut Deriver,
) -> Result<Derivative> {
    let mut rests = SmallVec::<[Regex; 4]>::new();
    let mut until = Symbol::MAX;
    for operand in operands {
        let derivative = derive(operand, symbol, deriver)?;
        if derivative.rest.is_nothing() {
            return Ok(derivative);
        }
        until = until.min(derivative.until);
        rests.push(derivative.rest);
    }
    Ok(Derivative { rest: Regex::intersection(rests), until })
}
