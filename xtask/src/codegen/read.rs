//! Reads the definition with UniFFI's parser. What the generators cannot express is an error here.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use heck::ToKebabCase;
use uniffi_meta::{self as meta, LiteralMetadata, Metadata, PassBy, UniffiTraitMetadata};

use super::model::{Api, Array, Callable, Class, Effort, Enum, Field, Kind, Literal};
use super::model::{Record, Role, Type, Union, Variant};
use super::tags::Comment;

/// The interface that calls throw. Each host has an exception of its own for it.
const ERROR: &str = "Error";

/// What a host makes of the definition's `[Custom]` types.
#[derive(PartialEq, Eq)]
pub enum Customs {
    ByHand,
    Unwrapped,
}

pub fn read(definition: &str, host: &str, customs: Customs) -> Result<Api> {
    let group = uniffi_udl::parse_udl(definition, "glrmask_ffi")?;
    let reader = Reader { items: &group.items, host };
    let mut api = Api {
        doc: reader.comment(&group.namespace_docstring, &[])?.text,
        functions: Vec::new(),
        classes: Vec::new(),
        records: Vec::new(),
        enums: Vec::new(),
        unions: Vec::new(),
        unwrapped: BTreeMap::new(),
        inputs: BTreeSet::new(),
        outputs: BTreeSet::new(),
    };
    for item in &group.items {
        match item {
            Metadata::Func(it) => {
                api.functions.extend(reader.function(it).context(it.name.clone())?)
            }
            Metadata::Object(it) => api.classes.push(reader.class(it).context(it.name.clone())?),
            Metadata::Record(it) => api.records.push(reader.record(it).context(it.name.clone())?),
            Metadata::Enum(it) if is_union(it) => {
                api.unions.push(union(it).context(it.name.clone())?)
            }
            Metadata::Enum(it) => api.enums.push(reader.enumeration(it).context(it.name.clone())?),
            Metadata::Constructor(_) | Metadata::Method(_) | Metadata::UniffiTrait(_) => {}
            Metadata::CustomType(it) if customs == Customs::Unwrapped => {
                let held = reader.ty(&it.builtin).context(it.name.clone())?;
                api.unwrapped.insert(it.name.clone(), held);
            }
            Metadata::CustomType(_) => {}
            other => bail!("this kind of item is not supported: {other:?}"),
        }
    }
    keep_what_is_used(&mut api);
    for callable in api.callables().filter(|it| it.warns) {
        let (name, has_warnings) = (&callable.name, api.warnings_of(callable).is_some());
        ensure!(
            has_warnings,
            "{name}: @warns needs a result that has a member with @role warnings"
        );
    }
    Ok(api)
}

fn keep_what_is_used(api: &mut Api) {
    let parameters = api.callables().flat_map(|it| &it.parameters).map(|it| &it.ty);
    let inputs = with_parts(api, parameters.collect());
    let outputs = with_parts(api, api.callables().flat_map(|it| &it.returns).collect());
    let is_used = |ty: Type| inputs.contains(&ty) || outputs.contains(&ty);
    api.classes.retain(|it| it.name != ERROR);
    api.records.retain(|it| is_used(Type::Record(it.name.clone())));
    api.enums.retain(|it| is_used(Type::Enum(it.name.clone())));
    api.unions.retain(|it| is_used(Type::Union(it.name.clone())));
    (api.inputs, api.outputs) = (inputs, outputs);
}

fn with_parts<'a>(api: &'a Api, mut pending: Vec<&'a Type>) -> BTreeSet<Type> {
    let mut found = BTreeSet::new();
    while let Some(ty) = pending.pop() {
        match ty {
            _ if !found.insert(ty.clone()) => {}
            Type::Optional(part) | Type::List(part) | Type::Map(part) => pending.push(part),
            Type::Record(name) => pending.extend(api.record(name).fields.iter().map(|it| &it.ty)),
            Type::Custom(name) => pending.extend(api.unwrapped.get(name)),
            _ => {}
        }
    }
    found
}

struct Reader<'a> {
    items: &'a BTreeSet<Metadata>,
    host: &'a str,
}

/// What UniFFI's functions, constructors and methods have in common.
struct Signature<'a> {
    name: &'a str,
    docstring: &'a Option<String>,
    inputs: &'a [meta::FnParamMetadata],
    throws: &'a Option<meta::Type>,
    is_async: bool,
}

macro_rules! signature {
    ($item:ident) => {
        Signature {
            name: &$item.name,
            docstring: &$item.docstring,
            inputs: &$item.inputs,
            throws: &$item.throws,
            is_async: $item.is_async,
        }
    };
}

impl Reader<'_> {
    fn comment(&self, docstring: &Option<String>, tags: &[&str]) -> Result<Comment> {
        Comment::parse(docstring.as_deref(), self.host, tags)
    }

    fn function(&self, function: &meta::FnMetadata) -> Result<Option<Callable>> {
        self.callable(signature!(function), Kind::Function, function.return_type.as_ref())
    }

    fn class(&self, object: &meta::ObjectMetadata) -> Result<Class> {
        let (name, comment) = (&object.name, self.comment(&object.docstring, &["base"])?);
        let (mut members, mut has_equality) = (Vec::new(), false);
        for item in self.items {
            match item {
                Metadata::Constructor(it) if it.self_name == *name => {
                    let kind = if it.is_primary() { Kind::Constructor } else { Kind::Factory };
                    let member = self.callable(signature!(it), kind(name.clone()), None);
                    members.extend(member.context(it.name.clone())?);
                }
                Metadata::Method(it) if it.self_name == *name => {
                    let member =
                        self.callable(signature!(it), Kind::Method, it.return_type.as_ref());
                    members.extend(member.context(it.name.clone())?);
                }
                Metadata::UniffiTrait(it @ UniffiTraitMetadata::Eq { .. }) => {
                    has_equality |= it.self_name() == name;
                }
                _ => {}
            }
        }
        let is_base = comment.has("base");
        Ok(Class { name: name.clone(), doc: comment.text, members, is_base, has_equality })
    }

    /// `None` if this host does not have it.
    fn callable(
        &self,
        signature: Signature,
        kind: Kind,
        returns: Option<&meta::Type>,
    ) -> Result<Option<Callable>> {
        let tags = [
            "only", "name", "getter", "worker", "unlocked", "warmup", "logits", "role", "mutates",
            "warns",
        ];
        let comment = self.comment(signature.docstring, &tags)?;
        if comment.is_excluded {
            return Ok(None);
        }
        let role = comment.argument("role").map(role).transpose()?;
        let usual_name = if role == Some(Role::Clone) { "clone" } else { signature.name };
        let array = if comment.has("logits") { Array::Logits } else { Array::Mask };
        let parameter =
            |it: &meta::FnParamMetadata| self.parameter(it, array).context(it.name.clone());
        let callable = Callable {
            name: comment.argument("name").unwrap_or(usual_name).to_owned(),
            rust_name: signature.name.to_owned(),
            parameters: signature.inputs.iter().map(parameter).collect::<Result<_>>()?,
            returns: match &kind {
                Kind::Constructor(class) | Kind::Factory(class) => Some(Type::Class(class.clone())),
                Kind::Function | Kind::Method => returns.map(|ty| self.ty(ty)).transpose()?,
            },
            throws: signature.throws.is_some(),
            is_getter: comment.has("getter"),
            mutates: comment.has("mutates"),
            warns: comment.has("warns"),
            effort: match (
                comment.has("worker"),
                comment.has("unlocked"),
                comment.argument("warmup"),
            ) {
                (false, false, None) => Effort::Brief,
                (true, false, None) => Effort::Worker,
                (false, true, None) => Effort::Unlocked,
                (false, false, Some(helper)) => Effort::Warmup(helper.to_owned()),
                _ => bail!("@worker, @unlocked and @warmup exclude each other"),
            },
            doc: comment.text,
            kind,
            role,
        };
        ensure!(!signature.is_async, "tag it @worker instead of making it [Async]");
        ensure!(callable.is_public() || role.is_some(), "it needs a doc comment");
        ensure!(
            !callable.is_getter || callable.parameters.is_empty(),
            "a getter has no parameters"
        );
        ensure!(
            callable.effort != Effort::Worker || callable.loan().is_none(),
            "a worker cannot borrow the caller's array"
        );
        Ok(Some(callable))
    }

    fn parameter(&self, parameter: &meta::FnParamMetadata, array: Array) -> Result<Field> {
        Ok(Field {
            name: parameter.name.clone(),
            doc: String::new(),
            ty: match (&parameter.pass_by, &parameter.ty) {
                (PassBy::MutRef, meta::Type::Bytes) => Type::Lent(array),
                (PassBy::MutRef, _) => bail!("only bytes can be [ByMutRef]"),
                (_, ty) => self.ty(ty)?,
            },
            default: parameter.default.as_ref().map(|it| self.literal(it)).transpose()?,
            is_borrowed: matches!(parameter.pass_by, PassBy::Ref { .. }),
        })
    }

    fn record(&self, record: &meta::RecordMetadata) -> Result<Record> {
        let field = |field: &meta::FieldMetadata| {
            Ok(Field {
                name: field.name.clone(),
                doc: self.comment(&field.docstring, &[])?.text,
                ty: self.ty(&field.ty)?,
                default: field.default.as_ref().map(|it| self.literal(it)).transpose()?,
                is_borrowed: false,
            })
        };
        let comment = self.comment(&record.docstring, &["positional"])?;
        Ok(Record {
            name: record.name.clone(),
            fields: record.fields.iter().map(field).collect::<Result<_>>()?,
            is_positional: comment.has("positional"),
            doc: comment.text,
        })
    }

    fn enumeration(&self, enumeration: &meta::EnumMetadata) -> Result<Enum> {
        let variant = |variant: &meta::VariantMetadata| {
            let (name, comment) = (&variant.name, self.comment(&variant.docstring, &["name"])?);
            let value = comment.argument("name").map_or(name.to_kebab_case(), str::to_owned);
            Ok(Variant { name: name.clone(), doc: comment.text, value })
        };
        Ok(Enum {
            name: enumeration.name.clone(),
            doc: self.comment(&enumeration.docstring, &[])?.text,
            variants: enumeration.variants.iter().map(variant).collect::<Result<_>>()?,
        })
    }

    fn ty(&self, ty: &meta::Type) -> Result<Type> {
        Ok(match ty {
            meta::Type::Boolean => Type::Boolean,
            meta::Type::UInt16 => Type::Unsigned { bits: 16 },
            meta::Type::UInt32 => Type::Unsigned { bits: 32 },
            meta::Type::UInt64 => Type::Unsigned { bits: 64 },
            meta::Type::String => Type::String,
            meta::Type::Bytes => Type::Bytes,
            meta::Type::Optional { inner_type } => Type::Optional(self.ty(inner_type)?.into()),
            meta::Type::Sequence { inner_type } => Type::List(self.ty(inner_type)?.into()),
            meta::Type::Map { key_type, value_type } if **key_type == meta::Type::String => {
                Type::Map(self.ty(value_type)?.into())
            }
            meta::Type::Object { name, .. } => Type::Class(name.clone()),
            meta::Type::Record { name, .. } => Type::Record(name.clone()),
            meta::Type::Enum { name, .. } if is_union(self.find_enum(name)?) => {
                Type::Union(name.clone())
            }
            meta::Type::Enum { name, .. } => Type::Enum(name.clone()),
            meta::Type::Custom { name, .. } => Type::Custom(name.clone()),
            other => bail!("this type is not supported: {other:?}"),
        })
    }

    fn literal(&self, default: &meta::DefaultValueMetadata) -> Result<Literal> {
        let meta::DefaultValueMetadata::Literal(literal) = default else {
            bail!("a default must be written out");
        };
        Ok(match literal {
            LiteralMetadata::None => Literal::Null,
            LiteralMetadata::Boolean(value) => Literal::Boolean(*value),
            LiteralMetadata::UInt(value, ..) => Literal::Unsigned(*value),
            LiteralMetadata::EmptySequence => Literal::EmptyList,
            LiteralMetadata::Enum(name, meta::Type::Enum { name: of, .. }) => {
                let exists = self.find_enum(of)?.variants.iter().any(|it| it.name == *name);
                ensure!(exists, "{of} has no variant {name}");
                Literal::Variant { of: of.clone(), name: name.clone() }
            }
            other => bail!("this default is not supported: {other:?}"),
        })
    }

    fn find_enum(&self, name: &str) -> Result<&meta::EnumMetadata> {
        let found = self.items.iter().find_map(|item| match item {
            Metadata::Enum(it) if it.name == name => Some(it),
            _ => None,
        });
        found.with_context(|| format!("the enum {name} is not in this definition"))
    }
}

fn role(name: &str) -> Result<Role> {
    Ok(match name {
        "clone" => Role::Clone,
        "length" => Role::Length,
        "footprint" => Role::Footprint,
        "pickle" => Role::Pickle,
        "unpickle" => Role::Unpickle,
        "warnings" => Role::Warnings,
        _ => bail!("{name:?} is not a role"),
    })
}

fn is_union(enumeration: &meta::EnumMetadata) -> bool {
    enumeration.variants.iter().any(|variant| !variant.fields.is_empty())
}

fn union(enumeration: &meta::EnumMetadata) -> Result<Union> {
    let variant = |variant: &meta::VariantMetadata| match &variant.fields[..] {
        [meta::FieldMetadata { name, ty: meta::Type::Object { name: class, .. }, .. }]
            if name == "value" =>
        {
            Ok((variant.name.clone(), class.clone()))
        }
        _ => bail!("{} must hold one object, called value", variant.name),
    };
    let variants = enumeration.variants.iter().map(variant).collect::<Result<_>>()?;
    Ok(Union { name: enumeration.name.clone(), variants })
}
