//! Doc comments, and the `@tags` in them that say what UniFFI's language cannot.

use anyhow::{Result, bail, ensure};

/// The languages that a tag may name.
const HOSTS: [&str; 3] = ["python", "node", "c"];

/// A doc comment as it applies to one host. `@tag[host] argument` applies to that host alone.
pub struct Comment {
    pub text: String,
    tags: Vec<(String, String)>,
    /// Whether `@only` names other hosts.
    pub is_excluded: bool,
}

impl Comment {
    /// Fails on a tag that is not among `known`.
    pub fn parse(docstring: Option<&str>, host: &str, known: &[&str]) -> Result<Self> {
        let (mut text, mut tags, mut is_excluded) = (Vec::new(), Vec::new(), false);
        for line in docstring.unwrap_or_default().lines() {
            let Some(tag) = line.strip_prefix('@') else {
                text.push(line);
                continue;
            };
            let (tag, argument) = tag.split_once(' ').unwrap_or((tag, ""));
            let (tag, scope) = match tag.strip_suffix(']').and_then(|it| it.split_once('[')) {
                Some((tag, scope)) => (tag, known_host(scope)?),
                None => (tag, host),
            };
            ensure!(known.contains(&tag), "@{tag} is not one of the tags for this item: {known:?}");
            if tag == "only" {
                let hosts = argument.split(' ').map(known_host).collect::<Result<Vec<_>>>()?;
                is_excluded = !hosts.contains(&host);
            } else if scope == host {
                tags.push((tag.to_owned(), argument.to_owned()));
            }
        }
        Ok(Self { text: text.join("\n").trim().to_owned(), tags, is_excluded })
    }

    pub fn argument(&self, tag: &str) -> Option<&str> {
        self.tags.iter().find(|(name, _)| name == tag).map(|(_, argument)| &**argument)
    }

    pub fn has(&self, tag: &str) -> bool {
        self.argument(tag).is_some()
    }
}

fn known_host(name: &str) -> Result<&str> {
    if !HOSTS.contains(&name) {
        bail!("{name:?} is not one of the hosts: {HOSTS:?}");
    }
    Ok(name)
}
