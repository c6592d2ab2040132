//! Holds the modules to the order of the layers in `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

const PAGE: &str = include_str!("../../../docs/architecture.md");
const ENGINE: [&str; 3] = ["sequence", "mask", "parser"];
const FRONT_ENDS: [&str; 4] = ["tags", "formats", "json_schema", "pattern"];

/// From the top down.
fn layers() -> Vec<&'static str> {
    let table = PAGE.split_once("## Layers").unwrap().1.lines();
    let rows = table.skip_while(|it| !it.starts_with("| `")).take_while(|it| it.starts_with("| `"));
    rows.map(|row| row.split('`').nth(1).unwrap()).collect()
}

fn files_in(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_in(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The names that follow `crate::`, apart from those in comments and unit tests.
fn used_by(source: &str) -> impl Iterator<Item = &str> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    let paths = code.flat_map(|line| line.split("//").next().unwrap().split("crate::").skip(1));
    paths.map(|path| path.split(|it: char| it != '_' && !it.is_alphanumeric()).next().unwrap())
}

#[test]
fn each_module_uses_only_those_below_it() {
    let (root, layers) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), layers());
    let is_checked = |file: &PathBuf| {
        let is_exempt = ["lib.rs", "tests.rs", "example.rs"].iter().any(|it| file.ends_with(it));
        !is_exempt && file.extension().is_some_and(|it| it == "rs")
    };
    for file in files_in(&root).into_iter().filter(is_checked) {
        let name = file.strip_prefix(&root).unwrap().with_extension("");
        let module = name.iter().next().unwrap().to_str().unwrap();
        let level = layers.iter().position(|&it| it == module);
        let allowed = &layers[level.unwrap_or_else(|| panic!("the page lacks {module}"))..];
        for used in used_by(&fs::read_to_string(&file).unwrap()) {
            let crosses = ENGINE.contains(&module) && FRONT_ENDS.contains(&used);
            assert!(allowed.contains(&used) && !crosses, "{name:?} uses crate::{used}");
        }
    }
}
