//! Makes a project out of the manual's code blocks, and builds its shaders.
//!
//! A page's Rust blocks become one module. An HLSL or TOML block goes to the file that its first line names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

const PAGES: [&str; 8] =
    ["adoption", "library", "materials", "package", "programs", "settings", "tables", "types"];

fn main() {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let project = out_dir.join("manual");
    let mut files: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for page in PAGES {
        let path = format!("../../docs/{page}.md");
        println!("cargo::rerun-if-changed={path}");
        for block in fs::read_to_string(&path).unwrap().split("```").skip(1).step_by(2) {
            let (language, code) = block.split_once('\n').unwrap();
            let file = match language.trim() {
                "rust" => format!("src/{page}.rs"),
                "hlsl" | "toml" => code.split_whitespace().nth(1).unwrap().to_owned(),
                "json" => format!("{page}.json"),
                _ => continue,
            };
            assert!(
                file.contains('.'),
                "{path}: this block must start with a comment naming its file:\n{code}"
            );
            files.entry(file).or_default().push(code.to_owned());
        }
    }
    // TOML's top-level keys must come before its first table.
    let settings = files.entry("shaders/shaders.toml".into()).or_default();
    settings.sort_by_key(|block| block.lines().nth(1).is_some_and(|line| line.starts_with('[')));
    let modules = PAGES.map(|page| format!("pub mod {page};\n"));
    files.insert("src/lib.rs".into(), modules.into());

    let files: BTreeMap<_, _> = files.into_iter().map(|(name, blocks)| (name, blocks.concat())).collect();
    replace_if_changed(&project, &files);
    shader_build::Build::at(project, out_dir).compile();
}

/// Cargo watches the project, so rewriting it needlessly would rerun every build.
fn replace_if_changed(project: &Path, files: &BTreeMap<String, String>) {
    let (stamp, contents) = (project.join("stamp"), format!("{files:?}"));
    if fs::read_to_string(&stamp).is_ok_and(|old| old == contents) {
        return;
    }
    let _ = fs::remove_dir_all(project);
    for (name, text) in files {
        let path = project.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    fs::write(stamp, contents).unwrap();
}
