//! Lark's templates. Each distinct use becomes a rule.

use foldhash::HashMap;

use crate::formats::ast::{
    Ast, AstId, Definition, DefinitionId, DefinitionKind, ExprKind, OperandIds,
};
use crate::formats::fault::{At, Fallible, Span};
use crate::limits::Budget;

/// The work of copying a node, with all that later passes spend on the copy.
const WORK_PER_NODE: usize = 32;

pub(super) fn expand(ast: &mut Ast, budget: &mut Budget) -> Fallible<()> {
    if !ast.node_ids().any(|node| matches!(ast[node].kind, ExprKind::Instance)) {
        return Ok(());
    }
    let plain =
        ast.definition_ids().filter(|&id| !matches!(ast[id].role, DefinitionKind::Template(_)));
    let pending = plain.map(|id| (id, OperandIds::new())).collect();
    let mut expansion = Expansion { ast, budget, instances: HashMap::default(), pending };
    for index in 0..expansion.ast.ignored.len() {
        expansion.ast.ignored[index] = expansion.substitute(expansion.ast.ignored[index], &[])?;
    }
    while let Some((rule, arguments)) = expansion.pending.pop() {
        expansion.ast[rule].body = expansion.substitute(expansion.ast[rule].body, &arguments)?;
    }
    Ok(())
}

struct Expansion<'e, 'a> {
    ast: &'e mut Ast<'a>,
    budget: &'e mut Budget,
    /// The node that names each instance. Leaves are never copied, so a template that passes its
    /// own arguments to itself finds the instance that it is in.
    instances: HashMap<(DefinitionId, OperandIds), AstId>,
    /// The definitions whose bodies still hold parameters, with the arguments for them.
    pending: Vec<(DefinitionId, OperandIds)>,
}

impl Expansion<'_, '_> {
    /// `node` with `arguments` for its parameters, and rules for its uses of templates.
    fn substitute(&mut self, node: AstId, arguments: &[AstId]) -> Fallible<AstId> {
        let (mut operands, span) = (self.ast[node].operands.clone(), self.ast[node].span);
        self.budget.spend(WORK_PER_NODE).at(span)?;
        for operand in &mut operands {
            *operand = self.substitute(*operand, arguments)?;
        }
        match self.ast[node].kind {
            ExprKind::Parameter(index) => Ok(arguments[index]),
            ExprKind::Instance => self.instance(operands[0], operands[1..].into(), span),
            _ if operands == self.ast[node].operands => Ok(node),
            _ => Ok(self.ast.node(self.ast[node].kind.clone(), operands, span)),
        }
    }

    #[inline(never)] // Kept out of the call frames that nesting repeats.
    fn instance(&mut self, template: AstId, arguments: OperandIds, span: Span) -> Fallible<AstId> {
        let ExprKind::Use(template) = self.ast[template].kind else {
            return Err(span.invalid("only a template takes arguments"));
        };
        let (Definition { name, role, body, .. }, given) = (self.ast[template], arguments.len());
        match role {
            DefinitionKind::Template(wanted) if wanted == given => {}
            DefinitionKind::Template(wanted) => {
                return Err(span.invalid(format!("{name} takes {wanted} arguments, not {given}")));
            }
            _ => return Err(span.invalid(format!("{name} is not a template"))),
        }
        Ok(*self.instances.entry((template, arguments.clone())).or_insert_with(|| {
            let rule = self.ast.derive(Definition::new(name, DefinitionKind::Rule, body));
            self.pending.push((rule, arguments));
            self.ast.leaf(ExprKind::Use(rule), span)
        }))
    }
}
