//! One build: plan the jobs, run those whose inputs changed, and assemble the package.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use shader_layout::model::Model;

use crate::assemble::{Assembler, ProgramReport};
use crate::cache::Cache;
use crate::commands::{self, CommandLine};
use crate::files::{self, Digest};
use crate::inputs::{Digests, Manifest};
use crate::job::{Artifact, Findings};
use crate::plan::Plan;
use crate::worker::{Pool, Session};
use crate::{Diagnostic, Diagnostics, Inputs, Project, Stage, discover, dxc};

/// Compiles projects. It keeps its workers warm, so keep it for as long as there may be more to compile.
pub struct Compiler {
    /// The most compiles to run at once.
    pub jobs: usize,
    /// Shares job slots with the rest of a build.
    pub jobserver: Option<jobserver::Client>,
    /// Compiles everything, whatever the cache holds.
    pub force: bool,
    /// Fills [`Output::commands`].
    pub lists_commands: bool,
    /// Told how many jobs are done, and how many there are.
    pub progress: Box<dyn FnMut(usize, usize) + Send>,
    pool: Pool,
}

/// A successful build.
pub struct Output {
    pub package: Vec<u8>,
    pub programs: Vec<ProgramReport>,
    pub warnings: Diagnostics,
    /// Says whether building again would give the same.
    pub manifest: Manifest,
    pub statistics: Statistics,
    pub commands: Vec<CommandLine>,
}

/// The work that a build did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Statistics {
    /// Jobs that went to DXC at all. With none, it was never loaded.
    pub preprocessed: usize,
    pub compiled: usize,
}

/// What a program's jobs found, and the files they read to find it.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub inputs: Inputs,
    pub findings: Vec<Findings>,
    #[serde(skip)]
    is_broken_header: bool,
}

impl Record {
    /// The entry points of all its variants, in the package's order.
    pub fn entry_points(&self) -> BTreeSet<(Stage, &str)> {
        self.findings
            .iter()
            .flat_map(|findings| &findings.entries)
            .map(|entry| (entry.stage, entry.name.as_str()))
            .collect()
    }
}

impl Default for Compiler {
    fn default() -> Self {
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            jobs,
            jobserver: None,
            force: false,
            lists_commands: false,
            progress: Box::new(|_, _| {}),
            pool: Pool::default(),
        }
    }
}

impl Compiler {
    /// Builds `project`, whose headers must already be written, and checks its shaders against `model`.
    pub fn compile(&mut self, project: &Project, model: &Model) -> Result<Output, Diagnostics> {
        let sources = discover(project)?;
        let mut manifest = Manifest::new(project, &sources)?;
        let mut diagnostics = Diagnostics::default();
        let plans = sources.into_iter().map(|source| Plan::new(project, model, source));
        let plans: Vec<Plan> =
            plans.filter_map(|plan| plan.map_err(|error| diagnostics.push(error)).ok()).collect();

        let mut artifacts = HashMap::new();
        let (records, statistics) = self.run_plans(project, manifest.toolchain(), &plans, &mut artifacts)?;
        let mut assembler = Assembler::new(project, model, &artifacts);
        for (index, (plan, record)) in plans.iter().zip(&records).enumerate() {
            // A `.hlsl` file that is only meant to be included need not preprocess on its own.
            let includes_it = |(other, record): (usize, &Record)| {
                other != index && record.inputs.files().any(|file| file == plan.source.file)
            };
            if record.is_broken_header && records.iter().enumerate().any(includes_it) {
                continue;
            }
            let reported = describe(plan, record);
            if !reported.iter().any(Diagnostic::is_error) {
                assembler.add(plan, record, &mut diagnostics);
            }
            reported.into_iter().for_each(|diagnostic| diagnostics.push(diagnostic));
        }
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        let listed = plans.iter().zip(&records).filter(|_| self.lists_commands);
        let commands = listed.flat_map(|(plan, record)| commands::list(project, plan, record)).collect();
        let (package, programs, consulted) = assembler.finish();
        manifest.record(project, records.into_iter().map(|record| record.inputs), consulted, model);
        Ok(Output { package, programs, warnings: diagnostics, manifest, statistics, commands })
    }

    /// Starts a worker and has it compile one program, so that the first real build is as quick as later ones.
    pub fn warm_up(&mut self, project: &Project, model: &Model) {
        let mut attempt = || {
            let sources = discover(project)?;
            let toolchain = Manifest::new(project, &sources)?.toolchain();
            let plan = sources.into_iter().find_map(|source| {
                Plan::new(project, model, source).ok().filter(|plan| !plan.units.is_empty())
            });
            let session = Session {
                project: project.clone(),
                dxc: dxc::locate()?.library,
                toolchain,
                ignores_cache: true,
            };
            plan.iter().for_each(|plan| {
                self.pool.run(&session, (1, &|unit| plan.job(unit)), (1, None), &mut |_, _| {})
            });
            Ok::<_, Diagnostic>(())
        };
        // The first real build reports whatever is wrong.
        let _ = attempt();
    }

    /// The record of each plan, from the cache where it is current and from the workers where it isn't.
    fn run_plans(
        &mut self,
        project: &Project,
        toolchain: Digest,
        plans: &[Plan],
        artifacts: &mut HashMap<Digest, Artifact>,
    ) -> Result<(Vec<Record>, Statistics), Diagnostic> {
        let cache = Cache::new(&project.cache_dir);
        let keys: Vec<Digest> =
            plans.iter().map(|plan| files::digest_of(&(toolchain, plan.digest))).collect();
        let (mut digests, mut pending, mut records) = (Digests::default(), Vec::new(), Vec::new());
        for (index, plan) in plans.iter().enumerate() {
            let record = (!self.force).then(|| cache.get::<Record>(keys[index])).flatten().filter(|record| {
                let mut entries = record.findings.iter().flat_map(|findings| &findings.entries);
                digests.agree_with(project, &record.inputs)
                    && entries.all(|entry| {
                        artifacts.contains_key(&entry.key)
                            || cache
                                .get(entry.key)
                                .map(|artifact| artifacts.insert(entry.key, artifact))
                                .is_some()
                    })
            });
            records.push(record.unwrap_or_else(|| {
                pending.extend((0..plan.units.len()).map(|unit| (index, unit)));
                Record {
                    inputs: plan.own_input(),
                    findings: vec![Findings::default(); plan.units.len()],
                    is_broken_header: false,
                }
            }));
        }
        let mut statistics = Statistics::default();
        if pending.is_empty() {
            return Ok((records, statistics));
        }

        let session = Session {
            project: project.clone(),
            dxc: dxc::locate()?.library,
            toolchain,
            ignores_cache: self.force,
        };
        let mut stored = Vec::new();
        let mut remaining: Vec<usize> = plans.iter().map(|plan| plan.units.len()).collect();
        let job = |index: usize| plans[pending[index].0].job(pending[index].1);
        self.pool.run(
            &session,
            (pending.len(), &job),
            (self.jobs, self.jobserver.as_ref()),
            &mut |index, outcome| {
                let (program, unit) = pending[index];
                let record = &mut records[program];
                match outcome {
                    Ok(result) => {
                        statistics.compiled += result.compiled.len();
                        stored.extend(result.compiled);
                        artifacts.extend(result.artifacts);
                        record.inputs.0.extend(result.inputs.0);
                        record.is_broken_header |= result.is_broken_header;
                        record.findings[unit] = result.findings;
                    }
                    Err(casualty) => {
                        let entry = casualty.entry.map(|entry| format!("`{entry}` of ")).unwrap_or_default();
                        let message =
                            format!("DXC {} on {entry}{}", casualty.cause, plans[program].source.file);
                        record.findings[unit].diagnostics.push(Diagnostic::error(message));
                    }
                }
                remaining[program] -= 1;
                if remaining[program] == 0
                    && !record.findings.iter().flat_map(|found| &found.diagnostics).any(Diagnostic::is_error)
                {
                    cache.put(keys[program], record);
                    stored.push(keys[program]);
                }
                statistics.preprocessed += 1;
                (self.progress)(statistics.preprocessed, pending.len());
            },
        );
        cache.trim(stored, project.settings.max_cache_mb.saturating_mul(1 << 20));
        Ok((records, statistics))
    }
}

/// A program's diagnostics, each once, with the variants it came from if those aren't all of them.
fn describe(plan: &Plan, record: &Record) -> Vec<Diagnostic> {
    let mut units: HashMap<&Diagnostic, (usize, Vec<usize>)> = HashMap::new();
    for (unit, findings) in record.findings.iter().enumerate() {
        for diagnostic in &findings.diagnostics {
            let order = units.len();
            let seen_in = &mut units.entry(diagnostic).or_insert((order, Vec::new())).1;
            seen_in.extend((seen_in.last() != Some(&unit)).then_some(unit));
        }
    }
    let described = units.into_iter().map(|(diagnostic, (order, seen_in))| {
        let is_everywhere = seen_in.len() == plan.units.len()
            && (diagnostic.location.is_some() || plan.permutations.axes.is_empty());
        let others =
            if seen_in.len() > 1 { format!(", and {} more", seen_in.len() - 1) } else { String::new() };
        let note = || format!("in {}{others}", plan.describe_unit(seen_in[0]));
        (order, if is_everywhere { diagnostic.clone() } else { diagnostic.clone().note(note()) })
    });
    described.collect::<BTreeMap<_, _>>().into_values().collect()
}
