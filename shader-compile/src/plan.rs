//! The jobs that a program needs.

use shader_layout::model::Model;
use shader_package::{Dimension, Target};

use crate::arguments::Arguments;
use crate::files::{self, Digest};
use crate::job::Job;
use crate::permutation::Permutations;
use crate::{Diagnostic, Inputs, ProgramSettings, ProgramSource, Project, sorted};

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
    /// The entry points that are compiled as this variant, as indices into those that an axis names. The index
    /// after those stands for all the others.
    groups: Vec<usize>,
}

impl Plan {
    pub fn new(project: &Project, model: &Model, source: ProgramSource) -> Result<Self, Diagnostic> {
        let bytes = files::read(&project.resolve(&source.file))?;
        if let [0, _, ..] | [_, 0, ..] = bytes[..] {
            let message =
                format!("{} looks like UTF-16 without a byte-order mark: save it as UTF-8", source.file);
            return Err(Diagnostic::error(message));
        }
        let permutations =
            Permutations::parse(&source.file, &files::decode(&bytes), model, project.settings.max_variants)?;
        let settings = project.settings.programs.get(&source.name).cloned().unwrap_or_default();
        let is_wanted = |target: &Target| {
            project.settings.targets.contains(target)
                && settings.targets.as_ref().is_none_or(|only| only.contains(target))
        };
        let mut groups: Vec<Option<&str>> = permutations.named_entries().into_iter().map(Some).collect();
        groups.push(None);
        let (mut targets, mut units) = (Vec::new(), Vec::new());
        for &target in Target::ALL {
            if !is_wanted(&target) {
                continue;
            }
            let mut needs = vec![Vec::new(); permutations.count()];
            for variant in 0..needs.len() {
                if permutations.is_excluded(variant, target) {
                    continue;
                }
                for (group, entry) in groups.iter().enumerate() {
                    sorted::insert_once(&mut needs[permutations.project(variant, *entry)], group);
                }
            }
            for (variant, groups) in needs.into_iter().enumerate() {
                if !groups.is_empty() {
                    units.push(Unit { target_index: targets.len(), variant, groups });
                }
            }
            targets.push((target, Arguments::new(project, &settings, target)?));
        }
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
        let Unit { target_index, variant, groups } = &self.units[unit];
        let mut wanted = Vec::new();
        for name in self.permutations.named_entries() {
            wanted.push((name.to_owned(), groups.contains(&wanted.len())));
        }
        Job {
            file: self.source.file.clone(),
            target: self.targets[*target_index].0,
            arguments: self.arguments(*target_index, *variant),
            named: self.settings.entries.clone(),
            wants_others: groups.contains(&wanted.len()),
            wanted,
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
