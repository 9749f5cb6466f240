//! Holds `src/` to the import rule of `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Single files that any layer may use, and that use no layer.
const BASE: [&str; 7] = ["buffer", "error", "interval", "location", "random", "shell", "text"];

/// Each folder, and the others that it may import.
const LAYERS: [(&str, &[&str]); 10] = [
    ("board", &[]),
    ("game", &["board"]),
    ("generate", &["board"]),
    ("grade", &["board"]),
    ("stats", &["board", "grade"]),
    ("json", &["board", "game"]),
    ("arrays", &["board", "game", "generate", "json"]),
    ("files", &["json"]),
    ("dataset", &["board", "game", "generate", "grade", "stats", "json", "files"]),
    ("cli", &["board", "game", "generate", "grade", "stats", "json", "files", "dataset"]),
];

/// Each source file under `src/`, with its code but not its comments or tests.
fn sources() -> BTreeMap<PathBuf, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::new();
    for entry in WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let is_test = path.ends_with("tests.rs") || path.parent().unwrap().ends_with("tests");
        if path.extension().is_some_and(|ending| ending == "rs") && !is_test {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
            sources.insert(path.strip_prefix(&root).unwrap().into(), lines.collect());
        }
    }
    sources
}

/// The name after each `prefix`, or each name in the braces after it.
fn names_after<'a>(prefix: &str, code: &'a str) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    for rest in code.split(prefix).skip(1) {
        let paths = match rest.strip_prefix('{') {
            Some(group) => group.split(';').next().unwrap().split(',').collect(),
            None => vec![rest],
        };
        for path in paths {
            names.extend(path.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next());
        }
    }
    names.remove("");
    names
}

#[test]
fn imports_only_go_down() {
    for (path, code) in sources() {
        let top = path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        let below = match LAYERS.iter().find(|(layer, _)| *layer == top) {
            Some((_, below)) => *below,
            None if BASE.contains(&top) => &[],
            None if ["lib", "main", "crosscheck", "testing"].contains(&top) => continue,
            None => panic!("{top} has no place among the layers"),
        };
        for used in names_after("crate::", &code) {
            let allowed = used == top || BASE.contains(&used) || below.contains(&used);
            assert!(allowed, "{} imports {used}", path.display());
        }
    }
}

#[test]
fn the_files_of_a_folder_form_no_cycle() {
    let mut imports = BTreeMap::new();
    for (path, code) in sources() {
        let sibling = |name| path.with_file_name(name).with_extension("rs");
        let siblings: Vec<_> = names_after("super::", &code).into_iter().map(sibling).collect();
        imports.insert(path, siblings);
    }
    // Without a cycle, some file always imports none of those that are left.
    while let Some((leaf, _)) =
        imports.iter().find(|(_, used)| used.iter().all(|file| !imports.contains_key(file)))
    {
        imports.remove(&leaf.clone());
    }
    assert!(imports.is_empty(), "these are in a cycle, or import one: {:?}", imports.keys());
}
