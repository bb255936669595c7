//! Finds the files that may be programs.

use std::collections::BTreeMap;

use glob::Pattern;
use shader_wire::wire;

use crate::hlsl::entries::stage_of_extension;
use crate::{Diagnostic, Project, files};

/// A file that is a program if it turns out to have entry points.
#[derive(Clone, Debug, PartialEq)]
pub struct ProgramSource {
    /// Its path under its shader folder, without `.hlsl`.
    pub name: String,
    /// Its path from the project's root.
    pub file: String,
}
wire!(struct ProgramSource { name, file });

/// The project's candidate programs, sorted by name.
pub fn discover(project: &Project) -> Result<Vec<ProgramSource>, Diagnostic> {
    let settings = &project.settings;
    let mut patterns = Vec::new();
    for pattern in &settings.exclude {
        patterns.push(Pattern::new(pattern.replace('\\', "/").trim_end_matches('/')).map_err(|error| {
            Diagnostic::error(format!("cannot read the `exclude` pattern `{pattern}`: {error}"))
        })?);
    }
    let is_excluded = |path: &str| {
        let ends = || path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
        patterns.iter().any(|pattern| ends().any(|end| pattern.matches(&path[..end])))
    };

    let (mut programs, mut named_files) = (BTreeMap::new(), Vec::new());
    for (name, program) in &settings.programs {
        if let Some(file) = &program.file {
            programs.insert(name.clone(), project.name_of(file));
            named_files.push(project.name_of(file));
        }
    }
    for (index, folder) in [&project.folder].into_iter().chain(&settings.folders).enumerate() {
        if index > 0 && !project.root.join(folder).is_dir() {
            return Err(Diagnostic::error(format!("the shader folder {} doesn't exist", folder.display())));
        }
        let prefix =
            folder.file_name().filter(|_| index > 0).map(|name| format!("{}/", name.to_string_lossy()));
        let directory = files::prefix(project.name_of(folder).as_ref());
        for path in files::walk(&project.root.join(folder))? {
            let Some(stem) = program_stem(&path).filter(|_| !is_excluded(&path)) else { continue };
            let (name, file) =
                ([prefix.as_deref().unwrap_or(""), stem].concat(), [&*directory, &path].concat());
            if let Some(other) =
                programs.get(&name).filter(|other| **other != file && !named_files.contains(&file))
            {
                let message = format!("{other} and {file} would both be the program `{name}`");
                return Err(
                    Diagnostic::error(message).note("give one a name of its own with `programs.NAME.file`")
                );
            }
            if !named_files.contains(&file) {
                programs.insert(name, file);
            }
        }
    }
    if let Some(unknown) = settings.programs.keys().find(|name| !programs.contains_key(*name)) {
        let message = format!("the settings name a program `{unknown}`, but no file gives that name");
        return Err(Diagnostic::error(message)
            .note("a program's name is its path in the shader folder, without `.hlsl`"));
    }
    Ok(programs.into_iter().map(|(name, file)| ProgramSource { name, file }).collect())
}

fn program_stem(path: &str) -> Option<&str> {
    let dot = path.bytes().rposition(|byte| byte == b'.')?;
    if path[dot + 1..].eq_ignore_ascii_case("hlsl") {
        Some(&path[..dot])
    } else {
        stage_of_extension(&path[dot + 1..]).map(|_| path)
    }
}
