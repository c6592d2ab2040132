//! The chat template that came with a tokenizer. It is never run: it only shows the model's family.

use serde_json::Value;

use super::Vocab;

/// Of several named templates, transformers takes the first of these for a chat with tools.
const NAMES: [&str; 2] = ["tool_use", "default"];

impl Vocab {
    /// The chat template of the model, if the vocabulary was given one.
    pub fn chat_template(&self) -> Option<&str> {
        self.0.chat_template.as_deref()
    }
}

/// The template that `given` is, or holds if it is JSON. No template is JSON itself.
pub(super) fn template_in(given: &str) -> Option<Box<str>> {
    let template: Box<str> = match serde_json::from_str(given.trim_start_matches('\u{feff}')) {
        Ok(json @ (Value::Array(_) | Value::Object(_))) => {
            among_named(json.get("chat_template").unwrap_or(&json))?.into()
        }
        _ => given.into(),
    };
    Some(template).filter(|it| !it.is_empty())
}

fn among_named(templates: &Value) -> Option<&str> {
    let named = |name: &str| match templates {
        Value::Array(list) => list.iter().find(|it| it["name"] == name)?["template"].as_str(),
        _ => templates[name].as_str(),
    };
    templates.as_str().or_else(|| NAMES.into_iter().find_map(named))
}

#[cfg(test)]
mod tests {
    use super::template_in;

    #[test]
    fn the_template_for_tools_is_found_in_every_form() {
        for given in [
            "{{ x }}",
            r#"{"default": "y", "tool_use": "{{ x }}"}"#,
            r#"[{"name": "rag", "template": "y"}, {"name": "default", "template": "{{ x }}"}]"#,
            r#"{"eos_token": "</s>", "chat_template": "{{ x }}"}"#,
            "\u{feff}{\"chat_template\": \"{{ x }}\"}\r\n",
            r#"{"chat_template": [{"name": "tool_use", "template": "{{ x }}"}]}"#,
        ] {
            assert_eq!(template_in(given).as_deref(), Some("{{ x }}"), "{given}");
        }
        assert_eq!(template_in(r#"{"eos_token": "</s>", "chat_template": null}"#), None);
    }
}
