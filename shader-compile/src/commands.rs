//! The DXC command lines that a build amounts to.

use shader_package::{Dimension, EntryPoint, Target};

use crate::arguments::MARKS_NON_UNIFORM;
use crate::compiler::Record;
use crate::plan::Plan;
use crate::{Project, files};

/// One entry point of one variant. Run in the project's root, it gives what DXC gave us before any patching.
#[derive(Clone, Debug)]
pub struct CommandLine {
    pub program: String,
    pub variant: String,
    pub target: Target,
    pub entry: String,
    /// Everything after `dxc`, without an output file.
    pub arguments: Vec<String>,
}

pub(crate) fn list(project: &Project, plan: &Plan, record: &Record) -> Vec<CommandLine> {
    let (dimensions, mut commands) = (plan.permutations.dimensions(), Vec::new());
    let entries = record.entry_points();
    for (target_index, &(target, _)) in plan.targets.iter().enumerate() {
        for variant in
            (0..plan.permutations.count()).filter(|variant| !plan.permutations.is_excluded(*variant, target))
        {
            for &EntryPoint { ref name, stage } in &entries {
                let Some(unit) = plan.unit_of(target_index, variant, name) else { continue };
                let (findings, own) = (&record.findings[unit], plan.job(unit).arguments);
                if findings.entries.iter().all(|entry| entry.name != *name) {
                    continue;
                }
                let mut arguments =
                    [own.entry(stage, name), own.compiler, findings.extra_flags.clone(), own.preprocessor]
                        .concat();
                // Nothing will mark the heap accesses afterwards, so the headers must.
                if let Some(at) =
                    arguments.iter().position(|argument| argument.starts_with(MARKS_NON_UNIFORM))
                {
                    arguments.drain(at - 1..=at);
                }
                arguments
                    .iter_mut()
                    .filter(|argument| *argument == Project::INCLUDE_ALIAS)
                    .for_each(|alias| *alias = files::slashed(&project.include_dir));
                arguments.push(plan.source.file.clone());
                commands.push(CommandLine {
                    program: plan.source.name.clone(),
                    variant: Dimension::describe(&dimensions, variant),
                    target,
                    entry: name.into(),
                    arguments,
                });
            }
        }
    }
    commands
}
