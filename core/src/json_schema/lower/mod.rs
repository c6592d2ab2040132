//! Turns shapes into rules and terminals.
//!
//! A scalar is a terminal, and each kind of array or object is a rule. A shape that no value fits
//! becomes a rule that derives nothing, which trimming removes with every key that leads to it.
//!
//! All [styles](crate::style) share the code for members: which may come, in what order, how often.
//! They differ in [`punctuation`], in how [`strings`] and keys are written, and in being [`tagged`].

mod arrays;
mod cases;
mod census;
mod common;
mod discriminator;
mod distinct;
mod line_breaks;
mod listed_sets;
mod members;
mod misreading;
mod numbers;
mod objects;
mod punctuation;
mod simplify;
mod strings;
mod tagged;
mod tail;
mod unordered;
mod variants;

use std::rc::Rc;

pub(crate) use common::SharedLowering;
use foldhash::{HashMap, HashSet};
use misreading::TypesByKey;
use punctuation::{Brackets, Punctuation};
use tagged::Tagged;
use tail::{KeyAndColon, Slot};

use super::normal::{Condition, NumberRange, Object, Shape, Tests};
use super::read::Schemas;
use super::{JsonSchemaOptions, Lexicon, Setting};
use crate::error::{Error, ErrorKind, Location, Result};
use crate::grammar::{Atom, Cfg, CfgBuilder, Lexing, Rule, StateId};
use crate::limits::Budget;
use crate::style::ArgumentStyle;

/// A value with more alternatives than this gets a rule, so that each use of it is one edge.
const MOST_INLINED: usize = 8;

pub(super) fn lower(
    schemas: &mut Schemas,
    options: &JsonSchemaOptions,
    setting: Setting,
    lexicon: &Lexicon,
    budget: &mut Budget,
) -> Result<Cfg> {
    let setting = setting.under(lexicon);
    let common = SharedLowering::new(CfgBuilder::default(), options, setting, lexicon, budget)?;
    let mut lowering = Lowering::new(schemas, options, lexicon, common);
    let root = lowering.whole_schema(setting)?;
    *budget = lowering.builder.solver.budget.clone();
    let cfg = lowering.builder.finish(root);
    if cfg.is_empty() {
        let dead_rules = lowering.containers.values().filter(|it| cfg.edges(it.start).is_empty());
        let dead: HashSet<_> = dead_rules.map(|&it| it.into()).chain([Atom::NOTHING]).collect();
        lowering.values.retain(|_, atoms| atoms.iter().all(|it| dead.contains(it)));
        let impossible = lowering.values.into_keys().chain(lowering.unwritable).collect();
        return Err(unsatisfiable(lowering.schemas, impossible, setting)?);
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
    if setting.style != ArgumentStyle::Json {
        message += &format!(" and can be written in the style {:?}", setting.style.row().name);
    }
    if !setting.excludes.is_empty() {
        message += " without an excluded text";
    }
    Ok(Error::new(ErrorKind::Unsatisfiable, message).at(location))
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum ContainerShape {
    Array(Condition),
    Object(Object),
}

/// How a container is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Notation {
    /// As in JSON, but for strings and keys where the style has its own.
    Brackets,
    /// As the members in tags that are the arguments themselves.
    RootTags,
    /// As members in tags, within the tags of another.
    Tags,
}

/// A container whose rule has no body yet.
struct PendingContainer {
    rule: Rule,
    container: ContainerShape,
    notation: Notation,
    /// Those of a value that it is part of.
    tests: Tests,
}

struct Lowering<'s, 'a> {
    schemas: &'s mut Schemas<'a>,
    options: &'s JsonSchemaOptions,
    lexicon: &'s Lexicon,
    builder: CfgBuilder,
    /// That of the container in hand.
    notation: Notation,
    punctuation: Punctuation,
    /// `None` unless the style has tags.
    tagged: Option<Tagged>,
    /// For the object in hand, if its members do not show their types.
    types_by_key: TypesByKey,
    /// The alternatives for a value between brackets that passes some tests.
    values: HashMap<Tests, Rc<[Atom]>>,
    containers: HashMap<(ContainerShape, Notation), Rule>,
    pending: Vec<PendingContainer>,
    numbers: HashMap<(NumberRange, Lexing), Atom>,
    /// The rules for a colon and a value. Members that differ only in their key share one, and with
    /// it the parser's frames.
    after_key: HashMap<(Atom, Rc<[Atom]>), Rule>,
    /// The rules for some raw strings between a style's own quotes.
    quoted: HashMap<Vec<Atom>, Rule>,
    /// The tests of members in tags that no value fits, for an error to name.
    unwritable: Vec<Tests>,
    /// Scratch space.
    spelling: Vec<u8>,
}

impl Lowering<'_, '_> {
    /// Returns the rule of the schema, which is not yet known to match anything.
    fn whole_schema(&mut self, setting: Setting) -> Result<Rule> {
        if let (Some(tags), None) = (self.lexicon.row().tags(), &self.tagged) {
            let gap = punctuation::gap_in_tags(self.options.whitespace, setting.most_in_gap);
            self.tagged = Some(self.prepare_tags(tags, gap)?);
        }
        let root = self.root(setting)?;
        // A queue, not recursion: references can chain any number of definitions.
        while let Some(pending) = self.pending.pop() {
            let result = self.define(&pending);
            result.map_err(|error| error.at_lazily(|| self.schemas.location(&pending.tests)))?;
        }
        Ok(root)
    }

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
        if self.tagged.is_some() {
            for container in self.containers_of(&shape) {
                let arguments = self.container(container, Notation::RootTags, &tests);
                self.builder.edge(root.start, arguments, root.end);
            }
            return Ok(root);
        }
        let lexing = if setting.is_followed { Lexing::Any } else { Lexing::Longest };
        let alternatives = self
            .alternatives(&shape, &tests, lexing)
            .map_err(|error| error.at_lazily(|| self.schemas.location(&tests)))?;
        alternatives.into_iter().for_each(|atom| self.builder.edge(root.start, atom, root.end));
        Ok(root)
    }

    fn define(
        &mut self,
        PendingContainer { rule, container, notation, tests }: &PendingContainer,
    ) -> Result<()> {
        self.notation = *notation;
        match container {
            ContainerShape::Array(condition) => self.array(*rule, *condition, tests),
            ContainerShape::Object(object) => {
                let hides_types = |it: &Tagged| it.tags.type_names.is_none();
                if *notation != Notation::Brackets && self.tagged.as_ref().is_some_and(hides_types)
                {
                    self.types_by_key = self.types_by_key(tests)?;
                }
                self.object(*rule, object)
            }
        }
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
        let mut atoms = Vec::new();
        self.scalars(shape, lexing, &mut atoms)?;
        for container in self.containers_of(shape) {
            atoms.push(self.container(container, Notation::Brackets, tests));
        }
        if atoms.len() > MOST_INLINED {
            let rule = self.builder.rule();
            atoms.drain(..).for_each(|atom| self.builder.edge(rule.start, atom, rule.end));
            atoms.push(rule.into());
        }
        Ok(atoms)
    }

    fn scalars(&mut self, shape: &Shape, lexing: Lexing, atoms: &mut Vec<Atom>) -> Result<()> {
        let keywords = Shape::KEYWORDS.iter().zip(shape.keywords).filter(|&(_, allowed)| allowed);
        atoms.extend(keywords.map(|(word, _)| self.builder.literal(word.as_bytes())));
        for range in &shape.numbers.0 {
            self.number(range, lexing, atoms)?;
        }
        self.strings(&shape.strings, atoms)
    }

    fn containers_of<'x>(
        &self,
        shape: &'x Shape,
    ) -> impl Iterator<Item = ContainerShape> + use<'x> {
        let arrays = self.schemas.algebra.conditions.disjuncts(shape.arrays);
        let objects = shape.objects.0.iter().cloned().map(ContainerShape::Object);
        arrays.into_iter().map(ContainerShape::Array).chain(objects)
    }

    /// The rule for `container`, which is part of a value that passes `tests`. It gets its body later.
    fn container(&mut self, container: ContainerShape, notation: Notation, tests: &Tests) -> Atom {
        let rule =
            self.containers.entry((container, notation)).or_insert_with_key(|(container, _)| {
                let (rule, container, tests) =
                    (self.builder.rule(), container.clone(), tests.clone());
                self.pending.push(PendingContainer { rule, container, notation, tests });
                rule
            });
        (*rule).into()
    }

    fn object_brackets(&self) -> Brackets {
        match (&self.tagged, self.notation) {
            (Some(tagged), Notation::RootTags) => tagged.root,
            (Some(tagged), Notation::Tags) => tagged.object,
            _ => self.punctuation.object,
        }
    }

    fn array_brackets(&self) -> Brackets {
        match (&self.tagged, self.notation) {
            (Some(tagged), Notation::Tags) => tagged.array,
            _ => self.punctuation.array,
        }
    }

    /// Reads a member in `slot` whose value passes `tests`, with its key if it has one.
    fn member(&mut self, mut from: StateId, slot: &Slot, tests: &Tests, to: StateId) -> Result<()> {
        if let Some(KeyAndColon { key, .. }) = slot.lead {
            from = self.builder.step(from, key);
        }
        if self.notation != Notation::Brackets {
            let rest = self.rest_in_tags(slot, tests)?;
            self.builder.edge(from, rest, to);
            return Ok(());
        }
        if let Some(KeyAndColon { colon, .. }) = slot.lead {
            from = self.builder.step(from, colon);
        }
        self.value(tests)?.iter().for_each(|&atom| self.builder.edge(from, atom, to));
        Ok(())
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.schemas.algebra.solver.budget.spend(work)
    }
}
