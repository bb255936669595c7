//! The jobs that a program needs.

use std::collections::{BTreeMap, BTreeSet};

use shader_layout::model::Model;
use shader_package::{Dimension, Target};

use crate::arguments::Arguments;
use crate::files::{self, Digest};
use crate::job::Job;
use crate::permutation::Permutations;
use crate::{Diagnostic, Inputs, ProgramSettings, ProgramSource, Project};

pub(crate) struct Plan {
    pub source: ProgramSource,
    pub settings: ProgramSettings,
    pub permutations: Permutations,
    pub targets: Vec<(Target, Arguments)>,
    /// Sorted by target and variant.
    pub units: Vec<Unit>,
    /// Of everything above, which is all that decides the jobs.
    pub digest: Digest,
    file_digest: Digest,
}

pub(crate) struct Unit {
    target_index: usize,
    variant: usize,
    /// The entry points that are compiled as this variant. `None` stands for those that no axis names.
    entries: BTreeSet<Option<String>>,
}

impl Plan {
    pub fn new(project: &Project, model: &Model, source: ProgramSource) -> Result<Self, Diagnostic> {
        let bytes = files::read(&project.resolve(&source.file))?;
        let permutations =
            Permutations::parse(&source.file, &files::decode(&bytes), model, project.settings.max_variants)?;
        let settings = project.settings.programs.get(&source.name).cloned().unwrap_or_default();
        let is_wanted = |target: &Target| {
            project.settings.targets.contains(target)
                && settings.targets.as_ref().is_none_or(|only| only.contains(target))
        };
        let targets = Target::ALL.iter().copied().filter(is_wanted);
        let targets: Vec<_> = targets
            .map(|target| Ok((target, Arguments::new(project, &settings, target)?)))
            .collect::<Result<_, _>>()?;

        let groups: Vec<Option<&str>> =
            permutations.named_entries().into_iter().map(Some).chain([None]).collect();
        let mut needs: BTreeMap<(usize, usize), BTreeSet<Option<String>>> = BTreeMap::new();
        for (target_index, (target, _)) in targets.iter().enumerate() {
            for variant in
                (0..permutations.count()).filter(|variant| !permutations.is_excluded(*variant, *target))
            {
                for &entry in &groups {
                    needs
                        .entry((target_index, permutations.project(variant, entry)))
                        .or_default()
                        .insert(entry.map(String::from));
                }
            }
        }
        let units = needs
            .into_iter()
            .map(|((target_index, variant), entries)| Unit { target_index, variant, entries })
            .collect();
        let file_digest = files::digest(&bytes);
        let digest =
            files::digest_of(&(&source.file, file_digest, &settings.entries, &permutations, &targets));
        Ok(Self { source, settings, permutations, targets, units, digest, file_digest })
    }

    /// The file as the plan read it. If a worker reads it differently, the record is never current.
    pub fn own_input(&self) -> Inputs {
        Inputs(vec![(self.source.file.clone(), Some(self.file_digest))])
    }

    pub fn job(&self, unit: usize) -> Job {
        let Unit { target_index, variant, entries } = &self.units[unit];
        let named_entries = self.permutations.named_entries().into_iter().map(String::from);
        Job {
            file: self.source.file.clone(),
            target: self.targets[*target_index].0,
            arguments: self.arguments(*target_index, *variant),
            named: self.settings.entries.clone(),
            wanted: named_entries.map(|name| (name.clone(), entries.contains(&Some(name)))).collect(),
            wants_others: entries.contains(&None),
        }
    }

    pub fn arguments(&self, target_index: usize, variant: usize) -> Arguments {
        let mut arguments = self.targets[target_index].1.clone();
        self.permutations.defines(variant).iter().for_each(|definition| arguments.define(definition));
        arguments
    }

    /// The unit that compiles `entry` for a variant that isn't excluded.
    pub fn unit_of(&self, target_index: usize, variant: usize, entry: &str) -> Option<usize> {
        let wanted = (target_index, self.permutations.project(variant, Some(entry)));
        self.units.binary_search_by_key(&wanted, |unit| (unit.target_index, unit.variant)).ok()
    }

    pub fn target_of(&self, unit: usize) -> Target {
        self.targets[self.units[unit].target_index].0
    }

    pub fn describe_unit(&self, unit: usize) -> String {
        let variant = Dimension::describe(&self.permutations.dimensions(), self.units[unit].variant);
        let variant = if variant.is_empty() { variant } else { format!(" with {variant}") };
        format!("`{}`{variant} for {}", self.source.name, self.target_of(unit))
    }
}
