//! GLRM's pragmas, which never affect matching.

use super::GlrmParser;
use crate::formats::ast::ExprKind;
use crate::formats::fault::Fallible;

impl GlrmParser<'_, '_> {
    pub(super) fn pragma(&mut self) -> Fallible<()> {
        if self.name()?.0 != "glrmask" {
            return self.skip_block();
        }
        self.cursor.expect("{")?;
        while !self.cursor.take("}") {
            self.keyword("lexer")?;
            self.keyword("group")?;
            self.name()?;
            self.cursor.expect("=")?;
            self.group_member()?;
            while self.cursor.take(",") {
                self.group_member()?;
            }
            self.cursor.take(";");
        }
        Ok(())
    }

    fn group_member(&mut self) -> Fallible<()> {
        if self.cursor.take("@") {
            return self.keyword("literals");
        }
        if !self.cursor.take("*") {
            let member = self.leaf()?;
            if !matches!(self.ast[member].kind, ExprKind::Literal(_)) {
                self.ast.hinted.push(member);
            }
        }
        Ok(())
    }

    /// Skips balanced braces, not counting those in strings, regexes and comments.
    fn skip_block(&mut self) -> Fallible<()> {
        let (opening, mut depth) = (self.cursor.here(), 1_usize);
        self.cursor.expect("{")?;
        while depth > 0 {
            let start = self.cursor.offset();
            match self.cursor.peek() {
                None => return Err(opening.syntax("this block is not closed")),
                Some('/') if self.cursor.sees("/*") => return Err(self.cursor.expected("`}`")),
                Some('/') => _ = self.cursor.delimited("regex")?,
                Some('"' | '\'') => _ = self.cursor.delimited("string")?,
                Some(other) => {
                    depth = depth + usize::from(other == '{') - usize::from(other == '}');
                    self.cursor.bump();
                }
            }
            self.cursor.end_word(start);
        }
        Ok(())
    }
}
