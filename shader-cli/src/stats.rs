//! `cargo shader stats`.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};
use shader_compile::{Compiler, Stage, Target, dxc, files};
use shader_runtime::ash::vk;
use shader_runtime::vulkan::{
    DriverStatistics, GraphicsState, Headless, Heap, HeapCapacity, PipelineDesc, PipelineFactory,
};
use shader_runtime::{ScalarKind, Shader, UNTYPED, Variant, VertexAttribute, VertexLayout};

use crate::Source;
use crate::report::{Format, table};
use crate::workspace::Workspace;

const COLUMNS: [&str; 7] = ["program", "entry", "target", "bytes", "instructions", "registers", "shared"];

#[derive(Serialize, Deserialize)]
struct Row {
    /// With its permutation.
    program: String,
    entry: String,
    target: String,
    bytes: Option<u64>,
    /// For a target that is text, its statements.
    instructions: Option<u64>,
    registers: Option<u64>,
    shared: Option<u64>,
}

pub fn run(source: &Source, check: Option<&Path>, format: Format) -> anyhow::Result<()> {
    let baseline = check.map(read_report).transpose()?;
    let (_, package) = Workspace::open(source)?.compile(&mut Compiler::default())?;
    let has_target = |target| package.programs().iter().any(|program| program.targets.contains(&target));
    // SAFETY: this is the DXC that has just compiled, and no other thread is running.
    let dxc = has_target(Target::Dxil)
        .then(|| unsafe { dxc::Dxc::load(&dxc::locate()?.library) }.map_err(anyhow::Error::msg))
        .transpose()?;
    let factory = has_target(Target::Spirv).then(driver).flatten();

    let mut rows = Vec::new();
    for variant in Variant::all(&package) {
        for shader in variant.info().targets.iter().flat_map(|target| variant.shaders(*target)) {
            let measured = factory
                .as_ref()
                .filter(|_| shader.target == Target::Spirv)
                .and_then(|factory| measure(factory, &variant, &shader));
            let DriverStatistics { registers, shared_memory_bytes: shared, .. } =
                measured.unwrap_or_default();
            let (program, entry, target) =
                (variant.to_string(), shader.entry.into(), shader.target.to_string());
            rows.push(Row {
                program,
                entry,
                target,
                bytes: Some(shader.bytes().len() as u64),
                instructions: count_instructions(&shader, dxc.as_ref()),
                registers,
                shared,
            });
        }
    }
    format.print(&rows, |rows| {
        table(
            &[COLUMNS.map(String::from).to_vec()]
                .into_iter()
                .chain(rows.iter().map(Row::cells))
                .collect::<Vec<_>>(),
        )
    })?;

    let regressions = baseline.map(|baseline| regressions(&baseline, &rows)).unwrap_or_default();
    if !regressions.is_empty() {
        bail!("{} figures are higher than before\n{}", regressions.len(), regressions.join("\n"));
    }
    Ok(())
}

impl Row {
    fn key(&self) -> [&str; 3] {
        [&self.program, &self.entry, &self.target]
    }

    fn figures(&self) -> [Option<u64>; 4] {
        [self.bytes, self.instructions, self.registers, self.shared]
    }

    fn cells(&self) -> Vec<String> {
        let figures = self.figures().map(|figure| figure.map_or("-".into(), |number| number.to_string()));
        self.key().map(String::from).into_iter().chain(figures).collect()
    }

    /// Reads from the right, since a program's name can have spaces.
    fn parse(line: &str) -> Option<Self> {
        let mut words: Vec<&str> = line.split_whitespace().collect();
        let &[entry, target, ref figures @ ..] =
            &words.split_off(words.len().checked_sub(COLUMNS.len() - 1).filter(|len| *len > 0)?)[..]
        else {
            return None;
        };
        let figures =
            figures.iter().map(|word| if *word == "-" { Some(None) } else { word.parse().ok().map(Some) });
        let [bytes, instructions, registers, shared] =
            figures.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        Some(Self {
            program: words.join(" "),
            entry: entry.into(),
            target: target.into(),
            bytes,
            instructions,
            registers,
            shared,
        })
    }
}

/// Reads a report in either format.
fn read_report(path: &Path) -> anyhow::Result<Vec<Row>> {
    let text = files::decode(&files::read(path)?);
    if text.trim_start().starts_with('[') {
        return serde_json::from_str(&text)
            .with_context(|| format!("{} is not a report of `cargo shader stats`", path.display()));
    }
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty() && !line.split_whitespace().eq(COLUMNS));
    let rows = lines.map(|(number, line)| {
        Row::parse(line)
            .with_context(|| format!("{}:{number} is not a row of `cargo shader stats`", path.display()))
    });
    let rows = rows.collect::<anyhow::Result<Vec<_>>>()?;
    if rows.is_empty() {
        bail!("{} has no rows to check against", path.display());
    }
    Ok(rows)
}

fn regressions(baseline: &[Row], rows: &[Row]) -> Vec<String> {
    let before: HashMap<_, _> = baseline.iter().map(|row| (row.key(), row.figures())).collect();
    let compare = |row: &Row| {
        let pairs = before.get(&row.key()).into_iter().flatten().zip(row.figures()).zip(&COLUMNS[3..]);
        let higher = pairs
            .filter_map(|((old, new), column)| Some((old.zip(new).filter(|(old, new)| new > old)?, column)));
        higher
            .map(|((old, new), column)| {
                format!("  {}: {column} rose from {old} to {new}", row.key().join(" "))
            })
            .collect::<Vec<_>>()
    };
    rows.iter().flat_map(compare).collect()
}

fn count_instructions(shader: &Shader, dxc: Option<&dxc::Dxc>) -> Option<u64> {
    let count = match shader.target {
        Target::Spirv => shader_compile::count_spirv_instructions(shader.words())?,
        Target::Dxil => dxc?
            .disassemble(shader.bytes())?
            .lines()
            .filter(|line| line.starts_with("  ") && !line.contains("@llvm.dbg."))
            .count(),
        _ => shader.source()?.matches(';').count(),
    };
    Some(count as u64)
}

/// A factory on a device whose driver gives figures.
fn driver() -> Option<PipelineFactory> {
    let gpu = Headless::new().ok().filter(|gpu| gpu.features().contains("pipelineExecutableInfo"))?;
    let factory = PipelineFactory::new(&gpu).with_statistics();
    Some(Heap::new(&gpu, HeapCapacity::default()).map_or(factory.clone(), |heap| factory.with_heap(&heap)))
}

/// Drivers compile whole pipelines, so this makes the plainest one that holds `shader`.
fn measure(
    factory: &PipelineFactory,
    variant: &Variant<UNTYPED>,
    shader: &Shader,
) -> Option<DriverStatistics> {
    let mut desc = PipelineDesc::compute(variant.clone());
    if shader.stage.is_graphics() {
        let of_stage = |stage| {
            Some(*shader)
                .filter(|own| own.stage == stage)
                .or_else(|| variant.shader(Target::Spirv, stage).ok())
        };
        let outputs = of_stage(Stage::Pixel).into_iter().flat_map(|pixel| &pixel.reflection.outputs);
        let mut formats = Vec::new();
        for output in outputs {
            formats.resize(formats.len().max(output.location as usize + 1), vk::Format::UNDEFINED);
            formats[output.location as usize] = match output.scalar.kind {
                ScalarKind::Uint => vk::Format::R32G32B32A32_UINT,
                ScalarKind::Sint => vk::Format::R32G32B32A32_SINT,
                _ => vk::Format::R32G32B32A32_SFLOAT,
            };
        }
        let inputs = of_stage(Stage::Vertex).into_iter().flat_map(|vertex| &vertex.reflection.inputs);
        let attributes = inputs.map(|input| VertexAttribute {
            semantic: input.semantic.clone(),
            semantic_index: input.semantic_index,
            offset: 0,
            scalar: input.scalar,
            width: input.width,
        });
        let vertex_buffers =
            vec![VertexLayout { stride: 32, is_per_instance: false, attributes: attributes.collect() }];
        let others =
            Stage::ALL.iter().filter_map(|stage| of_stage(*stage)).filter(|other| other.stage.is_graphics());
        desc = others.fold(
            PipelineDesc::graphics(
                variant.clone(),
                GraphicsState { vertex_buffers, ..GraphicsState::new(&formats) },
            ),
            |desc, other| desc.entry(other.entry),
        );
        // These stages need a state that reflection doesn't give.
        of_stage(Stage::Geometry).or(of_stage(Stage::Hull)).is_none().then_some(())?;
    }
    // SAFETY: the package was just built, and the state matches the shaders' interfaces.
    unsafe { factory.create(desc.entry(shader.entry)) }.ok()?.statistics(shader.stage).ok()
}
