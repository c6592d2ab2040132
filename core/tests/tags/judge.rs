//! A recogniser for structural tags that tries every split, straight from their documented meaning.

use std::collections::BTreeSet;

use serde_json::Value;

/// What a sequence of tokens comes to, once text tokens are split up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Char(char),
    Special(&'static str),
}

/// Where a match can end. One place past the input stands for all that need more of it, which is
/// right as long as every part of the format matches something.
type Ends = BTreeSet<usize>;

pub struct Judge<'a> {
    pub input: &'a [Unit],
    /// The special tokens that free text may hold.
    pub free_specials: &'a [&'a str],
}

impl Judge<'_> {
    /// Whether the input can be finished, and whether it is.
    pub fn verdict(&self, format: &Value) -> (bool, bool) {
        let ends = self.ends(format, 0, &[]);
        (ends.last() >= Some(&self.input.len()), ends.contains(&self.input.len()))
    }

    fn ends(&self, format: &Value, at: usize, closing: &[&str]) -> Ends {
        if at > self.input.len() {
            return [at].into();
        }
        let content = |at| self.ends(&format["content"], at, closing);
        let any_of = |key: &str, at| -> Ends {
            items(&format[key]).iter().flat_map(|it| self.ends(it, at, closing)).collect()
        };
        match string(&format["type"]) {
            "const_string" => self.text(string(&format["value"]), at),
            "regex" => self.unit(Unit::Char(string(&format["pattern"]).parse().unwrap()), at),
            "or" => any_of("elements", at),
            "sequence" => items(&format["elements"])
                .iter()
                .fold([at].into(), |ends, it| then(&ends, |at| self.ends(it, at, closing))),
            "star" => closure([at].into(), content),
            "repeat" => {
                let count = |key: &str| format[key].as_u64().unwrap() as usize;
                let rounds = std::iter::successors(Some([at].into()), |it| Some(then(it, content)));
                rounds.take(count("max") + 1).skip(count("min")).flatten().collect()
            }
            "tag" => {
                let (begun, ends) =
                    (self.text(string(&format["begin"]), at), strings(&format["end"]));
                let inside = then(&begun, |at| self.ends(&format["content"], at, &ends));
                ends.iter().flat_map(|end| then(&inside, |at| self.text(end, at))).collect()
            }
            "tags_with_separator" => {
                let separated = |at| self.text(string(&format["separator"]), at);
                let mut ends = any_of("tags", at);
                if format["stop_after_first"] != true {
                    ends = closure(ends, |at| then(&separated(at), |at| any_of("tags", at)));
                }
                ends.extend((format["at_least_one"] != true).then_some(at));
                ends
            }
            "any_text" | "triggered_tags" => self.triggered(format, at, closing),
            other => panic!("no judge for {other}"),
        }
    }

    fn triggered(&self, format: &Value, start: usize, closing: &[&str]) -> Ends {
        let triggers = strings(&format["triggers"]);
        let stops = [&triggers, &strings(&format["excludes"]), closing].concat();
        let free = |at| self.free_texts(at, &stops, format["max_chars"].as_u64());
        let tags_after = |text: &str, at| -> Ends {
            let is_first = |tag: &&Value| {
                let own = triggers.iter().find(|&it| string(&tag["begin"]).starts_with(it));
                let joined = format!("{text}{}", own.unwrap());
                triggers.iter().all(|it| joined.find(it).is_none_or(|found| found >= text.len()))
            };
            let tags = items(&format["tags"]).iter().filter(is_first);
            tags.flat_map(|tag| self.ends(tag, at, closing)).collect()
        };
        let round = |at| free(at).iter().flat_map(|(end, text)| tags_after(text, *end)).collect();
        let at_least_one = format["at_least_one"] == true;
        let first: Ends = if at_least_one { tags_after("", start) } else { round(start) };
        let (mut ends, mut text_starts) = match format["stop_after_first"] == true {
            true => (first, Ends::new()),
            false => (Ends::new(), closure(first, round)),
        };
        text_starts.extend((!at_least_one).then_some(start));
        ends.extend(text_starts.into_iter().flat_map(free).map(|(end, _)| end));
        ends
    }

    /// Each free text from `start`, with its end.
    fn free_texts(&self, start: usize, stops: &[&str], most: Option<u64>) -> Vec<(usize, String)> {
        let (mut texts, mut text) = (vec![(start, String::new())], String::new());
        for (at, unit) in self.input.iter().enumerate().skip(start) {
            match unit {
                Unit::Char(character) => text.push(*character),
                Unit::Special(name) if most.is_none() && self.free_specials.contains(name) => {
                    text.push_str(name);
                }
                Unit::Special(_) => break,
            }
            let is_too_long = most.is_some_and(|most| text.len() as u64 > most);
            if is_too_long || stops.iter().any(|stop| !stop.is_empty() && text.contains(stop)) {
                break;
            }
            texts.push((at + 1, text.clone()));
        }
        texts
    }

    fn text(&self, mut text: &str, start: usize) -> Ends {
        for at in start.. {
            let rest = match self.input.get(at) {
                _ if text.is_empty() => return [at].into(),
                None => return [self.input.len() + 1].into(),
                Some(Unit::Char(character)) => text.strip_prefix(*character),
                Some(Unit::Special(name)) => text.strip_prefix(name),
            };
            let Some(rest) = rest else { break };
            text = rest;
        }
        Ends::new()
    }

    fn unit(&self, unit: Unit, at: usize) -> Ends {
        self.input.get(at).is_none_or(|&it| it == unit).then_some(at + 1).into_iter().collect()
    }
}

fn then(ends: &Ends, next: impl Fn(usize) -> Ends) -> Ends {
    ends.iter().copied().flat_map(next).collect()
}

fn closure(mut ends: Ends, next: impl Fn(usize) -> Ends) -> Ends {
    let mut pending = Vec::from_iter(ends.clone());
    while let Some(at) = pending.pop() {
        pending.extend(next(at).into_iter().filter(|&end| ends.insert(end)));
    }
    ends
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn strings(list: &Value) -> Vec<&str> {
    items(list).iter().map(string).collect()
}
