//! Which lexemes a terminal gets when it is tried among others.
//!
//! The first in rank that matches wins, however short its match. A *keyword* of a regex is a string of the
//! same priority that the regex matches. It gets the lexemes of the regex that equal it, and is not tried
//! by itself unless it ignores case and the regex does not.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::set::Set;
use super::terminals::{LarkTerminal, Ranked};
use crate::error::Result;
use crate::grammar::{Atom, CfgBuilder, Contest, Lexing};
use crate::lexer::{Solver, first_bytes};
use crate::regex::{Match, Regex};
use crate::util::{ByteSet, Id, Metered, id};

id! {
    /// Some atoms, of which any one is read.
    pub(super) struct ChoiceId;
}

pub(super) struct LarkLexer<'a> {
    terminals: &'a [LarkTerminal],
    /// For each terminal, the others that can match where it does.
    rivals: Vec<Set>,
    /// For each string, the regexes that it is a keyword of.
    hosts: Vec<Set>,
    choices: Metered<IndexSet<Vec<Atom>, RandomState>>,
    /// By a terminal, and those of its rivals that are tried.
    known: Metered<HashMap<(usize, Set), ChoiceId>>,
    /// What a gap reads, by the ignored lexemes in it.
    gaps: HashMap<ChoiceId, ChoiceId>,
}

impl<'a> LarkLexer<'a> {
    pub fn new(Ranked { terminals, .. }: &'a Ranked, solver: &mut Solver) -> Result<Self> {
        /// The structure of a larger term may share its parts, and take too long to walk.
        const MOST_NODES: u32 = 2000;
        let first = |it: &LarkTerminal| match it.words.facts().size {
            ..=MOST_NODES => first_bytes(&it.words.clone().utf8()),
            _ => ByteSet::ALL,
        };
        let firsts: Vec<_> = terminals.iter().map(first).collect();
        solver.budget.ensure_room(terminals.len().pow(2) / 4)?;
        let mut rivals = vec![Set::default(); terminals.len()];
        let mut hosts = rivals.clone();
        for a in 0..terminals.len() {
            solver.budget.spend(1 + a / 4)?;
            for b in (0..a).filter(|&b| firsts[a].intersects(&firsts[b])) {
                if !can_both_match(&terminals[a], &terminals[b], solver)? {
                    continue;
                }
                for (one, other) in [(a, b), (b, a)] {
                    rivals[one].insert(other);
                    if is_keyword_of(&terminals[one], &terminals[other], solver)? {
                        hosts[one].insert(other);
                    }
                }
            }
        }
        Ok(Self {
            terminals,
            rivals,
            hosts,
            choices: Metered::default(),
            known: Metered::default(),
            gaps: HashMap::default(),
        })
    }

    pub fn atoms(&self, id: ChoiceId) -> &[Atom] {
        &self.choices[id.index()]
    }

    /// The terminals that can matter to one of `expected`.
    pub fn rivals_of(&self, expected: &Set) -> Set {
        let mut all = Set::default();
        expected.iter().for_each(|rank| _ = all.add_all(&self.rivals[rank]));
        all
    }

    /// What a rule reads for a terminal. The parser never sees an ignored one.
    pub fn in_rule(
        &mut self,
        rank: usize,
        tried: &Set,
        builder: &mut CfgBuilder,
    ) -> Result<ChoiceId> {
        match self.terminals[rank].is_ignored {
            true => Ok(self.choice(Vec::new())),
            false => self.lexemes(rank, tried, builder),
        }
    }

    /// The ignored text where these terminals are tried.
    pub fn ignored(&mut self, tried: &Set, builder: &mut CfgBuilder) -> Result<ChoiceId> {
        let mut atoms = Vec::new();
        for rank in tried.iter().filter(|&it| self.terminals[it].is_ignored) {
            let choice = self.lexemes(rank, tried, builder)?;
            atoms.extend(self.atoms(choice));
        }
        let lexemes = self.choice(atoms);
        if !self.gaps.contains_key(&lexemes) {
            let gap = self.choice(builder.gap_terminals(self.atoms(lexemes).to_vec())?);
            self.gaps.insert(lexemes, gap);
        }
        Ok(self.gaps[&lexemes])
    }

    fn lexemes(&mut self, rank: usize, tried: &Set, builder: &mut CfgBuilder) -> Result<ChoiceId> {
        let key = (rank, tried.and(&self.rivals[rank]));
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        let (terminal, rivals, mut atoms) = (&self.terminals[rank], &key.1, Vec::new());
        builder.spend(8 * (1 + rivals.iter().count()))?;
        if self.is_tried_by_itself(rank, rivals) {
            let contest = self.contest(rank, rivals, rivals.iter());
            atoms.push(match &terminal.written.string {
                Some(text) if contest.stronger.is_empty() && !terminal.written.ignores_case => {
                    builder.literal(text.as_bytes())
                }
                _ => builder.contested(contest, Lexing::Longest)?,
            });
        }
        // Whether a lexeme is ignored is decided by the terminal that matched it.
        let is_ignored = |it: usize| self.terminals[it].is_ignored;
        for host in
            self.hosts[rank].and(rivals).iter().filter(|&it| !is_ignored(it) && !is_ignored(rank))
        {
            let contest = self.contest(host, rivals, rivals.iter().filter(|&it| it < rank));
            let only = Some(terminal.words.clone());
            atoms.push(builder.contested(Contest { only, ..contest }, Lexing::Longest)?);
        }
        let choice = self.choice(atoms);
        self.known.insert(key, choice);
        Ok(choice)
    }

    /// The lexemes that `winner` matches among `tried`, less its keywords among `claimants`.
    fn contest(
        &self,
        winner: usize,
        tried: &Set,
        claimants: impl Iterator<Item = usize>,
    ) -> Contest {
        let terminal = &self.terminals[winner];
        let mut all = tried.clone();
        all.insert(winner);
        let stronger = tried.iter().filter(|&it| it < winner && self.is_tried_by_itself(it, &all));
        let stronger = stronger.flat_map(|it| self.terminals[it].matches.iter().cloned()).collect();
        let is_keyword = |&it: &usize| self.hosts[it].iter().any(|host| host == winner);
        let keywords = claimants.filter(is_keyword).filter(|_| !terminal.is_ignored);
        let (folded, exact): (Vec<_>, Vec<_>) =
            keywords.map(|it| &self.terminals[it]).partition(|it| it.written.ignores_case);
        let exact = Regex::one_of(exact.into_iter().filter_map(|it| it.written.string.clone()));
        let except = Regex::union(folded.into_iter().map(|it| it.words.clone()).chain([exact]));
        Contest { stronger, except, ..Contest::of(terminal.matches.clone()) }
    }

    fn is_tried_by_itself(&self, rank: usize, tried: &Set) -> bool {
        let ignores_case = |it: usize| self.terminals[it].written.ignores_case;
        self.hosts[rank].and(tried).iter().all(|host| ignores_case(rank) && !ignores_case(host))
    }

    fn choice(&mut self, atoms: Vec<Atom>) -> ChoiceId {
        ChoiceId::new(self.choices.insert_full(atoms).0)
    }
}

/// Whether a word of one starts with a word of the other.
fn can_both_match(a: &LarkTerminal, b: &LarkTerminal, solver: &mut Solver) -> Result<bool> {
    solver.budget.spend(2)?;
    if let [Some(a), Some(b)] =
        [a, b].map(|it| it.written.string.as_ref().filter(|_| !it.written.ignores_case))
    {
        return Ok(a.starts_with(&**b) || b.starts_with(&**a));
    }
    let [a, b] = [a, b].map(|it| it.words.clone().then(Regex::any_text()));
    solver.is_inhabited(&a.and(b))
}

fn is_keyword_of(string: &LarkTerminal, regex: &LarkTerminal, solver: &mut Solver) -> Result<bool> {
    let (Some(text), None) = (&string.written.string, &regex.written.string) else {
        return Ok(false);
    };
    let may_stand_alone =
        |it: &&Match| it.preceded_by.is_nullable() && it.followed_by.is_nullable();
    let words = Match::texts(regex.matches.iter().filter(may_stand_alone));
    Ok(string.priority == regex.priority && solver.matches(&words, text)?)
}
