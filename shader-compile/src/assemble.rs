//! Puts compiled programs into a package, once they have passed verification.

use std::collections::{BTreeSet, HashMap};

use shader_layout::{fingerprint::UNTYPED, model::Model};
use shader_package::{EntryPoint, PackageWriter, ProgramInfo, Reflection, ShaderId};

use crate::compiler::Record;
use crate::files::Digest;
use crate::job::Artifact;
use crate::plan::Plan;
use crate::verify::{ProgramCheck, Verifier};
use crate::{Axis, AxisKind, Diagnostic, Diagnostics, ProgramSource, Project};

/// What typed constants are made from.
#[derive(Clone, Debug)]
pub struct ProgramReport {
    pub source: ProgramSource,
    pub axes: Vec<Axis>,
    /// The fingerprint of its root constants, and the HLSL name of their type.
    pub root: (u64, Option<String>),
    /// Its bindings outside the heap, by name, each with the fingerprint of what it holds.
    pub bindings: Vec<(String, u64)>,
}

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
    model: &'a Model,
    artifacts: &'a HashMap<Digest, Artifact>,
    verifier: Verifier<'a>,
    writer: PackageWriter,
    reports: Vec<ProgramReport>,
    reflections: HashMap<&'a [u8], Reflection>,
}

impl<'a> Assembler<'a> {
    pub fn new(project: &'a Project, model: &'a Model, artifacts: &'a HashMap<Digest, Artifact>) -> Self {
        let (verifier, writer) = (Verifier::new(project, model), PackageWriter::default());
        Self { model, artifacts, verifier, writer, reports: Vec::new(), reflections: HashMap::new() }
    }

    pub fn add(&mut self, plan: &Plan, record: &Record, diagnostics: &mut Diagnostics) {
        let file = &plan.source.file;
        let entries = record.entry_points();
        let named = plan
            .permutations
            .named_entries()
            .into_iter()
            .chain(plan.settings.entries.keys().map(String::as_str));
        for name in
            named.filter(|name| !plan.units.is_empty() && entries.iter().all(|entry| entry.1 != *name))
        {
            diagnostics.push(Diagnostic::error(format!(
                "`{name}` is named as an entry point, but {file} has none of that name"
            )));
        }
        if entries.is_empty() {
            return;
        }

        let mut check = ProgramCheck::new(plan, &record.inputs);
        let ids = self.add_shaders(plan, record, &mut check);
        let declared_root = record.findings.iter().find_map(|findings| findings.declared_root.as_deref());
        let coverage = self.verifier.finish(check, declared_root, diagnostics);
        let enums = plan.permutations.axes.iter().filter_map(|axis| match &axis.kind {
            AxisKind::Enum(name) => Some(name.clone()),
            _ => None,
        });
        self.verifier
            .consulted
            .extend(enums.clone().chain(record.inputs.generated_names().map(String::from)));
        let shared: BTreeSet<String> =
            record.inputs.generated_names().map(String::from).chain(enums).chain(coverage.twins).collect();

        let mut shaders = Vec::new();
        for (target_index, (target, _)) in plan.targets.iter().enumerate() {
            for variant in 0..plan.permutations.count() {
                let is_excluded = plan.permutations.is_excluded(variant, *target);
                shaders.extend(entries.iter().map(|&(stage, name)| {
                    let unit = plan.unit_of(target_index, variant, name).filter(|_| !is_excluded)?;
                    let found = record.findings[unit]
                        .entries
                        .iter()
                        .position(|entry| entry.stage == stage && entry.name == name);
                    ids[unit][found?]
                }));
            }
        }
        self.writer.add_program(ProgramInfo {
            name: plan.source.name.clone(),
            root: coverage.root.0,
            shared: shared
                .into_iter()
                .filter_map(|name| Some((name.clone(), self.model.fingerprint_of(&name)?)))
                .collect(),
            typed_bindings: coverage.bindings.clone(),
            dimensions: plan.permutations.dimensions(),
            entry_points: entries
                .iter()
                .map(|&(stage, name)| EntryPoint { name: name.into(), stage })
                .collect(),
            targets: plan.targets.iter().map(|(target, _)| *target).collect(),
            shaders,
        });
        let axes = plan.permutations.axes.clone();
        self.reports.push(ProgramReport {
            source: plan.source.clone(),
            axes,
            root: coverage.root,
            bindings: coverage.bindings,
        });
    }

    /// The package, its programs, and the names that were looked up in the model.
    pub fn finish(self) -> (Vec<u8>, Vec<ProgramReport>, BTreeSet<String>) {
        (self.writer.finish(), self.reports, self.verifier.consulted)
    }

    /// Stores and verifies every compiled entry point, and gives their ids by unit.
    fn add_shaders(
        &mut self,
        plan: &Plan,
        record: &Record,
        check: &mut ProgramCheck,
    ) -> Vec<Vec<Option<ShaderId>>> {
        let mut seen = BTreeSet::new();
        let mut ids = vec![Vec::new(); record.findings.len()];
        for (unit, findings) in record.findings.iter().enumerate() {
            let target = plan.target_of(unit);
            for entry in &findings.entries {
                let artifact = &self.artifacts[&entry.key];
                let encoded = artifact.entries.iter().find(|encoded| encoded.entry == entry.name);
                // A library lists its entry points only once it is linked, so it has one reflection for all.
                let Some(encoded) = encoded.or(artifact.entries.first()) else {
                    ids[unit].push(None);
                    continue;
                };
                if seen.insert((target, encoded.checksum)) {
                    let decode = || postcard::from_bytes(&encoded.bytes).expect("artifacts are checksummed");
                    self.verifier.check_shader(
                        check,
                        target,
                        self.reflections.entry(&encoded.bytes).or_insert_with(decode),
                    );
                }
                artifact
                    .raw_blocks
                    .iter()
                    .for_each(|block| self.verifier.check_raw_block(check, target, block));
                let id = self
                    .writer
                    .add_shader((&artifact.code, artifact.checksum), (&encoded.bytes, encoded.checksum));
                ids[unit].push(Some(id));
            }
        }
        ids
    }
}
