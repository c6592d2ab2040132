//! Small helpers for writing source text.

/// Each item as text, with `separator` between them.
pub fn join<T>(
    items: impl IntoIterator<Item = T>,
    separator: &str,
    render: impl FnMut(T) -> String,
) -> String {
    items.into_iter().map(render).collect::<Vec<_>>().join(separator)
}

/// `text` with `prefix` before each line. A blank line gets no trailing space.
pub fn indent(prefix: &str, text: &str) -> String {
    join(text.lines(), "\n", |line| format!("{prefix}{line}").trim_end().to_owned())
}

/// `head(items)tail`, on one line if it is short and otherwise with an item on each.
pub fn parenthesized(head: &str, items: &[String], tail: &str, step: &str) -> String {
    let line = format!("{head}({}){tail}", items.join(", "));
    if line.len() <= 92 {
        return line;
    }
    format!("{head}(\n{}){tail}", join(items, "", |item| format!("{step}{item},\n")))
}
