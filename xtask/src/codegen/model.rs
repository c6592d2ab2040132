//! The interface as one host language sees it. Nothing here knows any language's syntax.

use std::collections::{BTreeMap, BTreeSet};

pub struct Api {
    pub doc: String,
    pub functions: Vec<Callable>,
    pub classes: Vec<Class>,
    pub records: Vec<Record>,
    pub enums: Vec<Enum>,
    pub unions: Vec<Union>,
    /// What each custom type holds, if the host takes that in its place.
    pub unwrapped: BTreeMap<String, Type>,
    /// The types that the host passes in, with all their parts.
    pub inputs: BTreeSet<Type>,
    /// The types that the host gets back, with all their parts.
    pub outputs: BTreeSet<Type>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Boolean,
    Unsigned {
        bits: u8,
    },
    String,
    Bytes,
    /// The caller's array, lent for one call.
    Lent(Array),
    Optional(Box<Type>),
    List(Box<Type>),
    /// Its keys are strings.
    Map(Box<Type>),
    Class(String),
    Record(String),
    Enum(String),
    Union(String),
    /// The host converts it and declares it by hand, under this name, unless it is unwrapped.
    Custom(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Array {
    /// Of 32-bit words.
    Mask,
    Logits,
}

pub struct Class {
    pub name: String,
    pub doc: String,
    pub members: Vec<Callable>,
    /// Whether the host's own code extends it.
    pub is_base: bool,
    /// Whether it is compared and hashed by value.
    pub has_equality: bool,
}

pub struct Callable {
    /// In snake case.
    pub name: String,
    /// Its name in the facade.
    pub rust_name: String,
    /// Empty if only its role exposes it.
    pub doc: String,
    pub kind: Kind,
    pub parameters: Vec<Field>,
    pub returns: Option<Type>,
    pub throws: bool,
    pub is_getter: bool,
    /// Whether it changes its object.
    pub mutates: bool,
    /// Whether the host reports the warnings of the object that it returns.
    pub warns: bool,
    pub effort: Effort,
    pub role: Option<Role>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Kind {
    Function,
    /// The class's own constructor.
    Constructor(String),
    /// A named constructor of the class.
    Factory(String),
    Method,
}

#[derive(PartialEq, Eq)]
pub enum Effort {
    Brief,
    /// It must be able to run while the host does other things.
    Worker,
    /// Its caller waits for it, but the host's other threads need not.
    Unlocked,
    /// Its `try_` twin is brief, and when that gives up the named method does the long part.
    Warmup(String),
}

/// A part that a member plays in the host's own protocols.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Clone,
    Length,
    Footprint,
    Pickle,
    Unpickle,
    Warnings,
}

/// A parameter, or a field of a record.
#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub doc: String,
    pub ty: Type,
    pub default: Option<Literal>,
    pub is_borrowed: bool,
}

#[derive(Clone)]
pub enum Literal {
    Null,
    Boolean(bool),
    Unsigned(u64),
    EmptyList,
    Variant { of: String, name: String },
}

pub struct Record {
    pub name: String,
    pub doc: String,
    pub fields: Vec<Field>,
    /// Whether a host that spreads it into arguments also takes them by position.
    pub is_positional: bool,
}

pub struct Enum {
    pub name: String,
    pub doc: String,
    pub variants: Vec<Variant>,
}

pub struct Variant {
    pub name: String,
    pub doc: String,
    /// The string that stands for it in the host.
    pub value: String,
}

/// An object of any one of several classes.
pub struct Union {
    pub name: String,
    /// Each variant's name, and the class of its one field, `value`.
    pub variants: Vec<(String, String)>,
}

impl Api {
    pub fn record(&self, name: &str) -> &Record {
        self.records.iter().find(|it| it.name == name).expect("UniFFI resolved the name")
    }

    pub fn enumeration(&self, name: &str) -> &Enum {
        self.enums.iter().find(|it| it.name == name).expect("UniFFI resolved the name")
    }

    pub fn union(&self, name: &str) -> &Union {
        self.unions.iter().find(|it| it.name == name).expect("UniFFI resolved the name")
    }

    /// The record, if `ty` is one of options: every field has a default, so a caller may omit it.
    pub fn options(&self, ty: &Type) -> Option<&Record> {
        let Type::Record(name) = ty else { return None };
        Some(self.record(name)).filter(|record| record.is_options())
    }

    /// The string that stands for a variant in the host.
    pub fn variant_value(&self, of: &str, name: &str) -> &str {
        let variant = self.enumeration(of).variants.iter().find(|it| it.name == name);
        &variant.expect("defaults were checked on reading").value
    }

    /// The class that `callable` returns and its member that has the warnings, if it reports them.
    pub fn warnings_of(&self, callable: &Callable) -> Option<(&Class, &Callable)> {
        let (true, Some(Type::Class(name))) = (callable.warns, &callable.returns) else {
            return None;
        };
        let class = self.classes.iter().find(|it| it.name == *name)?;
        Some((class, class.with_role(Role::Warnings)?))
    }

    pub fn custom_types(&self) -> impl Iterator<Item = &str> {
        self.inputs.union(&self.outputs).filter_map(|ty| match ty {
            Type::Custom(name) => Some(&**name),
            _ => None,
        })
    }

    pub fn callables(&self) -> impl Iterator<Item = &Callable> {
        self.classes.iter().flat_map(|class| &class.members).chain(&self.functions)
    }
}

impl Class {
    pub fn with_role(&self, role: Role) -> Option<&Callable> {
        self.members.iter().find(|member| member.role == Some(role))
    }

    pub fn public_members(&self) -> impl Iterator<Item = &Callable> {
        self.members.iter().filter(|member| member.is_public())
    }

    pub fn constructor(&self) -> Option<&Callable> {
        self.members.iter().find(|member| matches!(member.kind, Kind::Constructor(_)))
    }
}

impl Callable {
    pub fn is_public(&self) -> bool {
        !self.doc.is_empty()
    }

    /// The name of the array that it borrows, and of the glue's function that lends such arrays.
    pub fn loan(&self) -> Option<(&str, &'static str)> {
        self.parameters.iter().find_map(|parameter| match parameter.ty {
            Type::Lent(Array::Mask) => Some((&*parameter.name, "lend_mask")),
            Type::Lent(Array::Logits) => Some((&*parameter.name, "lend_logits")),
            _ => None,
        })
    }
}

impl Field {
    pub fn is_lent(&self) -> bool {
        matches!(self.ty, Type::Lent(_))
    }
}

impl Record {
    pub fn is_options(&self) -> bool {
        self.fields.iter().all(|field| field.default.is_some())
    }
}

impl Union {
    pub fn classes(&self) -> impl Iterator<Item = &str> {
        self.variants.iter().map(|(_, class)| &**class)
    }
}
