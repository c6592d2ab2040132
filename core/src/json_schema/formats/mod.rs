//! The `format`s that are enforced. Those of strings are written from their RFCs' grammars.

mod numbers;
mod regex;

use std::sync::OnceLock;

pub(super) use numbers::range;

use super::pattern;
use crate::limits::{Budget, Limits};
use crate::regex::Regex;

/// To enforce a further format of strings, add its row.
const FORMATS: &[StringFormat] = &[
    StringFormat::new("date", || whole(&date())).or_perhaps(|| whole(YEAR_ZERO)),
    StringFormat::new("time", || whole(&time())).or_perhaps(|| whole(LEAP_SECOND)),
    StringFormat::new("date-time", || whole(&format!("{}[Tt]{}", date(), time())))
        .or_perhaps(|| whole(&disputed_date_time())),
    StringFormat::new("duration", || whole(&duration())),
    StringFormat::new("email", || whole(&mailbox(""))),
    StringFormat::new("idn-email", || whole(&mailbox(r"\u0080-\u{10FFFF}"))),
    StringFormat::new("hostname", || whole(&hostname()).with_length(0, Some(253))),
    StringFormat::new("ipv4", || whole(&ipv4())),
    StringFormat::new("ipv6", || whole(&ipv6())),
    StringFormat::new("uuid", || whole(&format!("{HEX}{{8}}(-{HEX}{{4}}){{3}}-{HEX}{{12}}"))),
    StringFormat::new("uuid1", || whole(&versioned_uuid(1))),
    StringFormat::new("uuid2", || whole(&versioned_uuid(2))),
    StringFormat::new("uuid3", || whole(&versioned_uuid(3))),
    StringFormat::new("uuid4", || whole(&versioned_uuid(4))),
    StringFormat::new("uuid5", || whole(&versioned_uuid(5))),
    StringFormat::new("uuid6", || whole(&versioned_uuid(6))),
    StringFormat::new("uuid7", || whole(&versioned_uuid(7))),
    StringFormat::new("uuid8", || whole(&versioned_uuid(8))),
    StringFormat::new("byte", || whole(&base64("+/"))),
    StringFormat::new("base64", || whole(&base64("+/"))),
    StringFormat::new("base64url", || whole(&base64("_-")))
        .or_perhaps(|| whole(UNPADDED_BASE64URL)),
    StringFormat::new("uri", || whole(&Identifier::URI.absolute())),
    StringFormat::new("uri-reference", || whole(&Identifier::URI.reference())),
    StringFormat::new("iri", || whole(&Identifier::IRI.absolute())),
    StringFormat::new("iri-reference", || whole(&Identifier::IRI.reference())),
    StringFormat::new("uri-template", || whole(&uri_template())),
    StringFormat::new("json-pointer", || whole(JSON_POINTER)),
    StringFormat::new("relative-json-pointer", || {
        whole(&format!(r"(0|[1-9]\d*)(#|{JSON_POINTER})"))
    }),
    StringFormat::new("regex", regex::subset).or_perhaps(regex::disputed),
];

struct StringFormat {
    name: &'static str,
    language: fn() -> Regex,
    /// Covers the strings that `language` leaves out, although some validators take them.
    disputed: fn() -> Regex,
}

impl StringFormat {
    const fn new(name: &'static str, language: fn() -> Regex) -> Self {
        Self { name, language, disputed: Regex::nothing }
    }

    const fn or_perhaps(self, disputed: fn() -> Regex) -> Self {
        Self { disputed, ..self }
    }
}

/// A term for each of [`FORMATS`], made when it is first needed.
type TermsByFormat = [OnceLock<Regex>; FORMATS.len()];

/// The strings of a format, or `None` if the format is an annotation.
pub(super) fn language(name: &str) -> Option<Regex> {
    static BUILT: TermsByFormat = [const { OnceLock::new() }; FORMATS.len()];
    let index = index_of(name)?;
    Some(BUILT[index].get_or_init(|| (FORMATS[index].language)().built_in()).clone())
}

/// Covers the strings that [`language`] leaves out, although some validators take them.
pub(super) fn disputed(name: &str) -> Regex {
    static BUILT: TermsByFormat = [const { OnceLock::new() }; FORMATS.len()];
    let Some(index) = index_of(name) else { return Regex::nothing() };
    BUILT[index].get_or_init(FORMATS[index].disputed).clone()
}

fn index_of(name: &str) -> Option<usize> {
    FORMATS.iter().position(|format| format.name == name)
}

/// The strings that the pattern `source` matches from end to end.
fn whole(source: &str) -> Regex {
    pattern::language(&format!("^({source})$"), 0, &Limits::default(), &mut Budget::unlimited())
        .expect("the built-in patterns are valid")
}

const HEX: &str = "[0-9A-Fa-f]";
const JSON_POINTER: &str = "(/([^/~]|~[01])*)*";
const YEAR_ZERO: &str = r"0000-\d\d-\d\d";
const LEAP_SECOND: &str = r"\d\d:\d\d:60(\.\d+)?[+-]\d\d:\d\d";
/// Many leave out the padding, but not every decoder does without it.
const UNPADDED_BASE64URL: &str = r"([\w-]{4})*[\w-]{2,3}";

/// RFC 3339, less the year 0000, which common date types cannot hold.
fn date() -> String {
    let year = r"([1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9])";
    let by_four = "(0[48]|[2468][048]|[13579][26])";
    let day = r"((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)";
    format!(r"({year}-{day}|(\d\d{by_four}|{by_four}00)-02-29)")
}

/// RFC 3339, with a leap second only where the offset is zero.
fn time() -> String {
    let (clock, fraction) = (r"([01]\d|2[0-3]):[0-5]\d", r"(\.\d+)?");
    format!(r"({clock}:[0-5]\d{fraction}([Zz]|[+-]{clock})|23:59:60{fraction}([Zz]|[+-]00:00))")
}

fn disputed_date_time() -> String {
    let (date, time) = (date(), time());
    format!("{YEAR_ZERO}[Tt]({time}|{LEAP_SECOND})|{date}[Tt]{LEAP_SECOND}")
}

/// RFC 3339, appendix A.
fn duration() -> String {
    let time = r"T(\d+H(\d+M(\d+S)?)?|\d+M(\d+S)?|\d+S)";
    format!(r"P((\d+Y(\d+M(\d+D)?)?|\d+M(\d+D)?|\d+D)({time})?|{time}|\d+W)")
}

/// RFC 5321, with RFC 6531's `extra` characters.
fn mailbox(extra: &str) -> String {
    let atom = format!("[A-Za-z0-9!#$%&'*+/=?^_`{{|}}~{extra}-]+");
    let quoted = format!(r#""([ !#-\[\]-~{extra}]|\\[ -~])*""#);
    let label = format!("[A-Za-z0-9{extra}]+(-+[A-Za-z0-9{extra}]+)*");
    format!(r"({atom}(\.{atom})*|{quoted})@({label}(\.{label})*|\[({}|IPv6:{})\])", ipv4(), ipv6())
}

/// RFC 9562: a UUID of the variant that has versions.
fn versioned_uuid(version: u8) -> String {
    format!("{HEX}{{8}}-{HEX}{{4}}-{version}{HEX}{{3}}-[89ABab]{HEX}{{3}}-{HEX}{{12}}")
}

/// RFC 4648, with padding. `signs` are the last two of the 64 digits.
fn base64(signs: &str) -> String {
    let digit = format!("[A-Za-z0-9{signs}]");
    format!("({digit}{{4}})*({digit}{{2}}==|{digit}{{3}}=)?")
}

/// RFC 1123.
fn hostname() -> String {
    let label = "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?";
    format!(r"{label}(\.{label})*")
}

fn ipv4() -> String {
    let octet = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)";
    format!(r"{octet}(\.{octet}){{3}}")
}

/// RFC 3986's form of RFC 4291: eight groups, or up to seven around one `::`.
fn ipv6() -> String {
    let group = format!("{HEX}{{1,4}}");
    let ending_in = |groups: u32| match groups {
        0 => String::new(),
        1 => group.clone(),
        _ => format!("({group}:){{{}}}({group}:{group}|{})", groups - 2, ipv4()),
    };
    let shortened = (0..=7).map(|after| match after {
        7 => format!("::{}", ending_in(7)),
        _ => format!("({group}(:{group}){{0,{}}})?::{}", 6 - after, ending_in(after)),
    });
    format!("({}|{})", ending_in(8), shortened.collect::<Vec<_>>().join("|"))
}

/// RFC 3986, or RFC 3987, which adds characters to it.
struct Identifier {
    unreserved: &'static str,
    in_query: &'static str,
}

impl Identifier {
    const URI: Self = Self { unreserved: "", in_query: "" };
    const IRI: Self = Self {
        unreserved: concat!(
            r"\xA0-\uD7FF\uF900-\uFDCF\uFDF0-\uFFEF\u{10000}-\u{1FFFD}\u{20000}-\u{2FFFD}",
            r"\u{30000}-\u{3FFFD}\u{40000}-\u{4FFFD}\u{50000}-\u{5FFFD}\u{60000}-\u{6FFFD}",
            r"\u{70000}-\u{7FFFD}\u{80000}-\u{8FFFD}\u{90000}-\u{9FFFD}\u{A0000}-\u{AFFFD}",
            r"\u{B0000}-\u{BFFFD}\u{C0000}-\u{CFFFD}\u{D0000}-\u{DFFFD}\u{E1000}-\u{EFFFD}",
        ),
        in_query: r"\uE000-\uF8FF\u{F0000}-\u{FFFFD}\u{100000}-\u{10FFFD}",
    };

    fn absolute(&self) -> String {
        format!("[A-Za-z][A-Za-z0-9+.-]*:{}", self.after_scheme(":@"))
    }

    fn reference(&self) -> String {
        format!("{}|{}", self.absolute(), self.after_scheme("@"))
    }

    /// `in_first_segment` are the signs allowed in the first segment of a path with no root.
    fn after_scheme(&self, in_first_segment: &str) -> String {
        let character = |signs: &str| {
            format!("([A-Za-z0-9._~!$&'()*+,;={}{signs}-]|%{HEX}{{2}})", self.unreserved)
        };
        let future = format!("[Vv]{HEX}+\\.[A-Za-z0-9._~!$&'()*+,;=:-]+");
        let host = format!(r"(\[({}|{future})\]|{}*)", ipv6(), character(""));
        let rooted = format!("(/{}*)?", character(":@/"));
        let authority = format!(r"//({}*@)?{host}(:\d*)?{rooted}", character(":"));
        let path = format!(
            "/({}{}*)?|{}+{rooted}",
            character(":@"),
            character(":@/"),
            character(in_first_segment)
        );
        let query = character(&format!(":@/?{}", self.in_query));
        format!(r"({authority}|{path})?(\?{query}*)?(#{}*)?", character(":@/?"))
    }
}

/// RFC 6570.
fn uri_template() -> String {
    let Identifier { unreserved, in_query } = Identifier::IRI;
    let escape = format!("%{HEX}{{2}}");
    let variable = format!(r"(\w|{escape})(\.?(\w|{escape}))*(:[1-9]\d{{0,3}}|\*)?");
    format!(
        r"([!#$&-;=?-\[\]_a-z~{unreserved}{in_query}]|{escape}|\{{[+#./;?&=,!@|]?{variable}(,{variable})*\}})*"
    )
}
