//! Lark: definitions and directives.

mod common;
mod expression;
mod llm;

use foldhash::HashMap;

use super::cursor::{Cursor, line_comment, white_space};
use super::pattern::Patterns;
use crate::formats::LarkProfile;
use crate::formats::ast::{Ast, Definition, Kind, Role};
use crate::formats::fault::{Fallible, Span};

pub(super) fn parse<'a>(
    cursor: Cursor<'a>,
    patterns: Patterns,
    profile: LarkProfile,
) -> Fallible<Ast<'a>> {
    let (ast, parameters) = (Ast::default(), HashMap::default());
    let mut parser = Parser { cursor, patterns, profile, ast, parameters, amendments: Vec::new() };
    while parser.skip_blank_lines() {
        parser.statement()?;
        if !matches!(parser.cursor.peek(), None | Some('\n')) {
            return Err(parser.cursor.expected("the end of the line"));
        }
    }
    let (mut ast, top) = (parser.ast, Span::default());
    parser.amendments.into_iter().try_for_each(|amendment| amendment.apply(&mut ast))?;
    let start = ast.find("start").ok_or_else(|| top.invalid("there is no rule called start"))?;
    ast.start = Some(ast.leaf(Kind::Use(start), top));
    Ok(ast)
}

/// A line break is trivia only after a backslash, or before a line that starts with `|`.
pub(super) fn trivia(text: &str) -> usize {
    let rest = match text.as_bytes().first() {
        Some(b'\n') => Some(&text[blank(text)..]).filter(|next| next.starts_with('|')),
        Some(b'\\') => text[1..].trim_start_matches([' ', '\t']).strip_prefix('\n'),
        Some(b'#' | b'/') => Some(&text[comment(text)..]),
        _ => Some(text.trim_start_matches([' ', '\t', '\r', '\x0C'])),
    };
    rest.map_or(0, |rest| text.len() - rest.len())
}

fn comment(text: &str) -> usize {
    line_comment(text, "//") + line_comment(text, "#")
}

/// The length of all the white space and comments that `text` starts with.
fn blank(text: &str) -> usize {
    let mut length = 0;
    while let more @ 1.. = white_space(&text[length..]) + comment(&text[length..]) {
        length += more;
    }
    length
}

struct Parser<'a, 'p> {
    cursor: Cursor<'a>,
    patterns: Patterns<'p>,
    profile: LarkProfile,
    ast: Ast<'a>,
    /// The index of each parameter of the template being read.
    parameters: HashMap<&'a str, usize>,
    /// They wait for the end, since what they amend may be imported further down.
    amendments: Vec<Amendment<'a>>,
}

/// An `%extend` or an `%override`.
struct Amendment<'a> {
    definition: Definition<'a>,
    span: Span,
    replaces: bool,
}

impl<'a> Amendment<'a> {
    fn apply(self, ast: &mut Ast<'a>) -> Fallible<()> {
        let Self { definition, span, replaces } = self;
        let name = definition.name;
        match ast.find(name) {
            None => Err(span.invalid(format!("{name} has no definition to change"))),
            Some(id) if replaces => {
                ast[id] = definition;
                Ok(())
            }
            Some(_) => ast.define_or_extend(definition, span),
        }
    }
}

impl<'a> Parser<'a, '_> {
    /// Returns whether a statement follows.
    fn skip_blank_lines(&mut self) -> bool {
        self.cursor.advance(blank(self.cursor.rest()));
        self.cursor.peek().is_some()
    }

    fn statement(&mut self) -> Fallible<()> {
        let start = self.cursor.offset();
        if !self.cursor.eat("%") {
            let (definition, span) = self.definition()?;
            return self.ast.define(definition, span).map(drop);
        }
        let (directive, span) = (self.cursor.name()?.0, self.cursor.since(start));
        match directive {
            "ignore" => self.choice().map(|terminal| self.ast.ignored.push(terminal)),
            "import" => self.import(),
            "declare" => self.declare(),
            "extend" | "override" => {
                let (definition, span) = self.definition()?;
                let replaces = directive == "override";
                self.amendments.push(Amendment { definition, span, replaces });
                Ok(())
            }
            "llguidance" => self.engine_options(span),
            _ => Err(span.syntax(format!("there is no directive %{directive}"))),
        }
    }

    /// A definition, and the span of its name.
    fn definition(&mut self) -> Fallible<(Definition<'a>, Span)> {
        // These marks and the priority shape Lark's trees, and leave the language alone.
        self.cursor.eat_while(|next| matches!(next, '?' | '!'));
        let (name, span) = self.cursor.name()?;
        let mut role = Role::by_case(name);
        if role == Role::Rule && self.cursor.take("{") {
            self.template_parameters()?;
            role = Role::Template(self.parameters.len());
        }
        if self.cursor.take(".") {
            _ = self.cursor.take("-") || self.cursor.take("+");
            self.cursor.number::<u64>()?;
        }
        let is_lazy = self.cursor.sees("[") && self.attributes()?;
        self.cursor.expect(":")?;
        let mut body = self.choice()?;
        if is_lazy {
            body = self.ast.node(Kind::Shortest, [body], self.ast[body].span);
            role = if role == Role::Rule { Role::Terminal } else { role };
        }
        self.parameters = HashMap::default();
        Ok((Definition { name, role, body }, span))
    }

    fn template_parameters(&mut self) -> Fallible<()> {
        while self.parameters.is_empty() || self.cursor.take(",") {
            let (name, span) = self.cursor.name()?;
            if self.parameters.insert(name, self.parameters.len()).is_some() {
                return Err(span.invalid(format!("the parameter {name} is repeated")));
            }
        }
        self.cursor.expect("}")
    }

    fn declare(&mut self) -> Fallible<()> {
        loop {
            let (name, span) = self.cursor.name()?;
            self.patterns.check_limits(span.start)?;
            let body = self.ast.leaf(Kind::Declared, span);
            self.ast.define(Definition { name, role: Role::Terminal, body }, span)?;
            if self.cursor.peek_name().is_none() {
                return Ok(());
            }
        }
    }

    fn import(&mut self) -> Fallible<()> {
        if !self.cursor.take_keyword("common") {
            return Err(self.cursor.here().unsupported(
                "only `common` can be imported, as no file is read; paste the definitions in",
            ));
        }
        if self.cursor.take(".") {
            let original = self.cursor.name()?;
            let alias = if self.cursor.take("->") { self.cursor.name()? } else { original };
            return self.import_as(original, alias);
        }
        self.cursor.expect("(")?;
        loop {
            let name = self.cursor.name()?;
            self.import_as(name, name)?;
            if !self.cursor.take(",") {
                return self.cursor.expect(")");
            }
        }
    }

    fn import_as(&mut self, original: (&str, Span), alias: (&'a str, Span)) -> Fallible<()> {
        let ((original, at), (name, span)) = (original, alias);
        let regex = common::regex_of(original)
            .ok_or_else(|| at.invalid(format!("common has no terminal called {original}")))?;
        let language = self.patterns.translate_builtin(regex, at)?;
        let body = self.ast.leaf(Kind::Pattern(language), at);
        self.ast.define(Definition { name, role: Role::Terminal, body }, span).map(drop)
    }
}
