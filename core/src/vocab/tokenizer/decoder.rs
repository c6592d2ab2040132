//! From a tokenizer's pieces to their bytes, by the steps that its `decoder` lists.

use serde_json::Value;

use super::unsupported;
use crate::error::Result;

/// Each replacement passes over every piece, and works on what the one before made.
const MOST_REPLACEMENTS: usize = 16;
/// How many times as long they may make a piece.
const MOST_GROWTH: usize = 16;

/// A decoder under which a text is the bytes of its tokens, end to end. Any other is refused.
#[derive(Default)]
pub(super) struct Decoder<'a> {
    /// Made in each piece, in order.
    replacements: Vec<(&'a str, &'a str)>,
    /// Whether `<0xE4>` is one byte.
    has_byte_fallback: bool,
    /// Whether each character stands for one byte.
    is_byte_level: bool,
    /// Whether the steps so far have joined the pieces, so that the next sees the whole text.
    is_fused: bool,
}

impl<'a> Decoder<'a> {
    pub fn read(decoder: &'a Value, has_byte_fallback: bool) -> Result<Self> {
        let mut this = Self { has_byte_fallback, ..Self::default() };
        this.add(decoder, "/decoder")?;
        let lengthen = |growth: usize, (from, to): &(&str, &str)| {
            growth.saturating_mul(to.len().div_ceil(from.len()).max(1))
        };
        if this.replacements.len() > MOST_REPLACEMENTS
            || this.replacements.iter().fold(1, lengthen) > MOST_GROWTH
        {
            let message = format!(
                "there can be at most {MOST_REPLACEMENTS} replacements, and they can make a token at \
                 most {MOST_GROWTH} times as long"
            );
            return Err(unsupported("/decoder", message));
        }
        Ok(this)
    }

    /// The JSON parser has bounded the depth.
    fn add(&mut self, step: &'a Value, pointer: &str) -> Result<()> {
        let refuse = |why: &str| unsupported(pointer, why.to_owned());
        let Some(kind) = step["type"].as_str() else {
            return Err(refuse("the tokenizer names no decoder, so its tokens' bytes are unknown"));
        };
        match (kind, self.is_fused) {
            ("Sequence", _) => {
                let steps = step["decoders"].as_array();
                let steps = steps.ok_or_else(|| refuse("a Sequence needs a list of decoders"))?;
                for (index, step) in steps.iter().enumerate() {
                    self.add(step, &format!("{pointer}/decoders/{index}"))?;
                }
            }
            ("Fuse", _) => self.is_fused = true,
            ("ByteLevel", false) => (self.is_byte_level, self.is_fused) = (true, true),
            ("ByteFallback", false) => self.has_byte_fallback = true,
            ("Metaspace", false) => {
                let mark = step["replacement"].as_str().unwrap_or("▁");
                if mark.is_empty() {
                    return Err(refuse("Metaspace needs a character to replace"));
                }
                self.replacements.push((mark, " "));
            }
            ("Replace", false) => {
                let texts = step["pattern"]["String"].as_str().zip(step["content"].as_str());
                let texts = texts.filter(|(pattern, _)| !pattern.is_empty());
                self.replacements.push(texts.ok_or_else(|| refuse("only text can be replaced"))?);
            }
            // It drops the space that encoding put before the text, which is not a token's doing.
            ("Strip", true) if step["content"] == " " && step["stop"] == 0 => {}
            ("Strip", _) => {
                return Err(refuse("only spaces before the whole text can be stripped"));
            }
            ("ByteLevel" | "ByteFallback" | "Metaspace" | "Replace", true) => {
                return Err(refuse(&format!(
                    "{kind} would work across tokens, which are joined by now"
                )));
            }
            _ => {
                return Err(refuse(&format!(
                    "the decoder {kind} is not supported: those that give each token bytes of its \
                     own are ByteLevel, Metaspace, Replace, ByteFallback, Fuse and Strip"
                )));
            }
        }
        Ok(())
    }

    pub fn piece(&self, piece: &str) -> Vec<u8> {
        if let Some(byte) = fallback_byte(piece).filter(|_| self.has_byte_fallback) {
            return vec![byte];
        }
        let text = self.replaced(piece);
        let bytes = self.is_byte_level.then(|| text.chars().map(stood_for).collect()).flatten();
        bytes.unwrap_or_else(|| text.into_bytes())
    }

    /// Added tokens are matched in the text before its bytes get their stand-ins.
    pub fn added_token(&self, content: &str) -> Vec<u8> {
        if self.is_byte_level { self.replaced(content).into_bytes() } else { self.piece(content) }
    }

    fn replaced(&self, piece: &str) -> String {
        self.replacements.iter().fold(piece.to_owned(), |text, (from, to)| text.replace(from, to))
    }
}

fn fallback_byte(piece: &str) -> Option<u8> {
    let digits = piece.strip_prefix("<0x")?.strip_suffix('>')?;
    u8::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 2)
}

/// In byte-level BPE a visible Latin-1 character stands for its own byte. The other 68 bytes have the
/// characters from U+0100 on, in order.
fn stood_for(character: char) -> Option<u8> {
    let byte = match u32::from(character) {
        code @ (0x21..=0x7E | 0xA1..=0xAC | 0xAE..=0xFF) => code,
        code @ 0x100..=0x120 => code - 0x100,
        code @ 0x121..=0x142 => code - 0x121 + 0x7F,
        0x143 => 0xAD,
        _ => return None,
    };
    Some(byte as u8)
}
