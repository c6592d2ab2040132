//! Members in tags, as in `<parameter=k>v</parameter>`.
//!
//! The code for objects and arrays serves these too. To it, all up to a key is the comma, which also
//! comes before the first member. The key is its own terminal, and all after it is one rule, made here.

use std::rc::Rc;

use foldhash::HashMap;

use super::line_breaks::{line_breaks_around, with_line_breaks};
use super::misreading::Types;
use super::punctuation::Brackets;
use super::tail::Slot;
use super::{ContainerShape, Lowering, Notation};
use crate::error::Result;
use crate::grammar::{Atom, Lexing, Role, Rule, StateId};
use crate::json_schema::normal::{Condition, Keys, Leaf, Object, Shape, StringSet, Test, Tests};
use crate::regex::Regex;
use crate::style::{Close, Items, Tags, ValueType};
use crate::util::sort_distinct;

/// The terminals and rules of a style with tags.
pub(super) struct Tagged {
    pub tags: &'static Tags,
    gap: Atom,
    /// The arguments themselves, which have no tags around them.
    pub root: Brackets,
    pub object: Brackets,
    pub array: Brackets,
    /// Members that differ only in their key share one, and with it the parser's frames.
    after_key: HashMap<(TaggedAs, Rc<[Content]>), Rule>,
}

/// What the tags around a value depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum TaggedAs {
    Item,
    /// With its key, if the closing tag repeats that.
    Member(Atom),
}

/// One alternative for what stands between a member's tags.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Content {
    kind: ValueType,
    margin: Margin,
    atom: Atom,
}

/// What may stand on either side of a [`Content`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Margin {
    None,
    Gap,
    LineBreak,
}

impl Lowering<'_, '_> {
    pub(super) fn prepare_tags(&mut self, tags: &'static Tags, gap: Regex) -> Result<Tagged> {
        let gap = self.builder.pattern(gap, Lexing::Any)?;
        let root = Brackets {
            open: Atom::EMPTY,
            comma: self.opening(gap, tags.before_key),
            has_leading_comma: true,
            close: gap,
            close_empty: gap,
        };
        // Where no type is shown, white space alone would be a string.
        let object =
            Brackets { close_empty: if tags.has_padding { gap } else { Atom::EMPTY }, ..root };
        let array = match tags.items {
            Some(Items::Named(item)) => {
                let comma = self.opening(gap, &[tags.before_key, item, tags.after_key].concat());
                Brackets { comma, ..object }
            }
            Some(Items::Nameless(opening)) => {
                let comma = self.opening(Atom::EMPTY, opening);
                Brackets { open: gap, comma, close_empty: Atom::EMPTY, ..object }
            }
            None => object,
        };
        Ok(Tagged { tags, gap, root, object, array, after_key: HashMap::default() })
    }

    /// Those of an array whose items must differ. The terminal with the `role` shows where one starts.
    pub(super) fn set_in_tags(&mut self, role: Role) -> Result<Brackets> {
        let Tagged { tags, gap, array, .. } = *self.tagged();
        let (gap, [before, marked, after]) = match tags.items {
            Some(Items::Named(item)) => (gap, [tags.before_key, item, tags.after_key]),
            Some(Items::Nameless(opening)) => {
                let (before, quote) = opening.split_at(opening.len() - 1);
                (Atom::EMPTY, [before, quote, ""])
            }
            None => return Ok(array),
        };
        let marked = Regex::bytes(marked.as_bytes());
        let marked = self.builder.pattern_with_role(marked, Lexing::Longest, role)?;
        let comma = self.builder.rule();
        let after_gap = self.builder.step(comma.start, gap);
        let before_marked = self.after_delimiter(after_gap, before);
        let after_marked = self.builder.step(before_marked, marked);
        self.delimiter(after_marked, after, comma.end);
        Ok(Brackets { comma: comma.into(), ..array })
    }

    fn opening(&mut self, gap: Atom, delimiter: &str) -> Atom {
        let rule = self.builder.rule();
        let after_gap = self.builder.step(rule.start, gap);
        self.delimiter(after_gap, delimiter, rule.end);
        rule.into()
    }

    fn tagged(&mut self) -> &mut Tagged {
        self.tagged.as_mut().expect("only a style with tags has a notation with tags")
    }

    /// The rule for all that follows the key of a member in `slot`, whose value passes `tests`.
    pub(super) fn rest_in_tags(&mut self, slot: &Slot, tests: &Tests) -> Result<Atom> {
        let tried = match self.tagged().tags.type_names {
            Some(_) => Types::default(),
            None => self.types_tried(slot)?,
        };
        let shape = self.schemas.shape(tests)?;
        let contents = self.contents(&shape, tests, tried);
        let contents =
            contents.map_err(|error| error.at_lazily(|| self.schemas.location(tests)))?;
        let ending = match (slot.lead, self.tagged().tags.close) {
            (None, _) => TaggedAs::Item,
            (Some(_), Close::Fixed(_)) => TaggedAs::Member(Atom::EMPTY),
            // If the key is a pattern, the veto sees to it that this is the same one again.
            (Some(lead), Close::AroundKey(..)) => TaggedAs::Member(lead.key),
        };
        if contents.is_empty() {
            self.unwritable.push(tests.clone());
        }
        Ok(self.rule_for(ending, contents))
    }

    /// The rule for an array's item that is the one value of `single`. It reads as no value of another
    /// type in `all`, which the array may hold as well.
    pub(super) fn listed_item(&mut self, single: &Shape, all: &Shape) -> Result<Option<Atom>> {
        let shows_type = self.tagged().tags.type_names.is_some();
        let tried = if shows_type { Types::default() } else { Types::of(all) };
        let contents = self.contents(single, &Tests::default(), tried)?;
        Ok((!contents.is_empty()).then(|| self.rule_for(TaggedAs::Item, contents)))
    }

    fn contents(&mut self, shape: &Shape, tests: &Tests, tried: Types) -> Result<Vec<Content>> {
        let spelling = self.schemas.algebra.spelling_work(&shape.strings.constants);
        self.spend(32 + spelling + shape.objects.0.len())?;
        let (tags, mut contents) = (self.tagged().tags, Vec::new());
        let has_strings =
            !shape.strings.constants.is_empty() || !shape.strings.language.is_nothing();
        let mut misread = if has_strings { tried.misread(shape) } else { Regex::nothing() };
        // An empty string, array and object all look the same in tags that show no type.
        let is_empty_safe = tags.items.is_none() || self.is_empty_valid(shape, tried)?;
        if !is_empty_safe {
            misread = misread.or(Regex::empty());
        }
        self.raw_strings(&shape.strings, &misread, &mut contents)?;

        // Every other value is then a raw string too, and one reading is quicker than several.
        let is_any_text = shape.strings.language.is_any_text() && misread.is_nothing();
        let are_alike = tags.type_names.is_none() && tags.items.is_none();
        if is_any_text && are_alike && self.lexicon.excludes().is_empty() {
            return Ok(contents);
        }
        self.scalars_in_tags(shape, &mut contents)?;
        for container in self.containers_of(shape) {
            let needs_member = !is_empty_safe && tried.array && tried.object;
            let container = if needs_member { self.with_a_member(container) } else { container };
            self.container_in_tags(container, tests, &mut contents);
        }
        Ok(contents)
    }

    /// Whether each empty container that a parser would try is in `shape`.
    fn is_empty_valid(&mut self, shape: &Shape, tried: Types) -> Result<bool> {
        let objects = shape.objects.condition(&mut self.schemas.algebra.conditions);
        // An empty array has no repeat, which `holds_at_end` takes no account of.
        let arrays = self.supposing_unique(shape.arrays, true)?;
        Ok((!tried.array || self.schemas.holds_at_end(arrays)?)
            && (!tried.object || self.schemas.holds_at_end(objects)?))
    }

    fn with_a_member(&mut self, container: ContainerShape) -> ContainerShape {
        let conditions = &mut self.schemas.algebra.conditions;
        let some = conditions.at_least(1, Keys::All, Test::ANY);
        match container {
            ContainerShape::Array(condition) => {
                ContainerShape::Array(conditions.all([condition, some]))
            }
            ContainerShape::Object(Object { condition, layout }) => {
                ContainerShape::Object(Object {
                    condition: conditions.all([condition, some]),
                    layout,
                })
            }
        }
    }

    fn raw_strings(
        &mut self,
        strings: &StringSet,
        misread: &Regex,
        contents: &mut Vec<Content>,
    ) -> Result<()> {
        let drops_line_breaks = self.tagged().tags.drops_line_breaks;
        let mut add =
            |margin, atom| contents.push(Content { kind: ValueType::String, margin, atom });
        for &name in &strings.constants {
            let Some(text) = self.raw_constant(name)? else { continue };
            if self.schemas.algebra.solver.matches(misread, text)? {
                continue;
            }
            if drops_line_breaks && (text.starts_with('\n') || text.ends_with('\n')) {
                for (start, end) in line_breaks_around(text) {
                    add(Margin::None, self.builder.literal([start, text, end].concat().as_bytes()));
                }
            } else {
                let margin = if drops_line_breaks { Margin::LineBreak } else { Margin::None };
                add(margin, self.builder.literal(text.as_bytes()));
            }
        }
        let language = &strings.language;
        if language.is_nothing() {
            return Ok(());
        }
        // Line breaks make no difference to any text, unless they could be part of an excluded one.
        let needs_line_breaks = drops_line_breaks
            && (!language.is_any_text()
                || self.lexicon.excludes().iter().any(|it| it.contains('\n')));
        let text = if needs_line_breaks || !misread.is_nothing() {
            let raw = if needs_line_breaks {
                with_line_breaks(language, self.lexicon)
            } else {
                self.lexicon.raw(language)
            };
            self.builder.pattern(raw.minus(misread.clone()).utf8(), Lexing::Any)?
        } else {
            self.raw_text(language)?
        };
        add(Margin::None, text);
        Ok(())
    }

    /// Adds null, Booleans and numbers.
    fn scalars_in_tags(&mut self, shape: &Shape, contents: &mut Vec<Content>) -> Result<()> {
        let margin = if self.tagged().tags.has_padding { Margin::Gap } else { Margin::None };
        let kinds = [ValueType::Null, ValueType::Boolean, ValueType::Boolean];
        for ((word, kind), is_allowed) in Shape::KEYWORDS.iter().zip(kinds).zip(shape.keywords) {
            let content = || Content { kind, margin, atom: self.builder.literal(word.as_bytes()) };
            contents.extend(is_allowed.then(content));
        }
        let mut numerals = Vec::new();
        for range in &shape.numbers.0 {
            self.number(range, Lexing::Longest, &mut numerals)?;
        }
        let content = |atom| Content { kind: ValueType::Number, margin, atom };
        contents.extend(numerals.into_iter().map(content));
        Ok(())
    }

    fn container_in_tags(
        &mut self,
        container: ContainerShape,
        tests: &Tests,
        contents: &mut Vec<Content>,
    ) {
        let tags = self.tagged().tags;
        let (mut kind, condition) = match &container {
            ContainerShape::Array(condition) => (ValueType::Array, *condition),
            ContainerShape::Object(object) => (ValueType::Object, object.condition),
        };
        if tags.items.is_some() {
            let atom = self.container(container.clone(), Notation::Tags, tests);
            contents.push(Content { kind, margin: Margin::None, atom });
            // A constant may also be JSON, under the name that the style has for scalars.
            if tags.type_names.is_none() || !self.is_constant(condition) {
                return;
            }
            kind = ValueType::Null;
        }
        let atom = self.container(container, Notation::Brackets, tests);
        contents.push(Content { kind, margin: Margin::Gap, atom });
    }

    /// Whether `condition` comes from a `const` or an `enum` that lists a container with members.
    fn is_constant(&self, condition: Condition) -> bool {
        let conditions = &self.schemas.algebra.conditions;
        conditions.leaves(condition).into_iter().any(|leaf| {
            matches!(conditions.as_leaf(leaf), Some(Leaf::AtLeast { test, .. }) if self.schemas.is_constant(test))
        })
    }

    fn rule_for(&mut self, ending: TaggedAs, contents: Vec<Content>) -> Atom {
        let key = (ending, Rc::<[Content]>::from(contents));
        if let Some(&known) = self.tagged().after_key.get(&key) {
            return known.into();
        }
        let (rule, tags) = (self.builder.rule(), self.tagged().tags);
        let mut typed = match ending {
            TaggedAs::Member(_) => self.after_delimiter(rule.start, tags.after_key),
            TaggedAs::Item => rule.start,
        };
        if tags.has_gap_after_key {
            let gap = self.tagged().gap;
            typed = self.builder.step(typed, gap);
        }
        let closing = self.builder.state();
        self.read_contents(typed, &key.1, closing);
        self.close_tag(closing, ending, rule.end);
        self.tagged().after_key.insert(key, rule);
        rule.into()
    }

    /// Reads the name of a type if the style has those, the end of the opening tag, and a value.
    fn read_contents(&mut self, from: StateId, contents: &[Content], to: StateId) {
        let tags = self.tagged().tags;
        let group_of =
            |it: &Content| (tags.type_names.map_or("", |names| names.of(it.kind)), it.margin);
        let mut groups: Vec<_> = contents.iter().map(group_of).collect();
        sort_distinct!(groups);
        for same_name in groups.chunk_by(|a, b| a.0 == b.0) {
            let opened = self.after_delimiter(from, &[same_name[0].0, tags.before_value].concat());
            for &group @ (_, margin) in same_name {
                let (before, after) = self.within_margins(opened, margin, to);
                for content in contents.iter().filter(|it| group_of(it) == group) {
                    self.builder.edge(before, content.atom, after);
                }
            }
        }
    }

    /// The states after a `margin` that starts at `from`, and before one that ends at `to`.
    fn within_margins(&mut self, from: StateId, margin: Margin, to: StateId) -> (StateId, StateId) {
        let atom = match margin {
            Margin::None => return (from, to),
            Margin::Gap => self.tagged().gap,
            Margin::LineBreak => self.builder.literal(b"\n").optional(),
        };
        let (before, after) = (self.builder.step(from, atom), self.builder.state());
        self.builder.edge(after, atom, to);
        (before, after)
    }

    fn close_tag(&mut self, from: StateId, ending: TaggedAs, to: StateId) {
        let tags = self.tagged().tags;
        let (before, after) = match tags.close {
            Close::Fixed(close) => return self.delimiter(from, close, to),
            Close::AroundKey(before, after) => (before, after),
        };
        let key = match (ending, tags.items) {
            (TaggedAs::Member(key), _) => key,
            (TaggedAs::Item, Some(Items::Named(item))) => self.builder.literal(item.as_bytes()),
            (TaggedAs::Item, _) => Atom::EMPTY,
        };
        let before_key = self.after_delimiter(from, before);
        let after_key = self.builder.step(before_key, key);
        self.delimiter(after_key, after, to);
    }
}
