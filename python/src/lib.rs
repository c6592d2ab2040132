//! The classes of the Python package. They convert and call; `_native.pyi` documents them.

mod convert;

use std::collections::BTreeMap;
use std::num::NonZeroU16;

use convert::{OrRaise, choice, entries, json_text, with_words};
use glrmask::{CompileOptions, JsonSchemaOptions, KeyOrder, OnUnsupported, TokenId, Whitespace};
use glrmask::{LarkOptions, LarkProfile, Lexing};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

#[pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use super::{Constraint, ConstraintState, Grammar, Vocab};

    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}

#[pyclass(module = "glrmask", frozen)]
struct Vocab(glrmask::Vocab);

#[pymethods]
impl Vocab {
    #[staticmethod]
    fn from_id_to_bytes(id_to_bytes: &Bound<'_, PyAny>) -> PyResult<Self> {
        let tokens: Vec<(TokenId, PyBackedBytes)> = entries(id_to_bytes)?;
        id_to_bytes.py().detach(|| glrmask::Vocab::new(tokens)).map(Self).or_raise()
    }

    #[staticmethod]
    fn from_dict(token_to_id: &Bound<'_, PyAny>) -> PyResult<Self> {
        let tokens: Vec<(PyBackedBytes, TokenId)> = entries(token_to_id)?;
        let by_id = tokens.into_iter().map(|(bytes, id)| (id, bytes));
        token_to_id.py().detach(|| glrmask::Vocab::new(by_id)).map(Self).or_raise()
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

#[pyclass(module = "glrmask", frozen)]
struct Grammar(glrmask::Grammar);

#[pymethods]
impl Grammar {
    #[staticmethod]
    #[pyo3(signature = (
        schema, *, whitespace = "flexible", key_order = "declared", additional_properties = true,
        check_formats = true, on_unsupported = "error", max_digits = None, resources = None,
    ))]
    #[expect(clippy::too_many_arguments)]
    fn from_json_schema(
        schema: &Bound<'_, PyAny>,
        whitespace: &str,
        key_order: &str,
        additional_properties: bool,
        check_formats: bool,
        on_unsupported: &str,
        max_digits: Option<NonZeroU16>,
        resources: Option<BTreeMap<String, Bound<'_, PyAny>>>,
    ) -> PyResult<Self> {
        use Whitespace::{Compact, Flexible, Spaced};
        let layouts = [("flexible", Flexible), ("compact", Compact), ("spaced", Spaced)];
        let orders = [("declared", KeyOrder::Declared), ("any", KeyOrder::Any)];
        let policies = [("error", OnUnsupported::Error), ("relax", OnUnsupported::Relax)];
        let resource = |(uri, schema)| Ok((uri, json_text(&schema)?.to_string()));
        let options = JsonSchemaOptions {
            whitespace: choice("whitespace", whitespace, &layouts)?,
            key_order: choice("key_order", key_order, &orders)?,
            additional_properties,
            check_formats,
            on_unsupported: choice("on_unsupported", on_unsupported, &policies)?,
            max_digits: max_digits.unwrap_or(JsonSchemaOptions::default().max_digits),
            resources: resources.into_iter().flatten().map(resource).collect::<PyResult<_>>()?,
        };
        Ok(Self(glrmask::Grammar::from_json_schema(&json_text(schema)?, options)))
    }

    #[staticmethod]
    fn from_glrm(source: &str) -> Self {
        Self(glrmask::Grammar::from_glrm(source))
    }

    #[staticmethod]
    fn from_ebnf(source: &str) -> Self {
        Self(glrmask::Grammar::from_ebnf(source))
    }

    #[staticmethod]
    #[pyo3(signature = (source, *, profile = "recognition", token_names = None, lexing = "longest"))]
    fn from_lark(
        source: &str,
        profile: &str,
        token_names: Option<BTreeMap<String, Bound<'_, PyAny>>>,
        lexing: &str,
    ) -> PyResult<Self> {
        let profiles = [("recognition", LarkProfile::Recognition), ("llm", LarkProfile::Llm)];
        let lexings = [("longest", Lexing::Longest), ("any", Lexing::Any)];
        let named = |(name, ids): (String, Bound<'_, PyAny>)| {
            Ok((name, ids.extract().map(|id| vec![id]).or_else(|_| ids.extract())?))
        };
        let options = LarkOptions {
            profile: choice("profile", profile, &profiles)?,
            token_names: token_names.into_iter().flatten().map(named).collect::<PyResult<_>>()?,
            lexing: choice("lexing", lexing, &lexings)?,
        };
        Ok(Self(glrmask::Grammar::from_lark(source, options)))
    }

    #[staticmethod]
    fn from_gbnf(source: &str) -> Self {
        Self(glrmask::Grammar::from_gbnf(source))
    }

    #[staticmethod]
    fn from_regex(pattern: &str) -> Self {
        Self(glrmask::Grammar::from_regex(pattern))
    }

    #[staticmethod]
    fn from_choices(choices: Vec<String>) -> Self {
        Self(glrmask::Grammar::from_choices(choices))
    }

    #[pyo3(signature = (vocab, *, optimization = "auto"))]
    fn compile(&self, py: Python<'_>, vocab: &Vocab, optimization: &str) -> PyResult<Constraint> {
        use glrmask::Optimization::{Auto, Balanced, FastBuild, FastRuntime};
        let modes = [
            ("auto", Auto),
            ("fast-build", FastBuild),
            ("balanced", Balanced),
            ("fast-runtime", FastRuntime),
        ];
        let optimization = choice("optimization", optimization, &modes)?;
        let options = CompileOptions { optimization, ..CompileOptions::default() };
        py.detach(|| self.0.compile(&vocab.0, &options)).map(Constraint).or_raise()
    }
}

#[pyclass(module = "glrmask", frozen)]
struct Constraint(glrmask::Constraint);

#[pymethods]
impl Constraint {
    fn start(&self) -> ConstraintState {
        ConstraintState(self.0.start())
    }

    fn mask_len(&self) -> usize {
        self.0.mask_len()
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.0.warnings().iter().map(ToString::to_string).collect()
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

#[pyclass(module = "glrmask")]
struct ConstraintState(glrmask::ConstraintState);

#[pymethods]
impl ConstraintState {
    #[pyo3(signature = (size = None))]
    fn mask<'py>(
        &self,
        py: Python<'py>,
        size: Option<usize>,
    ) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let mut flags = convert::flags(size.unwrap_or(self.0.constraint().extent() as usize))?;
        self.0.fill_flags(&mut flags).or_raise()?;
        Ok(PyArray1::from_vec(py, flags))
    }

    fn fill_mask(&self, bitmask: &Bound<'_, PyAny>) -> PyResult<()> {
        with_words(bitmask, |words| self.0.fill_mask(words))?.or_raise()
    }

    fn commit_token(&mut self, token_id: TokenId) -> PyResult<()> {
        self.0.commit_token(token_id).or_raise()
    }

    fn commit_bytes(&mut self, data: PyBackedBytes) -> PyResult<()> {
        self.0.commit_bytes(&data).or_raise()
    }

    fn is_accepting(&self) -> bool {
        self.0.is_accepting()
    }

    fn marker_events(&self) -> Vec<(u32, u64)> {
        self.0.marker_events().iter().map(|event| (event.id, event.byte_offset)).collect()
    }

    fn is_rejected(&self) -> bool {
        self.0.is_rejected()
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}
