//! `cargo shader dump`.

use std::path::Path;

use shader_compile::{Compiler, Target, files};

use crate::Source;
use crate::report::Format;
use crate::workspace::Workspace;

/// Files are called `program.entry.extension`, with any permutation after the program.
pub fn run(source: &Source, out: &Path, format: Format) -> anyhow::Result<()> {
    let workspace = Workspace::open(source)?;
    let (_, package) = workspace.compile(&mut Compiler::default())?;
    let shaders = package.all_shaders().map(|(variant, shader)| {
        let choices = package
            .program(shader.program)
            .map(|program| program.describe_variant(variant))
            .unwrap_or_default();
        let choices: String = choices.split_whitespace().map(|choice| format!("+{choice}")).collect();
        let extension = if shader.target == Target::Spirv {
            "spv"
        } else if shader.target == Target::Msl {
            "metal"
        } else {
            shader.target.name()
        };
        (format!("{}{choices}.{}.{extension}", shader.program, shader.entry), shader.bytes())
    });
    let headers = workspace.saved.headers.iter().map(|(name, text)| (name.clone(), text.as_bytes()));
    let mut written = Vec::new();
    for (name, bytes) in shaders.chain(headers) {
        files::write_if_changed(&out.join(&name), bytes)?;
        written.push(name);
    }
    format.print(&written, |written| format!("wrote {} files to {}", written.len(), out.display()))
}
