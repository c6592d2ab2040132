//! Reasoning before any grammar, and finished replies taken apart.

use std::sync::Arc;

use foldhash::HashMap;

use super::source::Source;
use super::{Constraint, ConstraintState, Grammar};
use crate::error::{Error, ErrorKind, Location, Result};
use crate::linked::Linked;
use crate::options::{CompileOptions, Optimization};
use crate::tags::{self, Reasoning, Recognizer, Reply, ReplyForm, ToolOptions, ToolStyle};
use crate::vocab::{TokenId, Vocab};

impl Grammar {
    /// If this is a grammar of tools, the same with the style and reasoning that `options` give it.
    /// The two have to be made together: a call must not be able to pass for reasoning.
    pub(super) fn tools_under(&self, options: &CompileOptions) -> Result<Option<Self>> {
        let Source::Tools(text, own) = &self.0.source else { return Ok(None) };
        let given = options.reasoning.unwrap_or(Reasoning::Auto);
        let merged = ToolOptions {
            style: agreed("style", own.style, options.style, ToolStyle::Auto)?,
            reasoning: agreed("reasoning", own.reasoning, given, Reasoning::Auto)?,
            max_reasoning_tokens: agreed(
                "max_reasoning_tokens",
                own.max_reasoning_tokens,
                options.max_reasoning_tokens,
                None,
            )?,
            ..own.clone()
        };
        Ok(Some(Self::new(Source::Tools(Arc::clone(text), merged), None)))
    }
}

/// The value of an option that can be given both with the tools and when they are compiled.
fn agreed<T: PartialEq>(option: &str, of_tools: T, of_compile: T, open: T) -> Result<T> {
    if of_tools == open || of_tools == of_compile {
        return Ok(of_compile);
    }
    if of_compile == open {
        return Ok(of_tools);
    }
    let message = format!("the tools already have another {option}; give it in one place");
    Err(Error::new(ErrorKind::InvalidArgument, message))
}

impl Linked {
    /// The same language as the answer to the reasoning that `options` ask for, if they do.
    pub(super) fn after_reasoning(self, vocab: &Vocab, options: &CompileOptions) -> Result<Self> {
        let CompileOptions { style, reasoning, max_reasoning_tokens, ref limits, .. } = *options;
        let reasoning = reasoning.unwrap_or_default();
        let asks = options.reasoning.is_some() || max_reasoning_tokens.is_some();
        if self.reply.is_some() && (asks || style != ToolStyle::Auto) {
            let message = "this grammar is already that of a whole reply; give the reasoning and \
                           the style where it is made, before it is prepared or compiled";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        tags::ensure_bound_applies(reasoning, max_reasoning_tokens)?;
        if reasoning == Reasoning::None || self.cfg.is_empty() {
            return Ok(self);
        }
        self.ensure_closed()?;
        let answer = Arc::unwrap_or_clone(self.cfg);
        let whole = limits.with_stack(0, || {
            tags::after_reasoning(answer, style, reasoning, max_reasoning_tokens, limits, vocab)
                .map(Self::from)
        })?;
        limits.admit_grammar(whole.bytes_with(None))?;
        Ok(Self { warnings: self.warnings, ..whole })
    }
}

impl Constraint {
    /// Takes a finished reply apart into its reasoning, its text and its calls. Special tokens must
    /// be spelled out in it, and end tokens may be left at its end.
    ///
    /// ```
    /// use glrmask::{Grammar, ToolOptions, Vocab};
    ///
    /// let tools = r#"[{"name": "roll", "parameters": {"properties": {"sides": {}}}}]"#;
    /// let vocab = Vocab::new((0..=255).map(|byte| (u32::from(byte), [byte])))?;
    /// let grammar = Grammar::from_tools(tools, ToolOptions::default());
    /// let constraint = grammar.compile(&vocab, &Default::default())?;
    ///
    /// let text = r#"Here. <tool_call>{"name": "roll", "arguments": {"sides": 6}}</tool_call>"#;
    /// let reply = constraint.parse_reply(text)?;
    /// assert_eq!(reply.content.as_deref(), Some("Here."));
    /// assert_eq!(reply.tool_calls[0].arguments, r#"{"sides": 6}"#);
    /// # Ok::<(), glrmask::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Rejected`] if the constraint does not allow the reply, or it is cut short. Also
    /// if the constraint has neither tools nor reasoning, or a limit is passed.
    pub fn parse_reply(&self, mut text: &str) -> Result<Reply> {
        let form = self.reply_form()?;
        let _call = self.limits().begin_compile();
        self.limits().admit_length(text.len())?;
        let ends = self.any_end_tokens();
        let special = self.vocab().special_tokens().iter();
        let names: Vec<_> = special.filter(|it| !it.0.is_empty() && ends.contains(it.1)).collect();
        while let Some(shorter) = names.iter().find_map(|(name, _)| text.strip_suffix(*name)) {
            text = shorter;
        }
        let mut state = self.start();
        if !state.takes(text)? {
            self.refuse_text(text)?;
        }
        self.read_reply(form, text, &state)
    }

    /// Like [`parse_reply`](Self::parse_reply), from the tokens that were generated. Those from the
    /// first end token on are left out.
    ///
    /// # Errors
    ///
    /// Those of [`parse_reply`](Self::parse_reply).
    pub fn parse_tokens(&self, tokens: &[TokenId]) -> Result<Reply> {
        let (form, vocab) = (self.reply_form()?, self.vocab());
        let call = self.limits().begin_compile();
        let names: HashMap<_, _> = vocab.special_tokens().iter().map(|it| (*it.1, it.0)).collect();
        let (own_ends, mut state, mut bytes) = (self.end_tokens(), self.start(), Vec::new());
        for (place, &token) in tokens.iter().enumerate() {
            call.count_step()?;
            // The grammar may name one of the vocabulary's end tokens as a delimiter.
            if own_ends.contains(&token)
                || vocab.end_tokens().contains(&token) && state.validate_tokens(&[token])? == 0
            {
                break;
            }
            let within = |error: Error| error.within(&format!("the reply, at index {place}"));
            state.commit_token(token).map_err(within)?;
            let name = || names.get(&token).map(|name| name.as_bytes());
            bytes.extend_from_slice(vocab.bytes_of(token).or_else(name).unwrap_or_default());
            self.limits().admit_length(bytes.len())?;
        }
        self.read_reply(form, &String::from_utf8_lossy(&bytes), &state)
    }

    fn reply_form(&self) -> Result<&ReplyForm> {
        self.linked().reply.as_deref().ok_or_else(|| {
            let message = "only a constraint from tools, or with reasoning, can parse a reply";
            Error::new(ErrorKind::InvalidArgument, message)
        })
    }

    /// The constraint's own and the vocabulary's.
    fn any_end_tokens(&self) -> Vec<TokenId> {
        [&self.end_tokens(), self.vocab().end_tokens()].concat()
    }

    /// Fails at the first character that the constraint does not allow.
    fn refuse_text(&self, text: &str) -> Result<()> {
        let mut state = self.start();
        text.char_indices().try_for_each(|(offset, character)| {
            let taken = state.commit_bytes(&text.as_bytes()[offset..][..character.len_utf8()]);
            taken.map_err(|error| error.within("the reply").at(Location::in_text(text, offset)))
        })
    }

    /// `state` is that after `text`.
    fn read_reply(&self, form: &ReplyForm, text: &str, state: &ConstraintState) -> Result<Reply> {
        let mut is_finished = state.is_accepting();
        for end in self.any_end_tokens() {
            let mut ended = state.clone();
            is_finished |= ended.try_commit_tokens(&[end])? && ended.is_accepting();
        }
        if !is_finished {
            let message = format!("the reply is cut short: expected {}", state.expected()?);
            let end = Location::in_text(text, text.len());
            return Err(Error::new(ErrorKind::Rejected, message).at(end));
        }
        let limits = self.limits();
        let quickly = CompileOptions {
            optimization: Optimization::FastBuild,
            limits: *limits,
            ..CompileOptions::default()
        };
        let start = |cfg| {
            let linked = Linked::of(cfg, Vec::new());
            let source = Grammar::new(Source::Cfg(linked.clone()), None);
            Constraint::new(&source, linked, self.vocab(), &quickly).map(|it| it.start())
        };
        limits.with_stack(0, || form.read(text, self.start(), limits, start))
    }
}

impl Recognizer for ConstraintState {
    fn takes(&mut self, text: &str) -> Result<bool> {
        match self.commit_bytes(text.as_bytes()) {
            Err(error) if error.kind() == ErrorKind::Rejected => Ok(false),
            other => other.map(|()| true),
        }
    }

    fn is_finished(&self) -> bool {
        self.is_accepting()
    }
}
