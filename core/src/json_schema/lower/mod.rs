//! Turns shapes into rules and terminals.
//!
//! A scalar is a terminal, and each kind of array or object is a rule. A shape that no value fits
//! becomes a rule that derives nothing, which trimming removes with every key that leads to it.

mod arrays;
mod cases;
mod census;
mod discriminator;
mod distinct;
mod listed_sets;
mod members;
mod numbers;
mod objects;
mod punctuation;
mod simplify;
mod tail;
mod unordered;
mod variants;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use punctuation::Punctuation;
use tail::Lead;

use super::normal::{Condition, NameId, NumberRange, Object, Shape, Tests};
use super::read::Schemas;
use super::{JsonSchemaOptions, Setting};
use crate::error::{Error, ErrorKind, Location, Result};
use crate::grammar::{Atom, Cfg, CfgBuilder, Lexing, Rule, StateId};
use crate::limits::Budget;

/// A value with more alternatives than this gets a rule, so that each use of it is one edge.
const MOST_INLINED: usize = 8;

pub(super) fn lower(
    schemas: &mut Schemas,
    options: &JsonSchemaOptions,
    setting: Setting,
    budget: &mut Budget,
) -> Result<Cfg> {
    let mut builder = CfgBuilder::default();
    builder.solver.budget = budget.clone();
    let punctuation = Punctuation::new(options.whitespace, setting.most_in_gap, &mut builder)?;
    let mut lowering = Lowering {
        schemas,
        options,
        builder,
        punctuation,
        values: HashMap::default(),
        containers: HashMap::default(),
        pending: Vec::new(),
        numbers: HashMap::default(),
        after_key: HashMap::default(),
        spelling: Vec::new(),
    };
    let root = lowering.root(setting)?;
    // A queue, not recursion: references can chain any number of definitions.
    while let Some((rule, container, tests)) = lowering.pending.pop() {
        let result = match container {
            Container::Array(condition) => lowering.array(rule, condition),
            Container::Object(object) => lowering.object(rule, &object),
        };
        result.map_err(|error| error.at_lazily(|| lowering.schemas.location(&tests)))?;
    }
    *budget = lowering.builder.solver.budget.clone();
    let cfg = lowering.builder.finish(root);
    if cfg.is_empty() {
        let dead_rules = lowering.containers.values().filter(|it| cfg.edges(it.start).is_empty());
        let dead: HashSet<_> = dead_rules.map(|&it| it.into()).chain([Atom::NOTHING]).collect();
        lowering.values.retain(|_, atoms| atoms.iter().all(|it| dead.contains(it)));
        return Err(unsatisfiable(
            lowering.schemas,
            lowering.values.into_keys().collect(),
            setting,
        )?);
    }
    Ok(cfg)
}

/// Follows required members that no value fits, as none does any of `impossible`, to the innermost.
fn unsatisfiable(
    schemas: &mut Schemas,
    mut impossible: HashSet<Tests>,
    setting: Setting,
) -> Result<Error> {
    let mut cause = Tests::default().with(schemas.root()?);
    let mut message = format!(
        "the schema is unsatisfiable: no JSON {} is valid under it",
        if setting.objects_only { "object" } else { "value" }
    );
    let mut location = Location::Pointer(String::new());
    impossible.remove(&cause);
    'deeper: while let [object] = &schemas.shape(&cause)?.objects.0[..] {
        let split = schemas.split(object.condition);
        for &(name, _) in &split.present {
            let tests = schemas.tests_of(&split, name)?;
            if impossible.remove(&tests) {
                let name = schemas.algebra.name(name);
                message = format!(
                    "the schema is unsatisfiable: no JSON value is valid for the required key {name:?}"
                );
                if !tests.is_contradiction() {
                    location = schemas.location(&tests);
                }
                cause = tests;
                continue 'deeper;
            }
        }
        break;
    }
    Ok(Error::new(ErrorKind::Unsatisfiable, message).at(location))
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Container {
    Array(Condition),
    Object(Object),
}

struct Lowering<'s, 'a> {
    schemas: &'s mut Schemas<'a>,
    options: &'s JsonSchemaOptions,
    builder: CfgBuilder,
    punctuation: Punctuation,
    /// The alternatives for a value that passes some tests.
    values: HashMap<Tests, Rc<[Atom]>>,
    containers: HashMap<Container, Rule>,
    /// The containers whose rules have no body yet, each with a value that it is part of.
    pending: Vec<(Rule, Container, Tests)>,
    numbers: HashMap<(NumberRange, Lexing), Atom>,
    /// The rules for a colon and a value. Members that differ only in their key share one, and with
    /// it the parser's frames.
    after_key: HashMap<(Atom, Rc<[Atom]>), Rule>,
    /// Scratch space.
    spelling: Vec<u8>,
}

impl Lowering<'_, '_> {
    fn root(&mut self, setting: Setting) -> Result<Rule> {
        let root = self.builder.rule();
        let tests = Tests::default().with(self.schemas.root()?);
        let mut shape = self.schemas.shape(&tests)?;
        if setting.objects_only {
            shape = Rc::new(Shape { objects: shape.objects.clone(), ..Shape::none() });
        }
        if setting.closes_root {
            shape = Rc::new(self.with_closed_objects(&shape));
        }
        let lexing = if setting.is_followed { Lexing::Any } else { Lexing::Longest };
        let alternatives = self
            .alternatives(&shape, &tests, lexing)
            .map_err(|error| error.at_lazily(|| self.schemas.location(&tests)))?;
        alternatives.into_iter().for_each(|atom| self.builder.edge(root.start, atom, root.end));
        Ok(root)
    }

    /// The alternatives for a value that passes `tests`.
    fn value(&mut self, tests: &Tests) -> Result<Rc<[Atom]>> {
        let alternatives = match self.values.get(tests) {
            Some(known) => Rc::clone(known),
            None => {
                let shape = self.schemas.shape(tests)?;
                let atoms = self
                    .alternatives(&shape, tests, Lexing::Longest)
                    .map_err(|error| error.at_lazily(|| self.schemas.location(tests)))?;
                self.values.entry(tests.clone()).or_insert(atoms.into()).clone()
            }
        };
        self.spend(4 + alternatives.len())?;
        Ok(alternatives)
    }

    /// `lexing` is that of numbers, the only values that can be the start of a longer one.
    fn alternatives(&mut self, shape: &Shape, tests: &Tests, lexing: Lexing) -> Result<Vec<Atom>> {
        let spelling = self.schemas.algebra.spelling_work(&shape.strings.constants);
        self.spend(16 + spelling + shape.objects.0.len())?;
        let keywords = Shape::KEYWORDS.iter().zip(shape.keywords).filter(|&(_, allowed)| allowed);
        let mut atoms: Vec<_> =
            keywords.map(|(word, _)| self.builder.literal(word.as_bytes())).collect();
        for range in &shape.numbers.0 {
            self.number(range, lexing, &mut atoms)?;
        }
        atoms.extend(shape.strings.constants.iter().map(|&name| self.constant(name)));
        if !shape.strings.language.is_nothing() {
            let spellings = shape.strings.language.clone().json_string();
            atoms.push(self.builder.pattern(spellings, Lexing::Longest)?);
        }
        let arrays = self
            .schemas
            .algebra
            .conditions
            .disjuncts(shape.arrays)
            .into_iter()
            .map(Container::Array);
        for container in arrays.chain(shape.objects.0.iter().cloned().map(Container::Object)) {
            let rule = self.containers.entry(container).or_insert_with_key(|container| {
                let rule = self.builder.rule();
                self.pending.push((rule, container.clone(), tests.clone()));
                rule
            });
            atoms.push((*rule).into());
        }
        if atoms.len() > MOST_INLINED {
            let rule = self.builder.rule();
            atoms.drain(..).for_each(|atom| self.builder.edge(rule.start, atom, rule.end));
            atoms.push(rule.into());
        }
        Ok(atoms)
    }

    /// The one spelling of a string: raw UTF-8, with only the escapes that JSON demands.
    fn constant(&mut self, name: NameId) -> Atom {
        self.spelling.clear();
        let text = self.schemas.algebra.name(name);
        serde_json::to_writer(&mut self.spelling, text).expect("a vector takes any string");
        self.builder.literal(&self.spelling)
    }

    /// Reads a key and its colon, if there is one, and a value that passes `tests`.
    fn member(
        &mut self,
        mut from: StateId,
        lead: Option<Lead>,
        tests: &Tests,
        to: StateId,
    ) -> Result<()> {
        if let Some(Lead { key, colon }) = lead {
            from = self.builder.step(from, key);
            from = self.builder.step(from, colon);
        }
        self.value(tests)?.iter().for_each(|&atom| self.builder.edge(from, atom, to));
        Ok(())
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.schemas.algebra.solver.budget.spend(work)
    }
}
