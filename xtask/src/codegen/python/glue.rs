//! The PyO3 side of the package.

use super::{docstring, literal, signature};
use crate::codegen::facade;
use crate::codegen::model::{Api, Callable, Class, Effort, Enum, Field, Kind};
use crate::codegen::model::{Record, Role, Type, Union};
use crate::codegen::text::{indent, join};

const PRELUDE: &str = "
#![allow(clippy::too_many_arguments, clippy::redundant_closure, clippy::unit_arg)]

use std::sync::Arc;

use glrmask_ffi::{self as ffi, Place};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::error::{OrRaise, wrong_type};
use crate::interrupt::detach_interruptibly;
use crate::lift::{Keyword, Lift, choose, lend_logits, lend_mask};
use crate::lower::{Lower, PythonClass};
use crate::warnings::warn;
use crate::{Object, protocols};
";

pub fn module(api: &Api) -> String {
    let mut items = vec![PRELUDE.to_owned(), register(api)];
    items.extend(api.functions.iter().map(|it| callable(api, it)));
    items.extend(api.classes.iter().map(|it| class(api, it)));
    items.extend(api.records.iter().map(|it| record(api, it)));
    items.extend(api.enums.iter().map(|it| enumeration(api, it)));
    items.extend(api.unions.iter().map(union));
    items.join("\n\n")
}

fn register(api: &Api) -> String {
    let classes = join(&api.classes, "", |it| format!("module.add_class::<{}>()?;", it.name));
    let functions =
        join(&api.functions, "", |Callable { name, rust_name, is_getter, .. }| match is_getter {
            true => format!("module.add({name:?}, {rust_name}(module.py())?)?;"),
            false => format!("module.add_function(wrap_pyfunction!({rust_name}, module)?)?;"),
        });
    format!(
        "pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {{
            {classes} {functions} Ok(())
        }}"
    )
}

fn class(api: &Api, class: &Class) -> String {
    let (name, doc) = (&class.name, indent("/// ", &class.doc));
    let subclass = if class.is_base { ", subclass" } else { "" };
    let equality = if class.has_equality { ", eq, hash" } else { "" };
    let derive = if class.has_equality { "#[derive(PartialEq, Hash)]" } else { "" };
    let is_needed = |it: &&Callable| {
        it.is_public() || !matches!(it.role, Some(Role::Footprint | Role::Warnings))
    };
    let members = join(class.members.iter().filter(is_needed), "\n\n", |it| callable(api, it));
    let protocols = protocols(class).join("\n\n");
    format!(
        "{doc}
        #[pyclass(module = \"glrmask\", frozen, weakref{subclass}{equality})] {derive}
        struct {name}(Arc<ffi::{name}>);

        #[pymethods]
        impl {name} {{ {members}\n\n{protocols} }}

        impl Lift for Arc<ffi::{name}> {{
            fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {{
                let object = value.cast::<{name}>().map_err(|_| wrong_type(value, place, {name:?}))?;
                Ok(Arc::clone(&object.get().0))
            }}
        }}

        impl Lower for Arc<ffi::{name}> {{
            fn lower(self, py: Python<'_>) -> PyResult<Object<'_>> {{
                {name}(self).into_bound_py_any(py)
            }}
        }}"
    )
}

/// The special methods that follow from the class's tags and its members' roles.
fn protocols(class: &Class) -> Vec<String> {
    const SELF: &str = "<'py>(this: &Bound<'py, Self>";
    const RETURNS: &str = ") -> PyResult<Object<'py>>";
    let mut methods = vec![format!(
        "fn __repr__{SELF}{RETURNS} {{ protocols::repr(this.as_any(), &this.get().0) }}"
    )];
    if class.is_base {
        methods.push(
            "#[new] #[pyo3(signature = (base, /))]
            fn share(base: &Self) -> Self { Self(Arc::clone(&base.0)) }"
                .into(),
        );
    }
    if let Some(Callable { rust_name, .. }) = class.with_role(Role::Length) {
        methods.push(format!("fn __len__(&self) -> usize {{ self.0.{rust_name}() as usize }}"));
    }
    if let Some(Callable { name, .. }) = class.with_role(Role::Clone) {
        let body = format!("{RETURNS} {{ this.call_method0({name:?}) }}");
        methods.push(format!("fn __copy__{SELF}{body}"));
        methods.push(format!(
            "#[pyo3(signature = (_memo, /))] fn __deepcopy__{SELF}, _memo: &Object<'py>{body}"
        ));
    }
    if let (Some(save), Some(load)) =
        (class.with_role(Role::Pickle), class.with_role(Role::Unpickle))
    {
        let read = if save.is_getter { "getattr" } else { "call_method0" };
        let loader = match load.kind {
            Kind::Constructor(_) => "this.get_type()".to_owned(),
            _ => format!("this.get_type().getattr({:?})?", python_name(load)),
        };
        methods.push(format!(
            "fn __reduce__{SELF}{RETURNS} {{
                ({loader}, (this.{read}({:?})?,)).into_bound_py_any(this.py())
            }}",
            python_name(save)
        ));
    }
    methods
}

fn python_name(callable: &Callable) -> String {
    format!("{}{}", if callable.is_public() { "" } else { "_" }, callable.name)
}

fn callable(api: &Api, callable: &Callable) -> String {
    let declare = |it: &Field| match it.default {
        Some(_) => format!("{}: Keyword<'py>", it.name),
        None => format!("{}: &Object<'py>", it.name),
    };
    let parameters = signature(api, callable, declare).into_iter().filter(|item| item != "*");
    let parameters = join(parameters, ", ", |item| item);
    let (receiver, this) = match callable.kind {
        Kind::Method => ("&self,", "let this = &self.0;"),
        _ => ("", ""),
    };
    let is_lifted = |it: &&Field| !it.is_lent();
    let lifts = join(callable.parameters.iter().filter(is_lifted), "", |it| {
        format!("let {}: {} = {};", it.name, facade::type_name(&it.ty), lift(api, it))
    });
    let (returns, finish) = match callable.kind {
        Kind::Constructor(_) => ("Self", ".map(Self)"),
        _ => ("Object<'py>", "?.lower(py)"),
    };
    let warning = join(api.warnings_of(callable), "", |(_, Callable { rust_name, .. })| {
        format!(".and_then(|made| warn(py, made.{rust_name}()).map(|()| made))")
    });
    format!(
        "{doc}\n{attributes}
        fn {name}<'py>({receiver} py: Python<'py>, {parameters}) -> PyResult<{returns}> {{
            {this} {lifts} {outcome}.or_raise(py){warning}{finish}
        }}",
        doc = indent("/// ", &docstring(api, callable)),
        attributes = attributes(api, callable),
        name = callable.rust_name,
        outcome = outcome(callable),
    )
}

fn attributes(api: &Api, callable: &Callable) -> String {
    let with_default = |it: &Field, default: &dyn Fn(_) -> String| match it.default.clone() {
        Some(value) => format!("{}={}", it.name, default(value)),
        None => it.name.clone(),
    };
    let rust = signature(api, callable, |it| with_default(it, &|_| "Keyword::OMITTED".into()));
    let mut shown = signature(api, callable, |it| with_default(it, &|value| literal(api, &value)));
    if callable.kind == Kind::Method {
        shown.insert(0, "$self".into());
    }
    let (rust, shown) = (rust.join(", "), format!("({})", shown.join(", ")).replace('"', "'"));
    let signatures = format!("#[pyo3(signature = ({rust}))]\n#[pyo3(text_signature = {shown:?})]");
    let name = python_name(callable);
    match (&callable.kind, callable.is_getter) {
        (Kind::Function, true) => "#[allow(clippy::needless_lifetimes)]".into(),
        (_, true) => format!("#[getter({name})]"),
        (Kind::Constructor(_), _) => format!("#[new] {signatures}"),
        (Kind::Factory(_), _) => format!("#[staticmethod] #[pyo3(name = {name:?})] {signatures}"),
        (Kind::Function, _) => format!("#[pyfunction] #[pyo3(name = {name:?})] {signatures}"),
        (Kind::Method, _) => format!("#[pyo3(name = {name:?})] {signatures}"),
    }
}

fn lift(api: &Api, field: &Field) -> String {
    let name = &field.name;
    match (api.options(&field.ty), &field.default) {
        (Some(options), _) => {
            let fields =
                join(&options.fields, ", ", |it| format!("{}: {}", it.name, lift(api, it)));
            format!("ffi::{} {{ {fields} }}", options.name)
        }
        (None, Some(default)) => format!("{name}.lift_or({name:?}, {})?", facade::literal(default)),
        (None, None) => format!("Lift::lift({name}, Place::Argument({name:?}))?"),
    }
}

/// The call. An array is borrowed last.
fn outcome(callable: &Callable) -> String {
    let lending = |call: String| match callable.loan() {
        Some((name, lend)) => format!("{lend}({name}, {name:?}, |{name}| {call})?"),
        None => call,
    };
    let call = lending(facade::call(callable));
    match &callable.effort {
        Effort::Brief => call,
        Effort::Worker => format!("detach_interruptibly(py, || {call})?"),
        Effort::Unlocked => lending(format!("py.detach(|| {})", facade::call(callable))),
        Effort::Warmup(helper) => format!(
            "let attempt = {};
            if let Some(result) = attempt.or_raise(py)? {{ return result.lower(py); }}
            py.detach(|| ffi::contain(|| this.{helper}())).or_raise(py)?;
            {call}",
            lending(facade::attempt(callable))
        ),
    }
}

/// The body of a `lift` or a `lower` can use `CLASS`, the Python class called `name`.
fn conversions(name: &str, lift: Option<String>, lower: Option<String>) -> String {
    let class = |body: &str| match body.contains("CLASS") {
        true => format!("static CLASS: PythonClass = PythonClass::named({name:?});"),
        false => String::new(),
    };
    let lift = lift.map(|body| {
        format!(
            "impl Lift for ffi::{name} {{
                fn lift(value: &Object<'_>, place: Place<'_>) -> PyResult<Self> {{ {} {body} }}
            }}",
            class(&body)
        )
    });
    let lower = lower.map(|body| {
        format!(
            "impl Lower for ffi::{name} {{
                fn lower(self, py: Python<'_>) -> PyResult<Object<'_>> {{ {} {body} }}
            }}",
            class(&body)
        )
    });
    join(lift.into_iter().chain(lower), "\n\n", |item| item)
}

fn record(api: &Api, record: &Record) -> String {
    let (name, ty) = (&record.name, Type::Record(record.name.clone()));
    let lift = (api.inputs.contains(&ty) && !super::is_spread(api, record)).then(|| {
        let fields = join(&record.fields, ", ", |Field { name, .. }| {
            format!(
                "{name}: Lift::lift(&value.getattr({name:?})?, Place::Field(&place, {name:?}))?"
            )
        });
        format!(
            "if !value.is_instance(CLASS.get(value.py())?)? {{
                return Err(wrong_type(value, place, {name:?}));
            }}
            Ok(Self {{ {fields} }})"
        )
    });
    let lower = api.outputs.contains(&ty).then(|| {
        let fields = join(&record.fields, "", |it| format!("self.{}.lower(py)?,", it.name));
        format!("CLASS.get(py)?.call1(({fields}))")
    });
    conversions(name, lift, lower)
}

fn enumeration(api: &Api, enumeration: &Enum) -> String {
    let ty = Type::Enum(enumeration.name.clone());
    let lift = format!("choose(value, place, {})", facade::choices(enumeration));
    let lower = format!(
        "let value = {}; CLASS.get(py)?.call1((value,))",
        facade::variant_string(enumeration)
    );
    let (is_input, is_output) = (api.inputs.contains(&ty), api.outputs.contains(&ty));
    conversions(&enumeration.name, is_input.then_some(lift), is_output.then_some(lower))
}

fn union(union: &Union) -> String {
    let lift = facade::lift_union(union, |class| format!("value.is_instance_of::<{class}>()"));
    conversions(&union.name, Some(lift), None)
}
