//! Qwen's parser drops one line break at each end of a string, if one is there.
//!
//! So a text is allowed if what is left of it is valid. `\n\n` is the empty string, and a string that
//! starts with a line break is written with two.

use crate::json_schema::lexicon::{Lexicon, as_length};
use crate::lexer::may_hold;
use crate::regex::{Count, Regex};

/// The texts that leave `text`, each as what comes before it and what comes after.
pub(super) fn line_breaks_around(text: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let options = |is_needed: bool| ["\n", ""].into_iter().take(if is_needed { 1 } else { 2 });
    let ends = options(text.ends_with('\n'));
    options(text.starts_with('\n')).flat_map(move |start| ends.clone().map(move |end| (start, end)))
}

/// The texts that leave a raw string in `language`.
pub(super) fn with_line_breaks(language: &Regex, lexicon: &Lexicon) -> Regex {
    let Some(length) = as_length(language) else {
        let raw = lexicon.raw(language);
        return if may_hold(&raw, '\n'.into()) { exactly(raw) } else { loosely(raw) };
    };
    // Text that is long enough without two of its characters stays valid whichever the parser drops.
    // That spares all but the shortest strings the slower, exact term.
    let with_length = |count| lexicon.raw(&Regex::any_text()).sized(count);
    if length.min == 0 {
        return loosely(with_length(length));
    }
    let long = Count { min: length.min.saturating_add(2), ..length };
    let short = Count { max: length.max.min(long.min - 1), ..length };
    loosely(with_length(long)).or(exactly(with_length(short)))
}

/// For a language whose words stay in it if they lose a line break at either end.
fn loosely(language: Regex) -> Regex {
    let line_break = Regex::text("\n").optional();
    Regex::sequence([line_break.clone(), language, line_break])
}

fn exactly(language: Regex) -> Regex {
    let (line_break, any) = (Regex::text("\n"), Regex::any_text());
    let without_last = language.clone().minus(any.clone().then(line_break.clone()));
    let ended = language.then(line_break.clone()).or(without_last);
    line_break.clone().then(ended.clone()).or(ended.minus(line_break.then(any)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lexer::Solver;
    use crate::limits::Limits;
    use crate::style::ArgumentStyle;

    #[test]
    fn a_text_is_allowed_if_the_parser_leaves_a_word() {
        let lexicon = Lexicon::new(ArgumentStyle::Qwen, &[], Vec::new());
        let solver = &mut Solver::new(Limits::default().compile_budget());
        let lengths = [(0, Some(2)), (1, None), (2, Some(3)), (1, Some(4))];
        let lengths = lengths.map(|(min, max)| Regex::any_text().with_length(min, max));
        for language in lengths.into_iter().chain([Regex::text("a\n").star(), Regex::text("a")]) {
            let with_line_breaks = with_line_breaks(&language, &lexicon);
            for bits in 1..256_u32 {
                let letter = |place: u32| if bits >> place & 1 == 0 { 'a' } else { '\n' };
                let text: String = (0..bits.ilog2()).map(letter).collect();
                let left = text.strip_prefix('\n').unwrap_or(&text);
                let left = left.strip_suffix('\n').unwrap_or(left);
                assert_eq!(
                    solver.matches(&with_line_breaks, &text),
                    solver.matches(&language, left)
                );
            }
        }
    }
}
