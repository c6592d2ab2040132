//! What `regex-syntax` will spend on a bracketed class. It cannot be stopped, so that is paid ahead.

use std::convert::Infallible;

use regex_syntax::ast::{self, Ast, ClassSetBinaryOp, ClassSetItem};

/// About the ranges in a large Unicode table.
const TABLE_RANGES: usize = 1000;
/// Folding the case of a part visits each of its scalars, and `\p{L}` has 140,000.
const WORK_PER_FOLD: usize = 50_000;

pub(super) fn class_work(class: &Ast, ignore_case: bool) -> usize {
    let Ok(Parts { items, tables, folds }) = ast::visit(class, Parts::default());
    // Each item is merged into all the ranges before it.
    let ranges = items / 2 + TABLE_RANGES * tables.min(1);
    let folding = if ignore_case { folds.saturating_mul(WORK_PER_FOLD) } else { 0 };
    (items.saturating_mul(ranges) / 16)
        .saturating_add(tables * TABLE_RANGES)
        .saturating_add(folding)
}

#[derive(Default)]
struct Parts {
    items: usize,
    tables: usize,
    /// The parts whose case is folded before that of the whole.
    folds: usize,
}

impl ast::Visitor for Parts {
    type Output = Self;
    type Err = Infallible;

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), Infallible> {
        use ClassSetItem::{Bracketed, Perl, Unicode};
        self.items += 1;
        self.tables += usize::from(matches!(item, Unicode(_) | Perl(_)));
        self.folds += usize::from(matches!(item, Unicode(_) | Bracketed(_)));
        Ok(())
    }

    fn visit_class_set_binary_op_pre(&mut self, _: &ClassSetBinaryOp) -> Result<(), Infallible> {
        self.folds += 2;
        Ok(())
    }

    fn finish(self) -> Result<Self, Infallible> {
        Ok(self)
    }
}
