//! Lazy terminals, which are marked for [`priority`](crate::formats::priority) to find.

use super::{AstLowering, WantedMatches};
use crate::formats::SourceContext;
use crate::formats::ast::{AstId, ExprKind};
use crate::formats::fault::{At, Fallible};
use crate::formats::priority::Lazy;
use crate::regex::Regex;

impl<'a> AstLowering<'_, 'a> {
    pub(super) fn add_lazy_terminals(&mut self, context: &mut SourceContext<'a>) -> Fallible<()> {
        if context.fusing.is_free() {
            return Ok(());
        }
        for node in self.ast.reachable().into_iter().chain(self.ast.ignored.iter().copied()) {
            let body = self.ast.used(node).map_or(node, |used| used.body);
            let (span, operands) = (self.ast[body].span, &self.ast[body].operands);
            let ExprKind::Lazy(name) = self.ast[body].kind else { continue };
            if self.lazy_units.contains_key(&body) {
                continue;
            }
            let stop = operands.get(1).map(|&stop| self.scalars(stop)).transpose()?;
            let lazy = Lazy::new(name, span, self.scalars(body)?, stop);
            let terminal = self.terminal(body, WantedMatches::Whole).at(span)?;
            let unit = self.builder.lazy_unit(terminal, context.lazies.len() as u32);
            context.lazies.push(lazy);
            self.lazy_units.insert(body, unit);
        }
        Ok(())
    }

    fn scalars(&mut self, node: AstId) -> Fallible<Regex> {
        let language = self.terminals.language(self.ast, node, &mut self.builder.solver.budget)?;
        Ok(language.over_scalars().expect("Lark has no raw bytes").clone())
    }
}
