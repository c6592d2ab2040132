//! An engine's filled tables, as the optional part of an artifact holds them.
//!
//! Unlike the rest of an artifact, this may change freely: tables with another [`LAYOUT`] are
//! discarded and made again. What a scan or a step found is taken on trust, but it is kept only in the
//! engine. The vocabulary's cache gets nothing that was not worked out here from its key, so an
//! artifact cannot change another grammar's masks.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::scan::EngineScan;
use super::step::{Step, StepInput};
use super::{Engine, SuffixesId};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::Lexing;
use crate::lexer::LexState;
use crate::limits::{Budget, metered_list, metered_lists};
use crate::parser::{FrameId, LiteralRange, StoredFrame};
use crate::regex::{Regex, StoredTerm, restore_terms, store_terms};
use crate::util::{ByteSet, Id, decode, encode, meter, require};
use crate::vocab::{FoldedLeftover, NodeId, ScanKind, Stage, Suffix, SuffixList, SuffixParts};
use crate::vocab::{TokenId, TokenSet, Trie, View, Vocab};

/// To be changed with these types, the numbering of trie nodes, or the meaning of a scan or a step.
const LAYOUT: &str = concat!(env!("CARGO_PKG_VERSION"), "/4\n");

#[derive(Serialize, Deserialize)]
struct Tables {
    #[serde(deserialize_with = "metered_list")]
    terms: Vec<StoredTerm>,
    #[serde(deserialize_with = "metered_list")]
    frames: Vec<StoredFrame>,
    /// All but the vocabulary's own, which has index zero.
    #[serde(deserialize_with = "metered_lists")]
    tries: Vec<Vec<StoredSuffix>>,
    #[serde(deserialize_with = "metered_list")]
    suffixes: Vec<StoredSuffixes>,
    #[serde(deserialize_with = "metered_list")]
    sets: Vec<StoredSet>,
    #[serde(deserialize_with = "metered_list")]
    scans: Vec<StoredScan>,
    #[serde(deserialize_with = "metered_list")]
    steps: Vec<StoredStep>,
}

#[derive(Serialize, Deserialize)]
struct StoredSuffixes {
    #[serde(deserialize_with = "metered_list")]
    views: Vec<StoredView>,
    #[serde(deserialize_with = "metered_list")]
    leftovers: Vec<StoredLeftover>,
    #[serde(deserialize_with = "metered_list")]
    listed: Vec<StoredSuffix>,
}

#[derive(Serialize, Deserialize)]
struct StoredView {
    trie: usize,
    node: u32,
    first: ByteSet,
}

/// What to read from a view to get the leftover again.
#[derive(Serialize, Deserialize)]
struct StoredLeftover {
    view: StoredView,
    #[serde(deserialize_with = "metered_list")]
    stages: Vec<StoredStage>,
}

#[derive(Serialize, Deserialize)]
struct StoredStage {
    term: u64,
    longest: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredScan {
    term: u64,
    kind: ScanKind,
    suffixes: u32,
    inside: usize,
    rest: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct StoredStep {
    frame: u32,
    /// Suffixes, or else a range of literals.
    input: Result<u32, [u32; 3]>,
    #[serde(deserialize_with = "metered_list")]
    ids: Vec<TokenId>,
    #[serde(deserialize_with = "metered_list")]
    sets: Vec<usize>,
    #[serde(deserialize_with = "metered_list")]
    finished: Vec<(u32, u32)>,
}

/// The last bytes of a token.
#[derive(Serialize, Deserialize)]
struct StoredSuffix {
    token: TokenId,
    length: usize,
}

#[derive(Serialize, Deserialize)]
struct StoredSet {
    #[serde(deserialize_with = "metered_list")]
    dense: Vec<u32>,
    #[serde(deserialize_with = "metered_list")]
    listed: Vec<TokenId>,
}

/// Numbers shared values by their address.
struct Numbering<'a, T>(IndexMap<*const T, &'a T, RandomState>);

impl<'a, T> Numbering<'a, T> {
    fn index(&mut self, value: &'a Arc<T>) -> usize {
        self.0.insert_full(Arc::as_ptr(value), value).0
    }
}

impl StoredSuffixes {
    /// `terms` gives the index of each stage's term in turn.
    fn of<'a>(
        (parts, vocab): (&'a SuffixParts, &Vocab),
        tries: &mut Numbering<'a, Trie>,
        terms: &mut impl Iterator<Item = u64>,
    ) -> Self {
        let mut view = |it: &'a View| StoredView {
            trie: tries.index(&it.trie),
            node: it.node.number(),
            first: it.first,
        };
        let stage = |(stage, term): (&Stage, u64)| StoredStage {
            term,
            longest: stage.lexing == Lexing::Longest,
        };
        let deferred = parts.deferred.iter().map(|it| it.view(vocab));
        let views = parts.views.iter().chain(deferred).map(&mut view).collect();
        let leftovers = parts.leftovers.iter().map(|leftover| StoredLeftover {
            view: view(&leftover.trie.view),
            stages: leftover.stages.iter().zip(&mut *terms).map(stage).collect(),
        });
        let listed = parts.lists.iter().flat_map(|list| list.suffixes());
        let listed = listed.map(|it| StoredSuffix { token: it.token, length: it.length() });
        Self { views, leftovers: leftovers.collect(), listed: listed.collect() }
    }
}

impl StoredSuffix {
    fn bytes<'a>(&self, vocab: &'a Vocab) -> Option<&'a [u8]> {
        let whole = vocab.bytes_of(self.token).filter(|_| self.length > 0)?;
        Some(&whole[whole.len().checked_sub(self.length)?..])
    }
}

impl StoredView {
    fn restore(&self, tries: &[Arc<Trie>]) -> Option<View> {
        let trie = Arc::clone(tries.get(self.trie)?);
        Some(View { node: NodeId::within(self.node, trie.node_count())?, trie, first: self.first })
    }
}

impl Engine {
    /// Other threads may go on filling the tables. Each is read before those that it points into.
    pub fn save_tables(&self) -> Vec<u8> {
        let whole = self.vocab.whole();
        let (mut sets, mut tries) =
            (Numbering(IndexMap::default()), Numbering(IndexMap::default()));
        tries.index(&whole.trie);
        let steps = self.steps.iter().map(|(&(frame, input), step)| StoredStep {
            frame: frame.number(),
            input: match input {
                StepInput::Suffixes(suffixes) => Ok(suffixes.number()),
                StepInput::Literals(range) => Err([range.start, range.end, range.read]),
            },
            ids: step.ids.to_vec(),
            sets: step.sets.iter().map(|set| sets.index(set)).collect(),
            finished: step
                .finished
                .iter()
                .map(|(goal, rest)| (goal.number(), rest.number()))
                .collect(),
        });
        let steps = steps.collect();

        let scans: Vec<_> = self.scans.iter().collect();
        let suffixes: Vec<_> = self.suffixes.iter().map(|(set, _)| &set.parts).collect();
        let leftovers = suffixes.iter().flat_map(|parts| &parts.leftovers);
        let staged = leftovers.flat_map(|leftover| &leftover.stages).map(|stage| &stage.term);
        let scanned = scans.iter().map(|(key, _)| self.parser.lexer.get(key.0).term());
        let (terms, roots) = store_terms(scanned.chain(staged));
        let mut roots = roots.into_iter();
        let scans = scans.iter().zip(&mut roots).map(|(&(&(_, kind, suffixes), scanned), term)| {
            StoredScan {
                term,
                kind,
                suffixes: suffixes.number(),
                inside: sets.index(&scanned.inside),
                rest: scanned.rest.map(Id::number),
            }
        });
        let scans = scans.collect();

        let suffixes = suffixes
            .into_iter()
            .map(|it| StoredSuffixes::of((it, &self.vocab), &mut tries, &mut roots))
            .collect();
        let entries = |trie: &Trie| {
            let suffix = |(token, length)| StoredSuffix { token, length: length as usize };
            trie.entries_from(Trie::ROOT).map(suffix).collect()
        };
        let tries = tries.0.into_values().skip(1).map(entries).collect();
        let set =
            |it: &TokenSet| StoredSet { dense: it.dense.to_vec(), listed: it.listed.to_vec() };
        let sets = sets.0.into_values().map(set).collect();
        let tables = Tables {
            terms,
            frames: self.parser.store_frames(),
            tries,
            suffixes,
            sets,
            scans,
            steps,
        };
        [LAYOUT.as_bytes(), &encode(&tables)].concat()
    }

    /// Fills a new engine. Returns false, having done nothing, if the tables have another layout.
    ///
    /// Decoding can have grown them beyond any budget. What is not loaded is made when it is needed.
    pub fn load_tables(&self, bytes: &[u8], budget: &mut Budget) -> Result<bool> {
        let Some(bytes) = bytes.strip_prefix(LAYOUT.as_bytes()) else { return Ok(false) };
        let tables = decode(bytes);
        let restored =
            budget.check().and_then(|()| self.restore(tables.ok_or_else(misfit)?, budget));
        match restored {
            Err(error) if error.kind() != ErrorKind::Limit => Err(error),
            _ => Ok(true),
        }
    }

    fn restore(&self, tables: Tables, budget: &mut Budget) -> Result<()> {
        let terms = restore_terms(tables.terms, budget)?;
        let frames = self.parser.restore_frames(&tables.frames, budget)?;
        let mut tries = vec![self.vocab.whole().trie];
        for suffixes in &tables.tries {
            tries.push(self.restore_trie(suffixes, budget)?);
        }
        let suffixes = tables.suffixes.iter();
        let suffixes = suffixes.map(|it| self.restore_suffixes(it, &tries, &terms, budget));
        let suffixes = suffixes.collect::<Result<_>>()?;
        let set =
            |it: StoredSet| Arc::new(TokenSet { dense: it.dense.into(), listed: it.listed.into() });
        let sets: Vec<_> = tables.sets.into_iter().map(set).collect();
        require(sets.iter().all(|set| self.vocab.can_hold(set))).ok_or_else(misfit)?;
        let restored = Restored { frames, suffixes, sets };
        for scan in tables.scans {
            let state = self.parser.lexer.state_of(term_at(&terms, scan.term)?, budget)?;
            self.restore_scan(state, &scan, &restored).ok_or_else(misfit)?;
        }
        for step in tables.steps {
            budget.check()?;
            self.restore_step(step, &restored).ok_or_else(misfit)?;
        }
        Ok(())
    }

    fn restore_scan(&self, state: LexState, scan: &StoredScan, restored: &Restored) -> Option<()> {
        let suffixes = restored.suffixes(scan.suffixes)?;
        let rest = scan.rest.map_or(Some(None), |rest| restored.suffixes(rest).map(Some))?;
        let inside = Arc::clone(restored.sets.get(scan.inside)?);
        self.record_scan((state, scan.kind, suffixes), EngineScan { inside, rest });
        Some(())
    }

    fn restore_step(&self, step: StoredStep, restored: &Restored) -> Option<()> {
        let Some(frame) = *restored.frames.get(step.frame as usize)? else { return Some(()) };
        let input = match step.input {
            Ok(index) => StepInput::Suffixes(restored.suffixes(index)?),
            Err([start, end, read]) => StepInput::Literals(LiteralRange { start, end, read }),
        };
        let finish = |&(goal, rest): &(u32, u32)| {
            let goal = self.parser.cfg.checked_rule(goal)?;
            self.parser.can_finish(frame, goal).then_some((goal, restored.suffixes(rest)?))
        };
        // Merging the suffix sets of a repeated goal would take quadratic memory.
        require(step.finished.is_sorted_by(|a, b| a.0 < b.0))?;
        let finished = step.finished.iter().map(finish).collect::<Option<_>>()?;
        require(step.ids.iter().all(|&id| u64::from(id) < self.vocab.extent()))?;
        let sets = step.sets.iter().map(|&index| restored.sets.get(index).cloned());
        let sets = sets.collect::<Option<_>>()?;
        self.record((frame, input), Step { ids: step.ids.into(), sets, finished });
        Some(())
    }

    fn restore_trie(&self, stored: &[StoredSuffix], budget: &mut Budget) -> Result<Arc<Trie>> {
        let entry = |it: &StoredSuffix| Some((it.bytes(&self.vocab)?, it.token));
        let entries = stored.iter().map(entry).collect::<Option<Vec<_>>>().ok_or_else(misfit)?;
        let entry_bytes = entries.iter().map(|(suffix, _)| suffix.len()).sum();
        budget.spend(entries.len() + entry_bytes / 4)?;
        budget.ensure_room(Trie::most_bytes_for(entry_bytes))?;
        let trie = Trie::new(entries);
        meter::hold(trie.bytes());
        Ok(Arc::new(trie))
    }

    fn restore_suffixes(
        &self,
        stored: &StoredSuffixes,
        tries: &[Arc<Trie>],
        terms: &[Regex],
        budget: &mut Budget,
    ) -> Result<SuffixesId> {
        let view = |it: &StoredView| it.restore(tries).ok_or_else(misfit);
        let views = stored.views.iter().map(view).collect::<Result<_>>()?;
        let suffix = |it: &StoredSuffix| Some(Suffix::of(it.token, it.bytes(&self.vocab)?));
        let listed = stored.listed.iter().map(suffix).collect::<Option<_>>().ok_or_else(misfit)?;
        let mut parts = SuffixParts { views, ..SuffixList::new(listed).into() };
        for leftover in &stored.leftovers {
            let stage = |it: &StoredStage| {
                Ok(Stage { term: term_at(terms, it.term)?.clone(), lexing: lexing_of(it.longest) })
            };
            let stages: Vec<_> = leftover.stages.iter().map(stage).collect::<Result<_>>()?;
            let folded = self.restore_folded(&view(&leftover.view)?, &stages, budget)?;
            parts.leftovers.push(Arc::new(folded.ok_or_else(misfit)?));
        }
        self.suffixes_of(parts).ok_or_else(misfit)
    }

    fn restore_folded(
        &self,
        view: &View,
        stages: &[Stage],
        budget: &mut Budget,
    ) -> Result<Option<FoldedLeftover>> {
        let (lexer, mut each) = (&self.parser.lexer, Vec::new());
        for stage in stages {
            each.push(lexer.get(lexer.state_of(&stage.term, budget)?).classes());
        }
        let all = each.into_iter().reduce(|all, more| all?.then(&more?)).flatten();
        let Some(classes) = all.filter(|it| !it.are_closed()) else { return Ok(None) };
        let Some(trie) = self.folded_by(classes, view, budget)? else { return Ok(None) };
        self.leftover_of(&trie, stages, budget)
    }
}

fn term_at(terms: &[Regex], index: u64) -> Result<&Regex> {
    usize::try_from(index).ok().and_then(|index| terms.get(index)).ok_or_else(misfit)
}

fn lexing_of(longest: bool) -> Lexing {
    if longest { Lexing::Longest } else { Lexing::Any }
}

/// What the indexes in stored scans and steps stand for.
struct Restored {
    frames: Vec<Option<FrameId>>,
    suffixes: Vec<SuffixesId>,
    sets: Vec<Arc<TokenSet>>,
}

impl Restored {
    fn suffixes(&self, index: u32) -> Option<SuffixesId> {
        self.suffixes.get(index as usize).copied()
    }
}

fn misfit() -> Error {
    Error::damaged("its tables do not fit its grammar")
}
