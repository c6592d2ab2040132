//! Members in any order: the parser's side of a [`Shuffle`].
//!
//! The grammar lists a shuffle's members in one fixed order, as paths. What has been read is a set
//! of members, and a further member is allowed if one path has them all. There are exponentially
//! many such sets, so each is made only when a text reaches it.

use std::sync::OnceLock;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::error::Result;
use crate::grammar::{Cfg, Label, Shuffle, StateId, Symbol};
use crate::limits::Budget;
use crate::util::{Id, Table, id, sort_distinct};

id! {
    /// A nonempty list of members.
    struct ChosenId;
}
id! {
    /// A [`Progress`].
    struct ProgressId;
}

/// A terminal, and the symbol after it if there is one.
type Member = (Symbol, Option<Symbol>);

/// How far a shuffle has been read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Progress {
    separator: Symbol,
    /// Where the repeatable members read so far lead.
    at: StateId,
    /// The other members read so far.
    chosen: Option<ChosenId>,
    expects: Expects,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Expects {
    MemberOrEnd,
    Member,
    Rest(Symbol),
    SeparatorOrEnd,
}

/// What can be done at some point of a shuffle.
pub(super) struct Options {
    pub can_end: bool,
    /// Each symbol that can be read, with the register after it.
    pub moves: Vec<(Symbol, u64)>,
}

/// A position in a shuffle keeps a register: zero at the start, and later a [`ProgressId`] plus one.
pub(super) struct Shuffles {
    chosen: Table<(Option<ChosenId>, Member), (), ChosenId>,
    progress: Table<Progress, OnceLock<Options>, ProgressId>,
}

impl Shuffles {
    pub fn new() -> Self {
        Self { chosen: Table::new(), progress: Table::new() }
    }

    pub fn bytes(&self) -> usize {
        self.chosen.bytes() + self.progress.bytes()
    }

    pub fn options(
        &self,
        cfg: &Cfg,
        shuffle: Shuffle,
        register: u64,
        budget: &mut Budget,
    ) -> Result<&Options> {
        let register = if register > 0 {
            register
        } else {
            let expects = if shuffle.separated_first {
                Expects::SeparatorOrEnd
            } else {
                Expects::MemberOrEnd
            };
            self.register(Progress {
                separator: shuffle.separator,
                at: shuffle.paths,
                chosen: None,
                expects,
            })
        };
        let id = ProgressId::new(register as usize - 1);
        if let Some(options) = self.progress[id].get() {
            return Ok(options);
        }
        let options = self.find_options(cfg, *self.progress.key(id), budget)?;
        Ok(self.progress[id].get_or_init(|| options))
    }

    /// The register that means here what `register` means in `old`.
    pub fn adopt(&self, old: &Self, register: u64) -> u64 {
        let Some(index) = register.checked_sub(1) else { return 0 };
        let progress = *old.progress.key(ProgressId::new(index as usize));
        let members: Vec<_> = old.members(progress.chosen).collect();
        let chosen =
            members.into_iter().rfold(None, |earlier, member| Some(self.choose(earlier, member)));
        self.register(Progress { chosen, ..progress })
    }

    fn register(&self, progress: Progress) -> u64 {
        self.progress.insert(progress, OnceLock::new(), size_of::<(Symbol, u64)>()).0.index() as u64
            + 1
    }

    fn choose(&self, earlier: Option<ChosenId>, member: Member) -> ChosenId {
        self.chosen.insert((earlier, member), (), 0).0
    }

    fn members(&self, chosen: Option<ChosenId>) -> impl Iterator<Item = Member> {
        std::iter::successors(chosen, |&id| self.chosen.key(id).0).map(|id| self.chosen.key(id).1)
    }

    fn find_options(&self, cfg: &Cfg, progress: Progress, budget: &mut Budget) -> Result<Options> {
        let read =
            |symbol, expects, progress| (symbol, self.register(Progress { expects, ..progress }));
        if let Expects::Rest(rest) = progress.expects {
            return Ok(Options {
                can_end: false,
                moves: vec![read(rest, Expects::SeparatorOrEnd, progress)],
            });
        }
        let paths = Paths::new(cfg, progress.at, self.members(progress.chosen).collect());
        let (can_end, next) = paths.choices(budget)?;
        let moves = match progress.expects {
            Expects::SeparatorOrEnd if next.is_empty() => Vec::new(),
            Expects::SeparatorOrEnd => vec![read(progress.separator, Expects::Member, progress)],
            _ => {
                let begin = |(member @ (first, rest), repeated_to): (Member, Option<StateId>)| {
                    let after = match repeated_to {
                        Some(at) => Progress { at, ..progress },
                        None => Progress {
                            chosen: Some(self.choose(progress.chosen, member)),
                            ..progress
                        },
                    };
                    read(first, rest.map_or(Expects::SeparatorOrEnd, Expects::Rest), after)
                };
                next.into_iter().map(begin).collect()
            }
        };
        Ok(Options { can_end: can_end && progress.expects != Expects::Member, moves })
    }
}

/// The paths of a shuffle from one state on, which has index zero.
struct Paths {
    states: IndexSet<StateId, RandomState>,
    /// In order of their source.
    links: Vec<Link>,
    ends: Vec<usize>,
    chosen_count: usize,
}

struct Link {
    from: usize,
    to: usize,
    member: Option<Member>,
    chosen: bool,
}

impl Paths {
    fn new(cfg: &Cfg, start: StateId, chosen: HashSet<Member>) -> Self {
        let states = [start].into_iter().collect();
        let mut paths =
            Self { states, links: Vec::new(), ends: Vec::new(), chosen_count: chosen.len() };
        let symbol = |label| if let Label::Symbol(symbol) = label { Some(symbol) } else { None };
        let mut from = 0;
        while let Some(&state) = paths.states.get_index(from) {
            paths.ends.extend(cfg.ends(state).map(|_| from));
            for edge in cfg.edges(state) {
                let (member, target) = symbol(edge.label).map_or((None, edge.target), |first| {
                    let rest = cfg.edges(edge.target).first().unwrap_or(edge);
                    (Some((first, symbol(rest.label))), rest.target)
                });
                let chosen = member.is_some_and(|member| chosen.contains(&member));
                paths.links.push(Link {
                    from,
                    to: paths.states.insert_full(target).0,
                    member,
                    chosen,
                });
            }
            from += 1;
        }
        paths
    }

    /// Whether the chosen members are a whole path, and the members that can be read next. A
    /// repeatable member comes with the state that it leads to.
    #[expect(clippy::type_complexity)]
    fn choices(&self, budget: &mut Budget) -> Result<(bool, Vec<(Member, Option<StateId>)>)> {
        let forward = || self.links.iter().map(|link| (link.from, link.to, link));
        let backward = self.links.iter().rev().map(|link| (link.to, link.from, link));
        let before = self.most_chosen(&[0], forward(), budget)?;
        let after = self.most_chosen(&self.ends, backward, budget)?;
        let unaided = forward().filter(|(.., link)| link.chosen || link.member.is_none());
        let unaided = self.most_chosen(&[0], unaided, budget)?;

        let mut next = Vec::new();
        for link in self.links.iter().filter(|link| !link.chosen) {
            let on_a_path = before[link.from]
                .zip(after[link.to])
                .is_some_and(|(a, b)| a + b == self.chosen_count);
            match link.member.filter(|_| on_a_path) {
                Some(member @ (Symbol::Literal(_), _)) => next.push((member, None)),
                Some(member) if unaided[link.from].is_some() => {
                    next.push((member, Some(self.states[link.to])))
                }
                _ => {}
            }
        }
        sort_distinct!(next);
        Ok((self.ends.iter().any(|&end| unaided[end] == Some(self.chosen_count)), next))
    }

    /// For each state, the most chosen members on a path to it from `sources`, if there is a path.
    /// Links are nearly in the order of their paths, so this settles in a few rounds.
    fn most_chosen<'a>(
        &self,
        sources: &[usize],
        links: impl Iterator<Item = (usize, usize, &'a Link)> + Clone,
        budget: &mut Budget,
    ) -> Result<Vec<Option<usize>>> {
        let mut most = vec![None; self.states.len()];
        sources.iter().for_each(|&source| most[source] = Some(0));
        let mut changed = true;
        while std::mem::take(&mut changed) {
            budget.spend(1 + self.links.len() / 4)?;
            for (from, to, link) in links.clone() {
                let through = most[from].map(|count| count + usize::from(link.chosen));
                changed |= through > most[to];
                most[to] = most[to].max(through);
            }
        }
        Ok(most)
    }
}
