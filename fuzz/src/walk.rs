//! Decodes a few tokens, and checks what must hold of any constraint.

use fastrand::Rng;
use glrmask::{BoundaryTrigger, CompileOptions, Constraint, ConstraintState, Error, ErrorKind};
use glrmask::{Limits, Optimization, Result, TokenId, Vocab, VocabOptions};

use super::pick;

/// The errors that a source may give.
pub const BAD_SOURCE: &[ErrorKind] = {
    use ErrorKind::{InvalidGrammar, Limit, Syntax, Unsatisfiable, Unsupported};
    &[Syntax, InvalidGrammar, Unsupported, Unsatisfiable, Limit, ErrorKind::InvalidArgument]
};

const STEPS: usize = 16;
/// A grammar may name any ID, and a mask that holds the last takes 512 MiB.
const LONGEST_MASK: usize = 1 << 12;

/// Tokens that run over the edges of lexemes, separated by `|`.
const WORDS: &str = "aa|ab|abc|ba|a b|  |10|00|1.|.5|e+|-1|true|null|\"a|a\"|\"\"|\":|\",\"|{\"|\"}|{}|\
                     []|],|1]|1,|}}|\\u00|\\\"|\\n|é|éa|水|<tool|_call>|>\n{|</|()|);";
const SPECIAL_TOKENS: [&str; 7] =
    ["<eos>", "<think>", "</think>", "<tool_call>", "</tool_call>", "[TOOL_CALLS]", "<|end|>"];

/// So small that a slow run or a large allocation is work that no budget counts.
pub fn limits() -> Limits {
    Limits { compile_work: 100_000, step_work: 50_000, ..Limits::default() }
}

/// ASCII, the halves of `é`, the [`WORDS`], and from 300 on the [`SPECIAL_TOKENS`].
pub fn vocab(cache_bytes: usize) -> Vocab {
    let bytes = (0..0x80).chain([0xC3, 0xA9]).map(|byte| vec![byte]);
    let special_tokens = SPECIAL_TOKENS.map(String::from).into_iter().zip(300..).collect();
    let options =
        VocabOptions { special_tokens, end_tokens: vec![300], cache_bytes, ..Default::default() };
    Vocab::with_options((0..).zip(bytes.chain(WORDS.split('|').map(Vec::from))), &options).unwrap()
}

pub fn cache_bytes(random: &mut Rng) -> usize {
    pick(random, [0, 4000, 1 << 20, 1 << 20])
}

pub fn options(random: &mut Rng) -> CompileOptions {
    use Optimization::{Auto, Balanced, FastBuild, FastRuntime};
    let (optimization, boundary_trigger) = match random.u8(..16) {
        0 => (FastRuntime, None),
        1 => (Balanced, None),
        2 => (Auto, Some(BoundaryTrigger::Exact)),
        3..8 => (Auto, None),
        _ => (FastBuild, None),
    };
    let limits = Limits { cache_bytes: cache_bytes(random), ..limits() };
    CompileOptions { optimization, boundary_trigger, limits, ..CompileOptions::default() }
}

/// The value, or `None` for an error of one of these kinds. Any other error is a finding.
#[track_caller]
pub fn unless<T>(kinds: &[ErrorKind], result: Result<T>) -> Option<T> {
    if let Err(error) = &result {
        let shown = error.to_string();
        assert!(kinds.contains(&error.kind()), "an error of kind {:?}: {shown}", error.kind());
    }
    result.ok()
}

#[track_caller]
pub fn within_limits<T>(result: Result<T>) -> Option<T> {
    unless(&[ErrorKind::Limit], result)
}

/// The tokens in the state's mask.
pub fn allowed(state: &ConstraintState) -> Option<Vec<TokenId>> {
    let length = state.constraint().mask_len();
    if length > LONGEST_MASK {
        return within_limits(state.warm_mask()).and(None);
    }
    let mut mask = vec![u32::MAX; length];
    within_limits(state.fill_mask(&mut mask))?;
    let ids = |(index, word): (u32, u32)| {
        (0..32).filter(move |bit| word >> bit & 1 == 1).map(move |bit| index * 32 + bit)
    };
    Some((0..).zip(mask).filter(|&(_, word)| word != 0).flat_map(ids).collect())
}

/// Decodes random tokens until a limit is passed. Returns the texts that were accepted on the way.
pub fn walk(constraint: &Constraint, random: &mut Rng) -> Vec<Vec<u8>> {
    let mut walk = Walk { random, steps: Vec::new(), accepted: Vec::new() };
    if let Some(state) = walk.forwards(constraint) {
        walk.backwards(state);
        if walk.random.u8(..4) == 0 {
            walk.again_from_an_artifact(constraint);
        }
    }
    walk.accepted
}

struct Walk<'a> {
    random: &'a mut Rng,
    /// Each mask, and the token that was taken from it.
    steps: Vec<(Vec<TokenId>, TokenId)>,
    accepted: Vec<Vec<u8>>,
}

impl Walk<'_> {
    fn forwards(&mut self, constraint: &Constraint) -> Option<ConstraintState> {
        let (mut state, mut text) = (constraint.start(), Vec::new());
        while self.steps.len() < STEPS && !state.is_terminated() {
            self.accepted.extend(state.is_accepting().then(|| text.clone()));
            let mask = allowed(&state)?;
            self.compare_with_commits(&state, &mask)?;
            let Some(token) = self.choose(&mask) else { break };
            within_limits(state.commit_token(token))?;
            text.extend(constraint.vocab().bytes_of(token).unwrap_or_default());
            self.steps.push((mask, token));
        }
        Some(state)
    }

    /// Favours the signs that close something, or few walks would come to an end.
    fn choose(&mut self, mask: &[TokenId]) -> Option<TokenId> {
        let closers = b"\"]}:".map(TokenId::from).into_iter().filter(|id| mask.contains(id));
        let closer = self.random.choice(closers.collect::<Vec<_>>());
        closer.filter(|_| self.random.bool()).or_else(|| self.random.choice(mask).copied())
    }

    fn compare_with_commits(&mut self, state: &ConstraintState, mask: &[TokenId]) -> Option<()> {
        let (vocab, steps) = (state.constraint().vocab(), &self.steps);
        let ids = vocab.entries().map(|(id, _)| id).chain(vocab.exact_only_ids());
        for id in ids.filter(|_| self.random.u8(..4) == 0) {
            let commits = within_limits(state.validate_tokens(&[id]))? == 1;
            assert_eq!(mask.binary_search(&id).is_ok(), commits, "token {id} after {steps:?}");
        }
        if self.random.u8(..8) == 0 {
            within_limits(state.expected())?;
            within_limits(state.clone().commit_bytes(&within_limits(state.forced_bytes())?))?;
            let refusal = state.clone().commit_token(self.random.u32(..310)).err();
            assert!(refusal.as_ref().is_none_or(is_refusal), "{refusal:?}");
        }
        Some(())
    }

    fn backwards(&mut self, mut state: ConstraintState) -> Option<()> {
        let kept = self.random.choice(0..self.steps.len())?;
        within_limits(state.rollback(self.steps.len() - kept))?;
        assert_eq!(allowed(&state)?, self.steps[kept].0, "after a rollback to step {kept}");
        Some(())
    }

    fn again_from_an_artifact(&mut self, constraint: &Constraint) -> Option<()> {
        let loaded = Constraint::load(&constraint.save(true), Some(constraint.vocab()));
        let mut state = within_limits(loaded)?.start();
        for (mask, token) in &self.steps {
            assert_eq!(&allowed(&state)?, mask, "once saved and loaded");
            within_limits(state.commit_token(*token))?;
        }
        Some(())
    }
}

pub fn is_refusal(error: &Error) -> bool {
    use ErrorKind::{Limit, Rejected, Terminated, UnknownToken};
    matches!(error.kind(), Limit | Rejected | Terminated | UnknownToken)
}
