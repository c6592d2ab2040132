//! What compiled programs rely on, one fact to a line, so that a change that breaks them is noticed.

use anyhow::{Result, ensure};

use super::layout::{Growth, Layout, fields};
use super::{Library, declaration, header};
use crate::codegen::text::join;

pub const PATH: &str = "c/generated.abi";

pub(super) fn text(Library { api, functions, compounds }: &Library) -> String {
    let constants = api.enums.iter().flat_map(header::constants);
    let mut facts = Vec::from_iter(constants.map(|(_, name, number)| format!("{name} = {number}")));
    for layout in compounds {
        let Layout::Record(record, growth) = layout else { continue };
        let name = layout.c_value();
        let members =
            fields(api, record).map(|(it, layout)| declaration(&layout.c_type(), &it.name));
        match growth {
            Growth::Fixed => facts.push(format!("{name} {{ {} }}", join(members, "; ", |it| it))),
            Growth::Counted | Growth::Indirect => {
                facts.extend(members.enumerate().map(|(at, it)| format!("{name}[{at}]: {it}")));
            }
        }
    }
    facts.extend(functions.iter().map(|function| {
        format!("{}({})", function.name, join(header::signature(function), ", ", |(ty, _)| ty))
    }));
    facts.sort();
    facts.join("\n") + "\n"
}

/// Facts may be added, but none may go.
pub fn ensure_kept(old: &str, new: &str) -> Result<()> {
    let facts = old.lines().filter(|line| !line.starts_with("//"));
    let lost: Vec<_> = facts.filter(|&fact| !new.lines().any(|line| line == fact)).collect();
    ensure!(
        lost.is_empty(),
        "compiled C programs rely on:\n  {}\nAdd fields and variants last, and add a function rather \
         than change one. To break those programs, delete {PATH} and run this again.",
        lost.join("\n  ")
    );
    Ok(())
}
