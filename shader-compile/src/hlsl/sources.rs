//! Reads source files for DXC, and smooths over what it gets wrong about them.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, rc::Rc};

use crate::Project;
use crate::files::{self, Digest};

/// The files read during one build, by the name DXC knows them by.
#[derive(Default)]
pub(crate) struct Sources(HashMap<String, Option<Rc<Source>>>);

pub(crate) struct Source {
    pub digest: Digest,
    /// What DXC is given.
    pub text: String,
    /// What the user wrote, if that differs.
    original: Option<String>,
    /// Whether its text can depend on the stage being compiled.
    pub tests_stage: bool,
}

impl Sources {
    /// One spelling for the names that DXC builds from folders and `#include` lines.
    pub fn name(project: &Project, spelling: &str) -> String {
        let mut name = spelling.replace('\\', "/");
        while let Some(rest) = name.strip_prefix("./") {
            name = rest.to_owned();
        }
        if !name.contains("./") && !name.contains("//") {
            return name;
        }
        // Through a symbolic link, `link/..` is not the folder that holds the link.
        let tidied = files::slashed(&files::tidy(Path::new(&name)));
        let real = |name: &str| project.resolve(name).canonicalize().ok();
        if real(&name).is_none_or(|path| Some(path) == real(&tidied)) { tidied } else { name }
    }

    pub fn get(&mut self, project: &Project, name: &str) -> Option<Rc<Source>> {
        if !self.0.contains_key(name) {
            self.0.insert(name.to_owned(), Source::read(project, name).map(Rc::new));
        }
        self.0[name].clone()
    }
}

impl Source {
    pub fn original(&self) -> &str {
        self.original.as_ref().unwrap_or(&self.text)
    }

    fn read(project: &Project, name: &str) -> Option<Self> {
        let path = project.resolve(name);
        let bytes = fs::read(&path).ok()?;
        let mut original = files::decode(&bytes);
        original.push('\n');
        let (digest, tests_stage) = (files::digest(&bytes), original.contains("__SHADER_TARGET_STAGE"));
        let has_backslash_include = original.contains("\\") && original.contains("include");
        if !original.contains("once") && !has_backslash_include {
            return Some(Self { digest, text: original, original: None, tests_stage });
        }

        // DXC's `#pragma once` compares spellings, so it becomes a guard named after the real file.
        let real = path.canonicalize().ok()?;
        let bases = [&project.include_dir, &project.root].map(|base| base.canonicalize().unwrap_or_default());
        let relative =
            bases.iter().enumerate().find_map(|(index, base)| Some((index, real.strip_prefix(base).ok()?)));
        let guard = relative.map_or(files::digest(files::slashed(&real).as_bytes()), |(base, path)| {
            files::digest_of(&(base, files::slashed(path)))
        });
        let mut has_guard = false;
        let lines = original.split_inclusive('\n').map(|line| {
            let directive = line.trim_start().strip_prefix('#').map(str::trim_start).unwrap_or_default();
            if let Some(rest) =
                directive.strip_prefix("pragma").and_then(|rest| rest.trim_start().strip_prefix("once"))
            {
                has_guard = true;
                format!("#define SHADER_ONCE_{guard:032x} {rest}")
            } else if directive.starts_with("include") {
                // Outside Windows, DXC would look for that file's own includes in the wrong folder.
                line.replace('\\', "/")
            } else {
                line.to_owned()
            }
        });
        let mut text: String = lines.collect();
        if has_guard {
            text = format!("#ifndef SHADER_ONCE_{guard:032x}\n#line 1\n{text}\n#endif\n");
        }
        Some(Self { digest, text, original: Some(original), tests_stage })
    }
}

/// The existing file that differs from `path` only in letter case.
pub(crate) fn same_but_for_case(path: &Path) -> Option<PathBuf> {
    let mut found = PathBuf::new();
    for component in path.components() {
        let exact = found.join(component);
        found = match component {
            Component::Normal(name) if !exact.exists() => {
                let wanted = name.to_string_lossy().to_lowercase();
                let mut entries = fs::read_dir(&found).ok()?.flatten();
                entries.find(|entry| entry.file_name().to_string_lossy().to_lowercase() == wanted)?.path()
            }
            _ => exact,
        };
    }
    Some(found).filter(|found| found.is_file())
}
