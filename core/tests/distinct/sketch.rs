//! Random schemas that have only a few values, and the list of those values. It shares no code with
//! the engine.

use fastrand::Rng;
use serde_json::{Value as Json, json};

/// More values than this make a sketch too slow to judge.
const MOST_VALUES: usize = 3000;

/// Patterns have these, which may be escaped. What a schema spells out has `x` and `y`, which may not.
const WORDS: [&str; 8] = ["", "a", "b", "ab", "aa", "aba", "\n", "é"];
const NAMES: [&str; 3] = ["x", "y", "xy"];

/// A valid value, with what the schema says of its spelling.
#[derive(Clone, Debug)]
pub enum Value {
    Keyword(&'static str),
    Integer(u32),
    /// So many halves. Zeros may follow.
    Halves(u32),
    String(&'static str),
    Array(Vec<Value>),
    Object(Vec<Member>),
}

#[derive(Clone, Debug)]
pub struct Member {
    pub key: &'static str,
    pub value: Value,
    /// The required members stand in their declared order.
    pub is_required: bool,
}

impl Value {
    /// Equal exactly for equal values.
    fn json(&self) -> Json {
        match self {
            Self::Keyword(word) => serde_json::from_str(word).unwrap(),
            Self::Integer(number) => json!(2 * number),
            Self::Halves(halves) => json!(halves),
            Self::String(text) => json!(text),
            Self::Array(items) => items.iter().map(Self::json).collect(),
            Self::Object(members) => members.iter().map(|it| (it.key, it.value.json())).collect(),
        }
    }
}

#[derive(Debug)]
pub enum Sketch {
    Boolean,
    Integers(u32, u32),
    Halves(u32),
    Pattern(Vec<&'static str>),
    Names(Vec<&'static str>),
    AnyOf(Vec<Sketch>),
    Array(Box<Array>),
    Object(Box<Object>),
}

#[derive(Debug)]
pub struct Array {
    leading: Vec<Sketch>,
    items: Sketch,
    count: (usize, usize),
    is_unique: bool,
    /// So many items at least must be among these words.
    contains: Option<(Vec<&'static str>, usize)>,
}

#[derive(Debug)]
pub struct Object {
    /// Each key, whether it is required, and its value.
    declared: Vec<(&'static str, bool, Sketch)>,
    others: Vec<(Vec<&'static str>, Sketch)>,
    count: (usize, Option<usize>),
}

fn some_of(random: &mut Rng, all: &[&'static str], most: usize) -> Vec<&'static str> {
    let mut chosen = all.to_vec();
    random.shuffle(&mut chosen);
    chosen.truncate(random.usize(1..=most));
    chosen
}

fn pattern(words: &[&str]) -> String {
    format!("^({})$", words.join("|"))
}

impl Sketch {
    pub fn container(random: &mut Rng, depth: u32) -> Self {
        let inner = |random: &mut Rng| Self::any(random, depth - 1);
        let least = [0, 0, 1, 2, 2, 3][random.usize(..6)];
        match random.u8(..8) {
            0 => Self::AnyOf(vec![Self::container(random, depth), Self::container(random, depth)]),
            1..5 => Self::Array(Box::new(Array {
                leading: (0..random.usize(..6).saturating_sub(3)).map(|_| inner(random)).collect(),
                items: inner(random),
                count: (least, random.usize(least.max(2)..=6 - depth as usize)),
                is_unique: random.u8(..8) > 0,
                contains: (random.u8(..6) == 0)
                    .then(|| (some_of(random, &WORDS[..5], 3), random.usize(1..=2))),
            })),
            _ => {
                let names = some_of(random, &NAMES, 3).into_iter().skip(random.usize(..3));
                let words = some_of(random, &WORDS, 4);
                let kinds = words.chunks(random.usize(1..=4)).skip(random.usize(..4) / 3);
                Self::Object(Box::new(Object {
                    declared: names.map(|name| (name, random.bool(), inner(random))).collect(),
                    others: kinds.map(|keys| (keys.to_vec(), inner(random))).collect(),
                    count: (least, random.bool().then(|| least + random.usize(..3))),
                }))
            }
        }
    }

    fn any(random: &mut Rng, depth: u32) -> Self {
        match random.u8(..if depth > 0 { 16 } else { 8 }) {
            0 => Self::Boolean,
            1 => {
                let first = [0, 1, 9, 10, 99][random.usize(..5)];
                Self::Integers(first, first + random.u32(..3))
            }
            2 => Self::Halves(random.u32(1..4)),
            3..6 => Self::Pattern(some_of(random, &WORDS, 4)),
            6 => Self::Names(some_of(random, &NAMES, 3)),
            7 => Self::AnyOf(vec![Self::any(random, depth), Self::any(random, 0)]),
            _ => Self::container(random, depth),
        }
    }

    pub fn schema(&self) -> String {
        // Written by hand where the order of keys matters.
        let list = |all: &[Self]| all.iter().map(Self::schema).collect::<Vec<_>>().join(",");
        let map = |all: Vec<(String, &Self)>| {
            let members = all.iter().map(|(key, it)| format!("{}:{}", json!(key), it.schema()));
            members.collect::<Vec<_>>().join(",")
        };
        let with = |plain: Json, more: String| format!("{{{more},{}", &plain.to_string()[1..]);
        match self {
            Self::Boolean => json!({"type": "boolean"}).to_string(),
            Self::Integers(first, last) => {
                json!({"type": "integer", "minimum": first, "maximum": last}).to_string()
            }
            Self::Halves(most) => {
                let most = f64::from(*most) / 2.0;
                json!({"type": "number", "multipleOf": 0.5, "minimum": 0, "maximum": most})
                    .to_string()
            }
            Self::Pattern(words) => {
                json!({"type": "string", "pattern": pattern(words)}).to_string()
            }
            Self::Names(names) => json!({"enum": names}).to_string(),
            Self::AnyOf(branches) => format!(r#"{{"anyOf":[{}]}}"#, list(branches)),
            Self::Array(array) => {
                let Array { leading, items, count, is_unique, contains } = &**array;
                let mut plain = json!({"type": "array", "uniqueItems": is_unique});
                (plain["minItems"], plain["maxItems"]) = (json!(count.0), json!(count.1));
                if let Some((words, least)) = contains {
                    plain["contains"] = json!({"type": "string", "pattern": pattern(words)});
                    plain["minContains"] = json!(least);
                }
                with(
                    plain,
                    format!(r#""prefixItems":[{}],"items":{}"#, list(leading), items.schema()),
                )
            }
            Self::Object(object) => {
                let Object { declared, others, count } = &**object;
                let required = declared.iter().filter(|it| it.1).map(|it| it.0).rev();
                let mut plain = json!({"type": "object", "additionalProperties": false});
                (plain["required"], plain["minProperties"]) = (required.collect(), json!(count.0));
                if let Some(most) = count.1 {
                    plain["maxProperties"] = json!(most);
                }
                let declared = map(declared.iter().map(|it| (it.0.into(), &it.2)).collect());
                let others = map(others.iter().map(|it| (pattern(&it.0), &it.1)).collect());
                with(
                    plain,
                    format!(r#""properties":{{{declared}}},"patternProperties":{{{others}}}"#),
                )
            }
        }
    }

    /// `None` if they are too many.
    pub fn values(&self) -> Option<Vec<Value>> {
        Some(match self {
            Self::Boolean => vec![Value::Keyword("true"), Value::Keyword("false")],
            Self::Integers(first, last) => (*first..=*last).map(Value::Integer).collect(),
            Self::Halves(most) => (0..=*most).map(Value::Halves).collect(),
            Self::Pattern(words) | Self::Names(words) => {
                words.iter().copied().map(Value::String).collect()
            }
            Self::AnyOf(branches) => {
                branches.iter().map(Self::values).collect::<Option<Vec<_>>>()?.concat()
            }
            Self::Array(array) => array.values()?,
            Self::Object(object) => object.values()?,
        })
    }
}

impl Array {
    fn values(&self) -> Option<Vec<Value>> {
        let (mut all, mut longest) = (vec![Vec::<Value>::new()], 0);
        for index in 0..self.count.1 {
            let items = self.leading.get(index).unwrap_or(&self.items).values()?;
            for shorter in std::mem::replace(&mut longest, all.len())..all.len() {
                let earlier: Vec<_> = all[shorter].iter().map(Value::json).collect();
                for item in
                    items.iter().filter(|it| !self.is_unique || !earlier.contains(&it.json()))
                {
                    all.push([&all[shorter][..], std::slice::from_ref(item)].concat());
                }
                (all.len() <= MOST_VALUES).then_some(())?;
            }
        }
        let contains = |items: &[Value], (words, least): &(Vec<&str>, usize)| {
            let is_wanted = |it: &&Value| matches!(it, Value::String(text) if words.contains(text));
            items.iter().filter(is_wanted).count() >= *least
        };
        all.retain(|it| it.len() >= self.count.0 && self.contains.iter().all(|c| contains(it, c)));
        Some(all.into_iter().map(Value::Array).collect())
    }
}

impl Object {
    fn values(&self) -> Option<Vec<Value>> {
        let declared = self.declared.iter().map(|(key, is_required, it)| (*key, *is_required, it));
        let others =
            self.others.iter().flat_map(|(keys, it)| keys.iter().map(move |&key| (key, false, it)));
        let mut all = vec![Vec::new()];
        for (key, is_required, sketch) in declared.chain(others) {
            let mut next = if is_required { Vec::new() } else { all.clone() };
            for value in sketch.values()? {
                let member = [Member { key, value, is_required }];
                next.extend(all.iter().map(|earlier| [&earlier[..], &member].concat()));
                (next.len() <= MOST_VALUES).then_some(())?;
            }
            all = next;
        }
        all.retain(|it| (self.count.0..=self.count.1.unwrap_or(usize::MAX)).contains(&it.len()));
        Some(all.into_iter().map(Value::Object).collect())
    }
}
