//! Whether what follows a `stop=` must start with that stop, in which case it is written once.

use super::graph::Expected;
use super::leaves::{LeafId, Leaves};
use crate::error::Result;
use crate::formats::fault::{Fallible, Fault};
use crate::lexer::Solver;
use crate::regex::Regex;

/// What some terminals, of which one comes next, force in the way of a stop.
enum Forced {
    /// They leave a choice before a stop is complete, or force something else.
    Other,
    /// All their words start with these bytes, which are a stop.
    Stop(Vec<u8>),
    /// One of them ends within a stop, so it depends on the terminals after that.
    Start,
}

/// The stop of `lazy`, if that has one and shares it. What is expected next includes all of `sure`,
/// and only some of `possible`. As in llguidance, it makes no difference that the text might end.
pub(super) fn shared(
    lazy: LeafId,
    sure: &[Expected],
    possible: &[Expected],
    leaves: &mut Leaves,
) -> Fallible<Option<String>> {
    let Some(stop) = leaves.lazy(lazy).and_then(|it| it.stop.clone()) else { return Ok(None) };
    let languages =
        |all: &[Expected]| Vec::from_iter(all.iter().map(|it| leaves[it.leaf].language.clone()));
    let (sure, possible, stop) = (languages(sure), languages(possible), stop.utf8());
    let solver = &mut leaves.solver;
    if !sure.is_empty() && matches!(forced(&sure, &stop, solver)?, Forced::Other) {
        return Ok(None);
    }
    let mut is_ever_forced = false;
    for language in possible.chunks(1) {
        is_ever_forced |= !matches!(forced(language, &stop, solver)?, Forced::Other);
    }
    if !is_ever_forced {
        return Ok(None);
    }
    match forced(&possible, &stop, solver)? {
        // If the stop could be another text too, only some lexemes would share it.
        Forced::Stop(bytes) if !solver.is_inhabited(&stop.minus(Regex::bytes(&bytes)))? => {
            Ok(Some(String::from_utf8(bytes).expect("a stop is made of characters")))
        }
        _ => Err(refusal(lazy, leaves)),
    }
}

pub(super) fn refusal(lazy: LeafId, leaves: &Leaves) -> Fault {
    let lazy = leaves.lazy(lazy).expect("only a lazy terminal has a stop");
    lazy.span.unsupported(format!(
        "what follows {} may have to start with its stop, and it cannot be told exactly when the two \
         are one; write the closer once, with suffix= in place of stop=",
        lazy.name
    ))
}

/// All the terms are over bytes. A token or a slot has an empty language, and forces nothing.
fn forced(next: &[Regex], stop: &Regex, solver: &mut Solver) -> Result<Forced> {
    let (mut next, mut stop, mut bytes) = (next.to_vec(), stop.clone(), Vec::new());
    loop {
        let mut first = None;
        for language in next.iter().filter(|it| !it.is_nullable()) {
            match only_first_byte(language, solver)? {
                Some(byte) if *first.get_or_insert(byte) == byte => {}
                _ => return Ok(Forced::Other),
            }
        }
        let Some(byte) = first else { return Ok(Forced::Start) };
        stop = after(&stop, byte, solver)?;
        if !solver.is_inhabited(&stop)? {
            return Ok(Forced::Other);
        }
        if next.iter().any(Regex::is_nullable) {
            return Ok(Forced::Start);
        }
        bytes.push(byte);
        if stop.is_nullable() {
            return Ok(Forced::Stop(bytes));
        }
        next = next.iter().map(|it| after(it, byte, solver)).collect::<Result<_>>()?;
    }
}

fn only_first_byte(language: &Regex, solver: &mut Solver) -> Result<Option<u8>> {
    let mut only = None;
    for byte in 0..=u8::MAX {
        let rest = after(language, byte, solver)?;
        if solver.is_inhabited(&rest)? && only.replace(byte).is_some() {
            return Ok(None);
        }
    }
    Ok(only)
}

fn after(language: &Regex, byte: u8, solver: &mut Solver) -> Result<Regex> {
    solver.after(language, char::from(byte).encode_utf8(&mut [0; 2]))
}
