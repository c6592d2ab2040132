//! Parsed JSON. Every value has an ID and knows its parent, so it can be named by a pointer.

mod parse;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use foldhash::HashMap;

use crate::error::{Error, ErrorKind, Location, Result};
use crate::limits::Limits;
use crate::util::{Id, Metered, id, meter};

id! {
    /// A value in one of the [`Documents`].
    pub(crate) struct JsonId;
}

/// An object with more members than this is searched through an index.
const MOST_SEARCHED: u32 = 24;
/// The values that are compared for one unit of work.
const COMPARED_PER_UNIT: usize = 4;
/// About what a front end keeps for an item or a member: a name, a test and a condition.
const BYTES_PER_CHILD: usize = 160;
const MOST_UNCOUNTED: usize = 1000;

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Value<'a> {
    Null,
    Bool(bool),
    /// As written, since no float holds every number exactly.
    Number(&'a str),
    String(Cow<'a, str>),
    Array,
    Object,
}

#[derive(Clone)]
struct JsonNode<'a> {
    value: Value<'a>,
    /// The member's key, or for a root the document's URI.
    key: Cow<'a, str>,
    parent: Option<JsonId>,
    /// How many of its parent's children come before it.
    position: u32,
    /// Nodes are in document order, and this is the first that is not a descendant.
    end: u32,
    children: u32,
}

type ByKey<'a> = Metered<HashMap<Cow<'a, str>, JsonId>>;

/// The schema and the other resources that it may refer to.
pub(crate) struct Documents<'a> {
    nodes: Metered<Vec<JsonNode<'a>>>,
    /// The children of large objects, by parent and key.
    index: OnceLock<HashMap<JsonId, ByKey<'a>>>,
    /// Whether the schema is known to be in Gemini's dialect, though nothing in it may show that.
    is_for_gemini: bool,
}

impl<'a> Documents<'a> {
    pub const ROOT: JsonId = JsonId(0);

    /// `subject` is what a syntax error calls the text.
    pub fn parse(text: &'a str, subject: &str, limits: &Limits) -> Result<Self> {
        let nodes = Vec::with_capacity(text.len().min(1 << 20) / 24).into();
        let mut documents = Self { nodes, index: OnceLock::new(), is_for_gemini: false };
        documents.add("", text, subject, limits)?;
        Ok(documents)
    }

    /// The value at `root` as a document of its own.
    pub fn part(&self, root: JsonId) -> Self {
        let renumbered = |node: &JsonNode<'a>| JsonNode {
            parent: node.parent.and_then(|parent| parent.0.checked_sub(root.0)).map(JsonId),
            end: node.end - root.0,
            ..node.clone()
        };
        let mut nodes: Metered<Vec<_>> = self.subtree(root).iter().map(renumbered).collect();
        nodes[0].key = Cow::default();
        Self { nodes, index: OnceLock::new(), is_for_gemini: false }
    }

    pub fn written_for_gemini(self) -> Self {
        Self { is_for_gemini: true, ..self }
    }

    /// Whether the document at `root` was [said](Self::written_for_gemini) to be Gemini's.
    pub fn is_for_gemini(&self, root: JsonId) -> bool {
        self.is_for_gemini && root == Self::ROOT
    }

    /// The memory that a [part](Self::part) takes.
    pub fn bytes_of(&self, root: JsonId) -> usize {
        size_of_val(self.subtree(root))
    }

    pub fn with_resources<'b>(
        self,
        resources: &'b BTreeMap<String, String>,
        limits: &Limits,
    ) -> Result<Documents<'b>>
    where
        'a: 'b,
    {
        let mut documents = Documents {
            nodes: self.nodes,
            index: OnceLock::new(),
            is_for_gemini: self.is_for_gemini,
        };
        for (uri, text) in resources {
            documents
                .add(uri, text, "the schema", limits)
                .map_err(|error| error.within(&format!("the resource {uri}")))?;
        }
        Ok(documents)
    }

    pub fn value(&self, node: JsonId) -> &Value<'a> {
        &self.nodes[node.index()].value
    }

    pub fn as_str(&self, node: JsonId) -> Option<&str> {
        if let Value::String(text) = self.value(node) { Some(text) } else { None }
    }

    pub fn is_object(&self, node: JsonId) -> bool {
        matches!(self.value(node), Value::Object)
    }

    pub fn is_array(&self, node: JsonId) -> bool {
        matches!(self.value(node), Value::Array)
    }

    pub fn key(&self, node: JsonId) -> &str {
        &self.nodes[node.index()].key
    }

    pub fn parent(&self, node: JsonId) -> Option<JsonId> {
        self.nodes[node.index()].parent
    }

    /// Whether any object has a key that passes the test.
    pub fn has_key(&self, test: impl Fn(&str) -> bool) -> bool {
        self.nodes.iter().any(|node| test(&node.key))
    }

    /// The strings that any object has under `key`.
    pub fn strings_under(&self, key: &str) -> impl Iterator<Item = &str> {
        self.nodes.iter().filter(move |node| node.key == key).filter_map(|node| match &node.value {
            Value::String(text) => Some(&**text),
            _ => None,
        })
    }

    /// Whether two values are written alike, but for white space and escapes.
    pub fn are_alike(&self, a: JsonId, b: JsonId) -> bool {
        let outline = |root: JsonId| {
            self.subtree(root).iter().enumerate().map(move |(index, node)| {
                (node.end - root.0, (index > 0).then_some(&node.key), &node.value)
            })
        };
        let length = self.subtree(a).len();
        length == self.subtree(b).len() && {
            meter::work(length / COMPARED_PER_UNIT);
            outline(a).eq(outline(b))
        }
    }

    fn subtree(&self, root: JsonId) -> &[JsonNode<'a>] {
        &self.nodes[root.index()..self.nodes[root.index()].end as usize]
    }

    pub fn roots(&self) -> impl Iterator<Item = JsonId> + Clone {
        self.siblings(0, self.nodes.len() as u32)
    }

    /// An array's items or an object's values.
    pub fn children(&self, node: JsonId) -> impl Iterator<Item = JsonId> + Clone {
        self.siblings(node.0 + 1, self.nodes[node.index()].end)
    }

    pub fn child_count(&self, node: JsonId) -> usize {
        self.nodes[node.index()].children as usize
    }

    /// Comes before a pass over the children of `node` that keeps something for each.
    #[inline]
    pub fn ensure_room_for_children(&self, node: JsonId, limits: &Limits) -> Result<()> {
        match self.child_count(node) {
            ..=MOST_UNCOUNTED => Ok(()),
            count => limits.compile_budget().ensure_room(count * BYTES_PER_CHILD),
        }
    }

    /// The items that following a pointer to `node` passes over.
    pub fn items_before(&self, node: JsonId) -> usize {
        let way = std::iter::successors(Some(node), |&it| self.parent(it));
        let items = way.filter(|&it| self.parent(it).is_some_and(|parent| self.is_array(parent)));
        items.map(|item| self.nodes[item.index()].position as usize).sum()
    }

    fn siblings(&self, first: u32, end: u32) -> impl Iterator<Item = JsonId> + Clone {
        let within = move |index| (index < end).then_some(JsonId(index));
        std::iter::successors(within(first), move |node| within(self.nodes[node.index()].end))
    }

    /// The value under `key`, if `node` is an object with that key.
    pub fn get(&self, node: JsonId, key: &str) -> Option<JsonId> {
        let is_large = |node: JsonId| {
            self.is_object(node) && self.nodes[node.index()].children > MOST_SEARCHED
        };
        if !is_large(node) {
            return self
                .children(node)
                .find(|&child| self.key(child) == key)
                .filter(|_| self.is_object(node));
        }
        let by_key = |node| {
            self.children(node)
                .map(|child| (self.nodes[child.index()].key.clone(), child))
                .collect()
        };
        let large = (0..self.nodes.len()).map(JsonId::new).filter(|&node| is_large(node));
        let index = self.index.get_or_init(|| large.map(|node| (node, by_key(node))).collect());
        index[&node].get(key).copied()
    }

    /// The value that a JSON pointer names, from `node`.
    pub fn follow(&self, node: JsonId, pointer: &str) -> Option<JsonId> {
        pointer.split('/').skip(1).try_fold(node, |node, segment| match self.value(node) {
            Value::Array => self.children(node).nth(segment.parse().ok()?),
            _ if segment.contains('~') => {
                self.get(node, &segment.replace("~1", "/").replace("~0", "~"))
            }
            _ => self.get(node, segment),
        })
    }

    /// The JSON pointer to `node`, after its document's URI and a `#` if that is not the schema.
    pub fn location(&self, mut node: JsonId) -> Location {
        let mut segments = Vec::new();
        while let Some(parent) = self.parent(node) {
            let segment = match self.value(parent) {
                Value::Array => self.nodes[node.index()].position.to_string(),
                _ => self.key(node).replace('~', "~0").replace('/', "~1"),
            };
            segments.push(format!("/{segment}"));
            node = parent;
        }
        let pointer: String = segments.into_iter().rev().collect();
        Location::Pointer(if node == Self::ROOT {
            pointer
        } else {
            format!("{}#{pointer}", self.key(node))
        })
    }

    /// The value at `node` as JSON text.
    pub fn written(&self, node: JsonId) -> String {
        let mut text = String::new();
        self.write(node, &mut text);
        text
    }

    fn write(&self, node: JsonId, text: &mut String) {
        let quoted = |string: &str| serde_json::Value::from(string).to_string();
        let (opening, closing) = match self.value(node) {
            Value::Null => return text.push_str("null"),
            Value::Bool(value) => return text.push_str(&value.to_string()),
            Value::Number(number) => return text.push_str(number),
            Value::String(string) => return text.push_str(&quoted(string)),
            Value::Array => ('[', ']'),
            Value::Object => ('{', '}'),
        };
        text.push(opening);
        for (index, child) in self.children(node).enumerate() {
            text.extend((index > 0).then_some(','));
            text.extend(self.is_object(node).then(|| quoted(self.key(child)) + ":"));
            self.write(child, text);
        }
        text.push(closing);
    }

    /// An error for a schema that breaks the specification at `node`.
    pub fn invalid(&self, node: JsonId, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::InvalidGrammar, message).at(self.location(node))
    }
}
