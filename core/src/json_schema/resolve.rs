//! Finds the subschema that a reference names: `$id`, anchors, pointers and dynamic scope.
//!
//! This is not left to a resolver crate. It works on the one parsed document, which keeps each number
//! as written, and builds no index for a schema that refers only by pointers. A crate would need a
//! second copy of the schema, with floats, at each compilation.

use fluent_uri::{Iri, IriRef};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use percent_encoding::percent_decode_str;

use super::document::{Documents, JsonId, Value};
use super::draft::SchemaDraft;
use super::{dialect, wrapper};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Budget;
use crate::util::{Id, Metered, id, meter};

/// The base of a schema that has no absolute `$id`. It only gives relative references a meaning.
const DEFAULT_BASE: &str = "json-schema:///";
/// The bytes of a URI or a name that count as one unit of work. One long one can be used often.
const BYTES_PER_UNIT: usize = 8;

id! {
    /// For each dynamic anchor's name, the outermost subschema so named on the way here.
    pub(super) struct ScopeId;
}

/// A subschema, with all that its meaning depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SchemaPlace {
    pub node: JsonId,
    /// The root of the document, or the nearest subschema with an `$id`.
    resource: JsonId,
    scope: ScopeId,
    /// The subschema is applied to keys. They are strings, so its own `propertyNames` says nothing.
    pub is_for_keys: bool,
}

impl SchemaPlace {
    pub fn for_keys(self) -> Self {
        Self { is_for_keys: true, ..self }
    }

    /// Whether the subschema here is a copy of that at `other`, and so means the same.
    pub fn is_copy_of(self, other: Self, documents: &Documents) -> bool {
        Self { node: other.node, ..self } == other && documents.are_alike(self.node, other.node)
    }
}

pub(super) struct Resolver<'a> {
    documents: &'a Documents<'a>,
    /// The schema in each document, inside its wrapper if it has one. The main one is first.
    roots: Vec<JsonId>,
    drafts: HashMap<JsonId, SchemaDraft>,
    scopes: Metered<IndexSet<Vec<(&'a str, JsonId)>, RandomState>>,
    /// Made when first needed: most schemas refer only by pointers.
    index: Option<UriIndex<'a>>,
    has_dynamic_anchors: bool,
    /// Whether draft 4's `id` counts where no draft is stated. Many schemas use it as a mere label,
    /// so it does only if there is no `$id`, and some reference needs more than a pointer.
    reads_plain_id: bool,
}

#[derive(Default)]
struct UriIndex<'a> {
    uris: Metered<HashMap<JsonId, Iri<String>>>,
    resources: Metered<HashMap<String, JsonId>>,
    /// By resource and name.
    anchors: Metered<HashMap<(JsonId, &'a str), JsonId>>,
    /// By resource. `$recursiveAnchor` has the empty name.
    dynamic_anchors: HashMap<JsonId, Vec<(&'a str, JsonId)>>,
    /// The values of unknown keywords that are still to be indexed, each with its resource. They
    /// may hold schemas, as OpenAPI's `components` does, but a real subschema wins any name.
    deferred: Vec<(JsonId, JsonId)>,
    /// The URIs of the `$id`s that have a fragment too, each with the resource that holds the anchor.
    aliases: Vec<(String, JsonId)>,
}

impl<'a> Resolver<'a> {
    pub fn new(documents: &'a Documents<'a>) -> Self {
        let has_dynamic_anchors =
            documents.has_key(|key| key == "$dynamicAnchor" || key == "$recursiveAnchor");
        let scopes = [Vec::new()].into_iter().collect();
        let has = |key| documents.strings_under(key).next().is_some();
        let reads_plain_id =
            documents.strings_under("$ref").any(|it| it != "#" && !it.starts_with("#/"))
                && has("id")
                && !has("$id");
        let drafts = HashMap::default();
        let roots = documents.roots().map(|root| wrapper::unwrapped(documents, root)).collect();
        Self { documents, roots, drafts, scopes, index: None, has_dynamic_anchors, reads_plain_id }
    }

    pub fn root(&mut self, budget: &mut Budget) -> Result<SchemaPlace> {
        let (node, scope) = (self.roots[0], ScopeId::new(0));
        self.enter(SchemaPlace { node, resource: node, scope, is_for_keys: false }, budget)
    }

    /// Whether `node` is the whole of the schema or of a resource passed with it.
    pub fn is_root(&self, node: JsonId) -> bool {
        self.roots.binary_search(&node).is_ok()
    }

    /// The place of `node`, a subschema within that at `outer`.
    pub fn inner(
        &mut self,
        outer: SchemaPlace,
        node: JsonId,
        budget: &mut Budget,
    ) -> Result<SchemaPlace> {
        match self.declared_uri(node, self.draft(outer)) {
            Some(_) => self.enter(SchemaPlace { node, resource: node, ..outer }, budget),
            None => Ok(SchemaPlace { node, ..outer }),
        }
    }

    pub fn draft(&self, place: SchemaPlace) -> SchemaDraft {
        self.drafts[&place.resource]
    }

    /// The target of `keyword`, which is a `$ref`, `$dynamicRef` or `$recursiveRef` of `from`.
    pub fn resolve(
        &mut self,
        from: SchemaPlace,
        keyword: JsonId,
        budget: &mut Budget,
    ) -> Result<SchemaPlace> {
        let documents = self.documents;
        let reference = documents
            .as_str(keyword)
            .ok_or_else(|| documents.invalid(keyword, "a reference must be a string"))?;
        let missing =
            |why: &str| documents.invalid(keyword, format!("cannot resolve {reference:?}: {why}"));
        budget.spend(reference.len() / BYTES_PER_UNIT)?;
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let resource = match address {
            "" => from.resource,
            _ => {
                let index = self.index(budget)?;
                let uri = match index.uris.get(&from.resource) {
                    Some(base) => join(base, address, budget)?,
                    None => None,
                };
                let found = uri.and_then(|uri| index.resources.get(uri.as_str()));
                *found.ok_or_else(|| {
                    missing("nothing is fetched, so pass that document in `resources`")
                })?
            }
        };
        let target = if fragment.is_empty() || fragment.starts_with('/') {
            documents.follow(resource, &fragment)
        } else {
            self.index(budget)?.anchors.get(&(resource, &*fragment)).copied()
        };
        let mut target = target.ok_or_else(|| missing("the schema has nothing there"))?;
        budget.spend(documents.items_before(target) / 8)?;
        if dialect::canonical_name(documents.key(keyword)) != "$ref"
            && dynamic_anchor(documents, target) == Some(&*fragment)
        {
            let outermost =
                self.scopes[from.scope.index()].iter().find(|(name, _)| *name == fragment);
            target = outermost.map_or(target, |&(_, node)| node);
        }
        let resource = self.resource_of(target)?;
        self.enter(SchemaPlace { node: target, resource, ..from }, budget)
    }

    /// `place`, with the dynamic anchors of its resource in scope.
    fn enter(&mut self, place: SchemaPlace, budget: &mut Budget) -> Result<SchemaPlace> {
        let SchemaPlace { resource, mut scope, .. } = place;
        self.draft_of(resource)?;
        if self.has_dynamic_anchors {
            let mut anchors = self.scopes[scope.index()].clone();
            anchors
                .extend(self.index(budget)?.dynamic_anchors.get(&resource).into_iter().flatten());
            budget.spend(anchors.iter().map(|(name, _)| 1 + name.len() / BYTES_PER_UNIT).sum())?;
            anchors.sort_by_key(|&(name, _)| name);
            anchors.dedup_by_key(|&mut (name, _)| name);
            let bytes = anchors.capacity() * size_of::<(&str, JsonId)>();
            let (index, is_new) = self.scopes.insert_full(anchors);
            self.scopes.hold(if is_new { bytes } else { 0 });
            scope = ScopeId::new(index);
        }
        Ok(SchemaPlace { scope, ..place })
    }

    /// The value around `node`, but never a wrapper.
    fn parent(&self, node: JsonId) -> Option<JsonId> {
        self.documents.parent(node).filter(|_| !self.is_root(node))
    }

    fn resource_of(&mut self, node: JsonId) -> Result<JsonId> {
        let ancestors: Vec<_> = std::iter::successors(Some(node), |&it| self.parent(it)).collect();
        meter::work(2 * ancestors.len());
        let mut resource = ancestors[ancestors.len() - 1];
        for &ancestor in ancestors.iter().rev().skip(1) {
            let draft = self.draft_of(resource)?;
            if self.declared_uri(ancestor, draft).is_some() {
                resource = ancestor;
            }
        }
        Ok(resource)
    }

    /// A resource has the draft that it states, or else that of the one around it or of the schema.
    fn draft_of(&mut self, resource: JsonId) -> Result<SchemaDraft> {
        if let Some(&draft) = self.drafts.get(&resource) {
            return Ok(draft);
        }
        let documents = self.documents;
        let stated = documents
            .get(resource, "$schema")
            .and_then(|node| Some((node, documents.as_str(node)?)));
        let draft = match (stated, self.parent(resource)) {
            (Some((node, uri)), _) => SchemaDraft::named(uri).ok_or_else(|| {
                Error::new(ErrorKind::Unsupported, "drafts before 4 are not supported")
                    .at(documents.location(node))
            })?,
            (None, Some(parent)) => {
                self.resource_of(parent).and_then(|outer| self.draft_of(outer))?
            }
            (None, None)
                if resource != self.roots[0] && self.draft_of(self.roots[0])?.is_stated() =>
            {
                self.draft_of(self.roots[0])?
            }
            (None, None) => dialect::unstated_draft(documents, resource),
        };
        self.drafts.insert(resource, draft);
        Ok(draft)
    }

    /// The `$id` of `node`, split at its `#`.
    fn id(&self, node: JsonId, draft: SchemaDraft) -> Option<(&'a str, &'a str)> {
        let documents = self.documents;
        let draft = if draft == SchemaDraft::Unstated && self.reads_plain_id {
            SchemaDraft::V4
        } else {
            draft
        };
        let id = documents
            .as_str(documents.get(node, if draft == SchemaDraft::V4 { "id" } else { "$id" })?)?;
        let is_void = draft.ref_stands_alone() && documents.get(node, "$ref").is_some();
        (!is_void).then(|| id.split_once('#').unwrap_or((id, "")))
    }

    /// The URI with which `node` starts a resource. An `$id` with a fragment only names a place.
    fn declared_uri(&self, node: JsonId, draft: SchemaDraft) -> Option<&'a str> {
        self.id(node, draft)
            .filter(|(uri, fragment)| !uri.is_empty() && fragment.is_empty())
            .map(|(uri, _)| uri)
    }

    fn index(&mut self, budget: &mut Budget) -> Result<&UriIndex<'a>> {
        if self.index.is_none() {
            let mut index = UriIndex::default();
            let default = Iri::parse(DEFAULT_BASE.to_owned()).expect("the constant is a URI");
            for (document, root) in self.documents.roots().zip(self.roots.clone()) {
                let given = self.documents.key(document).trim_end_matches('#');
                let invalid = || {
                    Error::new(
                        ErrorKind::InvalidArgument,
                        format!("the resource name {given:?} is not a URI"),
                    )
                };
                let uri = join(&default, given, budget)?.ok_or_else(invalid)?;
                index.resources.entry(uri.to_string()).or_insert(root);
                index.uris.insert(root, uri);
                self.index_schema(root, root, &mut index, budget)?;
            }
            while let Some((node, resource)) = index.deferred.pop() {
                self.index_schema(node, resource, &mut index, budget)?;
            }
            for (uri, resource) in index.aliases.drain(..) {
                index.resources.entry(uri).or_insert(resource);
            }
            self.index = Some(index);
        }
        Ok(self.index.get_or_insert_default())
    }

    fn index_schema(
        &mut self,
        node: JsonId,
        mut resource: JsonId,
        index: &mut UriIndex<'a>,
        budget: &mut Budget,
    ) -> Result<()> {
        let documents = self.documents;
        budget.spend(2)?;
        let draft = self.draft_of(resource)?;
        if let Some(declared) = self.declared_uri(node, draft) {
            let base = &index.uris[&resource];
            let uri = join(base, declared, budget)?.unwrap_or_else(|| base.clone());
            index.uris.hold(2 * meter::block(uri.as_str().len()));
            index.resources.entry(uri.to_string()).or_insert(node);
            index.uris.insert(node, uri);
            resource = node;
        } else if let Some((uri, _)) = self.id(node, draft) {
            index.aliases.extend(
                join(&index.uris[&resource], uri, budget)?.map(|it| (it.to_string(), resource)),
            );
        }
        let named = |keyword| documents.get(node, keyword).and_then(|name| documents.as_str(name));
        let names =
            [self.id(node, draft).map(|(_, name)| name), named("$anchor"), named("$dynamicAnchor")];
        for name in names.into_iter().flatten() {
            index.anchors.entry((resource, name)).or_insert(node);
        }
        // `$recursiveAnchor` counts only at the root of a resource.
        if let Some(name) =
            dynamic_anchor(documents, node).filter(|name| !name.is_empty() || node == resource)
        {
            index.dynamic_anchors.entry(resource).or_default().push((name, node));
        }
        for keyword in documents.children(node) {
            match documents.key(keyword) {
                "const" | "enum" | "default" | "examples" => {}
                "properties" | "patternProperties" | "definitions" | "$defs" | "dependencies"
                | "dependentSchemas" => {
                    documents.children(keyword).try_for_each(|schema| {
                        self.index_schema(schema, resource, index, budget)
                    })?;
                }
                name if documents.is_array(node) || SchemaDraft::Unstated.asserts(name) => {
                    self.index_schema(keyword, resource, index, budget)?;
                }
                _ => index.deferred.push((keyword, resource)),
            }
        }
        Ok(())
    }
}

fn dynamic_anchor<'a>(documents: &'a Documents, node: JsonId) -> Option<&'a str> {
    let recursive = documents.get(node, "$recursiveAnchor").map(|flag| documents.value(flag));
    let named = documents.get(node, "$dynamicAnchor").and_then(|name| documents.as_str(name));
    named.or(matches!(recursive, Some(Value::Bool(true))).then_some(""))
}

/// Resolves `reference`, which has no fragment, against `base`.
fn join(base: &Iri<String>, reference: &str, budget: &mut Budget) -> Result<Option<Iri<String>>> {
    budget.spend(8 + (base.as_str().len() + reference.len()) / BYTES_PER_UNIT)?;
    let resolved = IriRef::parse(reference).ok().and_then(|it| it.resolve_against(base).ok());
    Ok(resolved.map(|uri| uri.normalize()))
}
