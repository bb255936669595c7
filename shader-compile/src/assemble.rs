//! Puts compiled programs into a package, once they have passed verification.

use std::collections::{BTreeSet, HashMap, HashSet};

use shader_layout::{fingerprint::UNTYPED, model::Model};
use shader_package::{EntryPoint, PackageWriter, ProgramInfo, Reflection, ShaderId};
use shader_wire::wire;

use crate::compiler::Record;
use crate::files::Digest;
use crate::job::{Artifact, CompiledEntry, EncodedReflection};
use crate::plan::Plan;
use crate::verify::{ProgramCheck, Verifier};
use crate::{Axis, AxisKind, Diagnostic, Diagnostics, ProgramSource, Project};

/// What typed constants are made from.
#[derive(Clone, Debug, PartialEq)]
pub struct ProgramReport {
    pub source: ProgramSource,
    pub axes: Vec<Axis>,
    /// The fingerprint of its root constants, and the HLSL name of their type.
    pub root: (u64, Option<String>),
    /// Its bindings outside the heap, by name, each with the fingerprint of what it holds.
    pub bindings: Vec<(String, u64)>,
}
wire!(struct ProgramReport { source, axes, root, bindings });

/// What can be said of a project's programs without DXC: their names and permutations.
pub fn sketch(project: &Project, model: &Model) -> Result<Vec<ProgramReport>, Diagnostic> {
    let report = |source: ProgramSource| {
        let axes =
            Plan::new(project, model, source.clone()).map(|plan| plan.permutations.axes).unwrap_or_default();
        ProgramReport { source, axes, root: (UNTYPED, None), bindings: Vec::new() }
    };
    Ok(crate::discover(project)?.into_iter().map(report).collect())
}

pub(crate) struct Assembler<'a> {
    pub writer: PackageWriter<'a>,
    model: &'a Model,
    artifacts: &'a HashMap<Digest, Artifact>,
    verifier: Verifier<'a>,
    reflections: HashMap<&'a [u8], Reflection>,
}

impl<'a> Assembler<'a> {
    pub fn new(project: &'a Project, model: &'a Model, artifacts: &'a HashMap<Digest, Artifact>) -> Self {
        let (verifier, writer) = (Verifier::new(project, model), PackageWriter::default());
        Self { writer, model, artifacts, verifier, reflections: HashMap::new() }
    }

    /// Verifies and stores a program, if it has entry points.
    pub fn add(
        &mut self,
        plan: &Plan,
        record: &Record,
        diagnostics: &mut Diagnostics,
    ) -> Option<ProgramReport> {
        let (file, entries) = (&plan.source.file, record.entry_points());
        let mut named = plan.permutations.named_entries();
        named.extend(plan.settings.entries.keys().map(String::as_str));
        for name in named {
            if !plan.units.is_empty() && entries.iter().all(|entry| entry.name != name) {
                let message =
                    format!("`{name}` is named as an entry point, but {file} has none of that name");
                diagnostics.push(Diagnostic::error(message));
            }
        }
        let mut used = BTreeSet::new();
        for axis in &plan.permutations.axes {
            if let AxisKind::Enum(name, _) = &axis.kind {
                used.insert(name.clone());
            }
        }
        for name in record.inputs.generated_names() {
            used.insert(name.to_owned());
        }
        self.verifier.consulted.extend(used.clone());
        if entries.is_empty() {
            return None;
        }

        let check = self.verify(plan, record);
        let declared_root = record.findings.iter().find_map(|findings| findings.declared_root.as_deref());
        let coverage = self.verifier.finish(check, declared_root, diagnostics);
        used.extend(coverage.twins);
        let mut shared = Vec::new();
        for name in used {
            shared.extend(self.model.fingerprint_of(&name).map(|fingerprint| (name, fingerprint)));
        }
        let shaders = self.store(plan, record, &entries);
        self.writer.add_program(ProgramInfo {
            name: plan.source.name.clone(),
            root: coverage.root.0,
            shared,
            typed_bindings: coverage.bindings.clone(),
            dimensions: plan.permutations.dimensions(),
            entry_points: entries,
            targets: plan.targets.iter().map(|(target, _)| *target).collect(),
            shaders,
        });
        let (source, axes) = (plan.source.clone(), plan.permutations.axes.clone());
        Some(ProgramReport { source, axes, root: coverage.root, bindings: coverage.bindings })
    }

    /// The names that were looked up in the model since the last call.
    pub fn take_consulted(&mut self) -> BTreeSet<String> {
        std::mem::take(&mut self.verifier.consulted)
    }

    fn verify<'p>(&mut self, plan: &'p Plan, record: &'p Record) -> ProgramCheck<'p> {
        let (mut check, mut seen) = (ProgramCheck::new(plan, &record.inputs), HashSet::new());
        for (unit, findings) in record.findings.iter().enumerate() {
            let target = plan.target_of(unit);
            for entry in &findings.entries {
                let Some((artifact, encoded)) = self.output_of(entry) else { continue };
                if seen.insert((target, encoded.checksum)) {
                    let decode = || Reflection::decode(&encoded.bytes).expect("artifacts are checksummed");
                    let reflection = self.reflections.entry(&encoded.bytes).or_insert_with(decode);
                    self.verifier.check_shader(&mut check, target, reflection);
                }
                for block in &artifact.raw_blocks {
                    self.verifier.check_raw_block(&mut check, target, block);
                }
            }
        }
        check
    }

    /// Stores shaders in the order of their slots, so that a copied program gives the same bytes as a built one.
    fn store(&mut self, plan: &Plan, record: &Record, entries: &[EntryPoint]) -> Vec<Option<ShaderId>> {
        let mut slots = Vec::new();
        for (target_index, (target, _)) in plan.targets.iter().enumerate() {
            for variant in 0..plan.permutations.count() {
                let is_excluded = plan.permutations.is_excluded(variant, *target);
                slots.extend(entries.iter().map(|EntryPoint { name, stage }| {
                    let unit = plan.unit_of(target_index, variant, name).filter(|_| !is_excluded)?;
                    let mut compiled = record.findings[unit].entries.iter();
                    let (artifact, encoded) =
                        self.output_of(compiled.find(|entry| entry.stage == *stage && entry.name == *name)?)?;
                    let code = (&artifact.code[..], artifact.checksum);
                    Some(self.writer.add_shader(code, (&encoded.bytes, encoded.checksum)))
                }));
            }
        }
        slots
    }

    fn output_of(&self, entry: &CompiledEntry) -> Option<(&'a Artifact, &'a EncodedReflection)> {
        let artifact = &self.artifacts[&entry.key];
        // A library lists its entry points only once it is linked, so it has one reflection for all.
        let own = artifact.entries.iter().find(|encoded| encoded.entry == entry.name);
        Some((artifact, own.or(artifact.entries.first())?))
    }
}
