//! How each type crosses the boundary, and what C calls it.

use anyhow::{Result, bail};
use heck::ToSnakeCase;

use super::{Function, c_name, declaration};
use crate::codegen::model::{Api, Array, Field, Type};

#[derive(Clone, PartialEq, Eq)]
pub enum Layout<'a> {
    Boolean,
    Unsigned(u8),
    Enum(&'a str),
    String,
    Bytes,
    Lent(Array),
    Object(&'a str),
    Record(&'a str, Growth),
    /// A pointer that may be null.
    Optional(Box<Self>),
    List(Box<Self>),
    Map(Box<Self>),
    /// A union that is not itself a parameter, which [`Layout::ensure_passable`] refuses.
    Union,
}

/// How a struct can gain fields in a later release.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    /// Options: they are passed by pointer, and their first field counts the fields.
    Counted,
    /// Only the library makes one, and the caller only ever has a pointer to it.
    Indirect,
    /// It cannot, since the caller makes arrays of them.
    Fixed,
}

impl<'a> Layout<'a> {
    pub fn of(api: &'a Api, ty: &'a Type) -> Self {
        let boxed = |ty| Box::new(Self::of(api, ty));
        match ty {
            Type::Boolean => Self::Boolean,
            Type::Unsigned { bits } => Self::Unsigned(*bits),
            Type::Enum(name) => Self::Enum(name),
            Type::String => Self::String,
            Type::Bytes => Self::Bytes,
            Type::Lent(array) => Self::Lent(*array),
            Type::Class(name) => Self::Object(name),
            Type::Record(name) if api.options(ty).is_some() => Self::Record(name, Growth::Counted),
            Type::Record(name) if api.inputs.contains(ty) => Self::Record(name, Growth::Fixed),
            Type::Record(name) => Self::Record(name, Growth::Indirect),
            Type::Optional(inner) => Self::Optional(boxed(inner)),
            Type::List(item) => Self::List(boxed(item)),
            Type::Map(value) => Self::Map(boxed(value)),
            Type::Custom(name) => Self::of(api, &api.unwrapped[name]),
            Type::Union(_) => Self::Union,
        }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Boolean | Self::Unsigned(_) | Self::Enum(_))
    }

    /// Whether a value is a pointer even when it is not optional.
    pub fn is_pointer(&self) -> bool {
        matches!(self, Self::Object(_) | Self::Record(_, Growth::Counted | Growth::Indirect))
    }

    /// What is there if an optional value is.
    pub fn present(&self) -> &Self {
        if let Self::Optional(inner) = self { inner } else { self }
    }

    /// The C type of a field or an item.
    pub fn c_type(&self) -> String {
        match self {
            Self::Optional(inner) => pointer_to(&inner.c_value()),
            _ if self.is_pointer() => pointer_to(&self.c_value()),
            _ => self.c_value(),
        }
    }

    /// The C type of the value itself, whether or not it is reached through a pointer.
    pub fn c_value(&self) -> String {
        match self {
            Self::Boolean => "bool".into(),
            Self::Unsigned(bits) => format!("uint{bits}_t"),
            Self::Lent(Array::Mask) => "uint32_t".into(),
            Self::Lent(Array::Logits) => "float".into(),
            _ => c_name(&self.present().stem()),
        }
    }

    /// The C type of the items of a map whose values are `self`.
    pub fn c_entry(&self) -> String {
        c_name(&(self.stem() + "_entry"))
    }

    fn stem(&self) -> String {
        match self {
            Self::Boolean => "bool".into(),
            Self::Unsigned(bits) => format!("u{bits}"),
            Self::String => "string".into(),
            Self::Bytes => "bytes".into(),
            Self::Enum(name) | Self::Object(name) | Self::Record(name, _) => name.to_snake_case(),
            Self::Optional(inner) => format!("optional_{}", inner.stem()),
            Self::List(item) => item.stem() + "_list",
            Self::Map(value) => value.stem() + "_map",
            Self::Lent(_) | Self::Union => unreachable!("no other type holds one"),
        }
    }

    pub fn ensure_passable(&self, api: &'a Api) -> Result<()> {
        if self.with_parts(api).contains(&Self::Union) {
            bail!("C takes a union only as a parameter of its own");
        }
        Ok(())
    }

    pub fn ensure_returnable(&self, api: &'a Api) -> Result<()> {
        for part in self.with_parts(api) {
            match part {
                Self::Union | Self::Record(_, Growth::Counted) => {
                    bail!("C cannot return a union or options")
                }
                Self::Object(_) if part != *self.present() => {
                    bail!("C cannot return an object inside another value")
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Each comes after its own parts.
    fn with_parts(&self, api: &'a Api) -> Vec<Self> {
        let mut all = match self {
            Self::Optional(part) | Self::List(part) | Self::Map(part) => part.with_parts(api),
            Self::Record(name, _) => {
                fields(api, name).flat_map(|(_, layout)| layout.with_parts(api)).collect()
            }
            _ => Vec::new(),
        };
        all.push(self.clone());
        all
    }
}

pub fn fields<'a>(api: &'a Api, record: &str) -> impl Iterator<Item = (&'a Field, Layout<'a>)> {
    api.record(record).fields.iter().map(|field| (field, Layout::of(api, &field.ty)))
}

/// The records, lists and maps that need a struct, each after its parts. A list that is a parameter
/// needs none: it is passed as a pointer and a length.
pub fn compounds<'a>(api: &'a Api, functions: &[Function<'a>]) -> Vec<Layout<'a>> {
    let parameters = functions.iter().flat_map(|it| &it.parameters).map(|it| match &it.layout {
        Layout::List(item) => item,
        other => other,
    });
    let results = functions.iter().flat_map(|it| &it.returns);
    let mut found = Vec::new();
    for layout in parameters.chain(results).flat_map(|it| it.with_parts(api)) {
        let is_compound = matches!(layout, Layout::Record(..) | Layout::List(_) | Layout::Map(_));
        if is_compound && !found.contains(&layout) {
            found.push(layout);
        }
    }
    found
}

/// A pointer to a constant `ty`.
pub fn pointer_to(ty: &str) -> String {
    if ty.ends_with('*') { declaration(ty, "const *") } else { format!("const {ty} *") }
}
