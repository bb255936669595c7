//! `cargo shader reflect` and `cargo shader commands`.

use std::fmt::Write;

use serde::Serialize;
use shader_compile::{CommandLine, Compiler, Stage, Target};
use shader_runtime::package::{BindingRole, Layout, Varying};
use shader_runtime::{Reflection, SamplerPreset};

use crate::Source;
use crate::report::{Format, table};
use crate::workspace::Workspace;

#[derive(Serialize)]
struct Reflected<'a> {
    program: &'a str,
    variant: String,
    target: Target,
    entry: &'a str,
    stage: Stage,
    #[serde(flatten)]
    reflection: &'a Reflection,
    /// The samplers whose names give a preset.
    sampler_presets: Vec<(&'a str, String)>,
}

#[derive(Serialize)]
struct Listed<'a> {
    program: &'a str,
    variant: &'a str,
    target: Target,
    entry: &'a str,
    arguments: &'a [String],
}

pub fn run(source: &Source, format: Format) -> anyhow::Result<()> {
    let (_, package) = Workspace::open(source)?.compile(&mut Compiler::default())?;
    let shaders = package.all_shaders().map(|(variant, shader)| {
        let samplers = shader
            .reflection
            .bindings
            .iter()
            .filter_map(|binding| Some((binding.name.as_str(), SamplerPreset::of(binding)?.to_string())));
        let variant = package
            .program(shader.program)
            .map(|program| program.describe_variant(variant))
            .unwrap_or_default();
        Reflected {
            program: shader.program,
            variant,
            target: shader.target,
            entry: shader.entry,
            stage: shader.stage,
            reflection: shader.reflection,
            sampler_presets: samplers.collect(),
        }
    });
    format.print(&shaders.collect::<Vec<_>>(), |shaders| shaders.iter().map(describe).collect())
}

pub fn commands(source: &Source, format: Format) -> anyhow::Result<()> {
    let (workspace, mut compiler) = (Workspace::open(source)?, Compiler::default());
    compiler.lists_commands = true;
    let (output, _) = workspace.compile(&mut compiler)?;
    let quote = |word: &str| shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), String::from);
    let line = |command: &CommandLine| {
        format!("dxc {}\n", command.arguments.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "))
    };
    let root = quote(&workspace.saved.project.root.to_string_lossy());
    let report = output.commands.iter().map(|CommandLine { program, variant, target, entry, arguments }| {
        Listed { program, variant, target: *target, entry, arguments }
    });
    format.print(&report.collect::<Vec<_>>(), |_| {
        format!("cd {root}\n") + &output.commands.iter().map(line).collect::<String>()
    })
}

fn describe(shader: &Reflected) -> String {
    let Reflected { program, variant, target, entry, stage, reflection, .. } = shader;
    let mut text = format!("{program} {entry} ({stage}, {target}) {variant}").trim_end().to_owned() + "\n";
    let mut rows: Vec<Vec<String>> = Vec::new();
    let row = |cells: [String; 3]| [String::new()].into_iter().chain(cells).collect();
    rows.extend(
        (reflection.group_size != [0; 3])
            .then(|| row(["threads".into(), format!("{:?}", reflection.group_size), String::new()])),
    );
    for binding in &reflection.bindings {
        let mut detail = match binding.role {
            BindingRole::RootConstants => "root constants".to_owned(),
            _ => format!("{:?} at set {} slot {}", binding.kind, binding.set, binding.slot),
        };
        if binding.count != 1 {
            detail += &if binding.count == 0 {
                ", unbounded".into()
            } else {
                format!(", {} of them", binding.count)
            };
        }
        if let Some(block) = &binding.block {
            let name = if let Layout::Struct { name, .. } = &block.layout {
                format!("{name}, ")
            } else {
                String::new()
            };
            let _ = write!(detail, ": {name}{} bytes", block.size);
        }
        detail.extend(SamplerPreset::of(binding).map(|preset| format!(", preset {preset}")));
        detail.extend((!binding.target_name.is_empty()).then(|| format!(", as {}", binding.target_name)));
        rows.push(row(["binding".into(), binding.name.clone(), detail]));
    }
    for (label, varyings) in [("input", &reflection.inputs), ("output", &reflection.outputs)] {
        rows.extend(varyings.iter().map(|Varying { semantic, semantic_index, location, scalar, width }| {
            row([
                label.into(),
                format!("{semantic}{semantic_index}"),
                format!("{width} of {scalar} at location {location}"),
            ])
        }));
    }
    rows.extend(
        reflection
            .specialization_constants
            .iter()
            .map(|constant| row(["constant".into(), constant.name.clone(), format!("id {}", constant.id)])),
    );
    rows.extend(
        reflection.features.iter().map(|feature| row(["feature".into(), feature.clone(), String::new()])),
    );
    text += &table(&rows);
    text + "\n"
}
