//! The shortest way to the end of a shuffle.

use super::{Choice, Member, Progress, Shuffles, Since, unpack};
use crate::error::Result;
use crate::grammar::{Cfg, Length, Lengths, RuleSymbol, Shuffle, StateId};
use crate::limits::Budget;

/// Where some member is due and each may bring others with it, so many of the shortest are tried.
const MOST_TRIED: usize = 8;

/// Like [`Progress`], for members that are only planned and so stay out of the tables.
#[derive(Clone)]
struct Planned {
    at: StateId,
    chosen: Vec<Member>,
    repeated: u64,
}

struct RestFinder<'a> {
    shuffles: &'a Shuffles,
    cfg: &'a Cfg,
    shuffle: &'a Shuffle,
    lengths: &'a Lengths,
}

impl Shuffles {
    pub fn shortest_rest(
        &self,
        cfg: &Cfg,
        shuffle: &Shuffle,
        register: u64,
        lengths: &Lengths,
        budget: &mut Budget,
    ) -> Result<Option<Vec<RuleSymbol>>> {
        let mut planned = Planned { at: shuffle.paths, chosen: Vec::new(), repeated: 0 };
        let (mut needs_separator, mut needs_member) =
            (shuffle.separated_first, !shuffle.may_be_empty);
        let mut symbols = Vec::new();
        if let Some((id, since)) = unpack(register) {
            let Progress { at, chosen, repeated } = *self.progress.key(id);
            planned = Planned { at, chosen: self.members(chosen).collect(), repeated };
            needs_member = matches!(since, Since::Separator);
            needs_separator = !needs_member;
            if let Since::FirstHalfOf(index) | Since::AllOf(index) = since {
                let choice = self.choices(cfg, shuffle, id, budget)?.next[index as usize];
                symbols
                    .extend(choice.member.rest.filter(|_| matches!(since, Since::FirstHalfOf(_))));
                planned.add(choice);
            }
        }
        let planner = RestFinder { shuffles: self, cfg, shuffle, lengths };
        let Some(members) = planner.members(planned, needs_member, budget)? else {
            return Ok(None);
        };
        for Member { key, rest } in members {
            symbols
                .extend(std::mem::replace(&mut needs_separator, true).then_some(shuffle.separator));
            symbols.extend([key].into_iter().chain(rest));
        }
        Ok(Some(symbols))
    }
}

impl Planned {
    fn add(&mut self, choice: Choice) {
        match choice.repeats_to {
            Some(at) => (self.at, self.repeated) = (at, self.repeated + 1),
            None => self.chosen.push(choice.member),
        }
    }
}

impl RestFinder<'_> {
    fn members(
        &self,
        mut planned: Planned,
        needs_member: bool,
        budget: &mut Budget,
    ) -> Result<Option<Vec<Member>>> {
        let mut members = Vec::new();
        loop {
            let Some((needed, is_too_few)) = self.needed(&planned, budget)? else {
                return Ok(None);
            };
            let lacks_a_member = needs_member && members.is_empty() && needed.is_empty();
            if !is_too_few && !lacks_a_member {
                members.extend(needed);
                return Ok(Some(members));
            }
            let Some(choice) = self.best_choice(&planned, budget)? else { return Ok(None) };
            members.push(choice.member);
            planned.add(choice);
        }
    }

    fn needed(
        &self,
        planned: &Planned,
        budget: &mut Budget,
    ) -> Result<Option<(Vec<Member>, bool)>> {
        let paths = self.shuffles.paths(self.cfg, self.shuffle, planned.at);
        let needed =
            paths.needed(&planned.chosen, planned.repeated, |it| self.length(it), budget)?;
        Ok(needed.map(|it| (it.members, it.is_too_few)))
    }

    /// The member that is shortest, with all that it makes needed.
    fn best_choice(&self, planned: &Planned, budget: &mut Budget) -> Result<Option<Choice>> {
        let paths = self.shuffles.paths(self.cfg, self.shuffle, planned.at);
        let mut open =
            paths.choices(planned.chosen.iter().copied(), planned.repeated, budget)?.next;
        open.retain(|it| self.length(it.member) != Length::NEVER);
        open.sort_by_cached_key(|it| self.length(it.member));
        if !paths.has_dependencies() {
            return Ok(open.first().copied());
        }
        let mut totals = Vec::new();
        for choice in open {
            let mut after = planned.clone();
            after.add(choice);
            let Some((needed, _)) = self.needed(&after, budget)? else { continue };
            let total =
                needed.iter().fold(self.length(choice.member), |sum, &it| sum + self.length(it));
            totals.push((total, choice));
            if totals.len() == MOST_TRIED {
                break;
            }
        }
        Ok(totals.into_iter().min_by_key(|&(total, _)| total).map(|(_, choice)| choice))
    }

    fn length(&self, Member { key, rest }: Member) -> Length {
        let of = |symbol| self.lengths.of(self.cfg, symbol);
        of(key) + rest.map_or(Length::ZERO, of)
    }
}
