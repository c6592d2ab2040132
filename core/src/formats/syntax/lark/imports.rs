//! `%import`. What a grammar imports is copied into its tree, with all that it leads to. Only the
//! definitions that are asked for get names there, and a module's `%ignore`s stay behind.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;

use super::{LarkParser, common};
use crate::formats::ast::{Ast, AstId, AstNode, Definition, DefinitionKind, ExprKind, TokenIds};
use crate::formats::fault::{At, Fallible, Span};
use crate::limits::Budget;
use crate::util::meter;

/// One definition that is wanted from a module.
pub(super) struct Import<'a> {
    source: Span,
    original: Name<'a>,
    alias: Name<'a>,
}

type Name<'a> = (&'a str, Span);

impl<'a> LarkParser<'a, '_> {
    /// `module.name`, `module.name -> alias` or `module (name, ...)`. The module may have dots.
    pub(super) fn import(&mut self) -> Fallible<()> {
        let start = self.cursor.offset();
        // With no files, a relative import names the same modules as any other.
        self.cursor.take(".");
        let mut path = Vec::new();
        while path.is_empty() || self.cursor.take(".") {
            self.patterns.check_limits(start)?;
            path.push(self.name()?);
        }
        let module = |path: &[Name]| Vec::from_iter(path.iter().map(|it| it.0)).join(".");
        let span = self.cursor.since(start);
        if self.cursor.take("(") {
            let module = module(&path);
            loop {
                let name = self.name()?;
                self.import_as((&module, span), name, name)?;
                if !self.cursor.take(",") {
                    return self.cursor.expect(")");
                }
            }
        }
        let Some(original) = path.pop().filter(|_| !path.is_empty()) else {
            return Err(self.cursor.expected("`.` and a name, or names in parentheses"));
        };
        let alias = if self.cursor.take("->") { self.name()? } else { original };
        self.import_as((&module(&path), span), original, alias)
    }

    fn import_as(
        &mut self,
        (module, place): Name,
        original: Name<'a>,
        alias: Name<'a>,
    ) -> Fallible<()> {
        self.patterns.check_limits(place.start)?;
        meter::hold(module.len());
        if !self.scope.imported.insert((module.to_owned(), original.0, alias.0)) {
            return Ok(());
        }
        if let Some(source) = self.context.library.module(module) {
            self.scope.imports.push(Import { source, original, alias });
            return Ok(());
        }
        let regexes = common::module(module).ok_or_else(|| {
            place.invalid(format!(
                "there is no module called {module}; no file is read, so pass its source among \
                 the imports"
            ))
        })?;
        let ((original, at), (name, span)) = (original, alias);
        let regex = regexes(original)
            .ok_or_else(|| at.invalid(format!("{module} has no terminal called {original}")))?;
        let language = self.patterns.translate_builtin(regex, at)?;
        let body = self.ast.leaf(ExprKind::Pattern(language), at);
        self.ast.define(Definition::new(name, DefinitionKind::Terminal, body), span).map(drop)
    }

    pub(super) fn copy_imports(&mut self) -> Fallible<()> {
        let mut imports = std::mem::take(&mut self.scope.imports);
        imports.sort_by_key(|import| import.source.start);
        for wanted in imports.chunk_by(|a, b| a.source == b.source) {
            let module = self.module(&wanted[0])?;
            copy(&module, wanted, &mut self.ast, &mut self.cursor.budget())?;
        }
        Ok(())
    }

    /// In Lark, to extend a terminal of `common` also changes the others that are made with it.
    pub(super) fn check_extensions_of_common(&self) -> Fallible<()> {
        if self.scope.amendments.is_empty() || self.context.library.module("common").is_some() {
            return Ok(());
        }
        let imported = self.scope.imported.iter().filter(|it| it.0 == "common");
        let originals: BTreeMap<&str, &str> = imported.map(|it| (it.2, it.1)).collect();
        let aliases: BTreeMap<&str, &str> =
            originals.iter().map(|(&alias, &original)| (original, alias)).collect();
        for extension in self.scope.amendments.iter().filter(|it| !it.replaces) {
            let name = extension.definition.name;
            let Some(&part) = originals.get(name) else { continue };
            if let Some((_, whole)) = aliases.iter().find(|it| common::is_made_with(it.0, part)) {
                return Err(extension.span.unsupported(format!(
                    "in Lark, extending {name} also changes {whole}, which here it cannot; define \
                     {whole} in the grammar in place of importing it"
                )));
            }
        }
        Ok(())
    }

    /// The tree that `import` is from, with its names resolved.
    fn module(&mut self, import: &Import) -> Fallible<Rc<Ast<'a>>> {
        let Import { source, original: (name, span), .. } = *import;
        if let Some(known) = self.modules.get(&source.start) {
            let message = || format!("importing {name} leads back to the module that imports it");
            return known.clone().ok_or_else(|| span.invalid(message()));
        }
        self.modules.insert(source.start, None);
        let mut module = self.attached(source)?;
        module.resolve_names()?;
        let module = Rc::<Ast>::from(module);
        self.modules.insert(source.start, Some(Rc::clone(&module)));
        Ok(module)
    }
}

#[inline(never)] // Kept out of the call frames that nesting repeats.
fn copy<'a>(
    module: &Ast<'a>,
    wanted: &[Import<'a>],
    ast: &mut Ast<'a>,
    budget: &mut Budget,
) -> Fallible<()> {
    // Each new definition has its body's node in the module, until that has been copied.
    let (mut definitions, mut unfinished) = (HashMap::default(), Vec::new());
    for &Import { original: (original, at), alias: (name, span), .. } in wanted {
        let missing = || at.invalid(format!("the module has no definition of {original}"));
        let id = module.find(original).ok_or_else(missing)?;
        let defined = ast.define(Definition { name, ..module[id] }, span)?;
        definitions.entry(id).or_insert(defined);
        unfinished.push(defined);
    }
    let nodes = module.post_order(unfinished.iter().map(|&id| ast[id].body), |_| true);
    let mut copies = HashMap::<AstId, AstId>::default();
    for &node in &nodes {
        budget.spend(1).at(wanted[0].original.1)?;
        meter::hold(bytes_outside(&module[node]));
        let kind = match module[node].kind {
            ExprKind::Use(id) => ExprKind::Use(*definitions.entry(id).or_insert_with(|| {
                let hidden = ast.derive(module[id]);
                unfinished.push(hidden);
                hidden
            })),
            ref kind => kind.clone(),
        };
        copies.insert(node, ast.leaf(kind, module[node].span));
    }
    for node in nodes {
        ast[copies[&node]].operands = module[node].operands.iter().map(|it| copies[it]).collect();
    }
    for id in unfinished {
        ast[id].body = copies[&ast[id].body];
    }
    Ok(())
}

/// The memory that a copy of a node takes beside its own. Terms are shared.
fn bytes_outside(node: &AstNode) -> usize {
    let of_kind = match &node.kind {
        ExprKind::Literal(bytes) => bytes.len(),
        ExprKind::Slot(slot) => size_of_val(&**slot) + slot.name.len(),
        ExprKind::Tokens(tokens) => match &tokens.ids {
            TokenIds::Listed(ranges) => size_of_val(&**tokens) + size_of_val(&ranges[..]),
            _ => size_of_val(&**tokens),
        },
        _ => 0,
    };
    meter::block(of_kind) + size_of_val(&node.operands[..])
}
