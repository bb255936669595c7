//! One build: plan the jobs, run those whose inputs changed, and assemble the package.

use std::collections::HashMap;

use shader_layout::model::Model;
use shader_package::EntryPoint;
use shader_wire::wire;

use crate::assemble::{Assembler, ProgramReport};
use crate::cache::Cache;
use crate::carry::{Carrier, Previous};
use crate::commands::{self, CommandLine};
use crate::files::{self, Digest};
use crate::inputs::Digests;
use crate::job::{Artifact, CompiledEntry, Findings};
use crate::manifest::{Dependencies, Dependency, Manifest, Memo, Survey};
use crate::plan::Plan;
use crate::worker::{Pool, Session};
use crate::{Diagnostic, Diagnostics, Inputs, Project, dxc};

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
    /// Whether `programs` is as it was in the previous build.
    pub has_same_programs: bool,
    pub warnings: Diagnostics,
    /// Says whether building again would give the same.
    pub manifest: Manifest,
    pub statistics: Statistics,
    pub commands: Vec<CommandLine>,
}

/// The work that a build did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Jobs that went to DXC at all. With none, it was never loaded.
    pub preprocessed: usize,
    pub compiled: usize,
}

/// What a program's jobs found, and the files they read to find it.
#[derive(Default)]
pub(crate) struct Record {
    pub inputs: Inputs,
    pub findings: Vec<Findings>,
    is_broken_header: bool,
}
wire!(struct Record { inputs, findings, is_broken_header });

impl Record {
    /// The entry points of all its variants, in the package's order.
    pub fn entry_points(&self) -> Vec<EntryPoint> {
        let mut points: Vec<EntryPoint> = Vec::new();
        for entry in self.entries() {
            let wanted = (entry.stage, &entry.name);
            if let Err(place) = points.binary_search_by(|point| (point.stage, &point.name).cmp(&wanted)) {
                points.insert(place, EntryPoint { name: entry.name.clone(), stage: entry.stage });
            }
        }
        points
    }

    fn entries(&self) -> impl Iterator<Item = &CompiledEntry> {
        self.findings.iter().flat_map(|findings| &findings.entries)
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
        self.recompile(project, model, None)
    }

    /// Gives the same as [`Self::compile`], but only works on the programs that `previous` doesn't still hold.
    pub fn recompile(
        &mut self,
        project: &Project,
        model: &Model,
        previous: Option<Previous>,
    ) -> Result<Output, Diagnostics> {
        let mut carrier = previous.filter(|_| !self.force && !self.lists_commands).and_then(Carrier::new);
        let Survey { sources, identity } =
            carrier.as_mut().and_then(Carrier::take_survey).map_or_else(|| Survey::new(project), Ok)?;
        let (mut diagnostics, mut dependencies) = (Diagnostics::default(), Dependencies::default());
        // By source: its memo if it is carried over, and otherwise the next of the plans.
        let (mut carried, mut plans) = (Vec::new(), Vec::new());
        for source in sources {
            let memo = carrier.as_mut().and_then(|carrier| carrier.take(&source, &mut dependencies));
            if memo.is_none() {
                match Plan::new(project, model, source) {
                    Ok(plan) => plans.push(plan),
                    Err(error) => {
                        diagnostics.push(error);
                        continue;
                    }
                }
            }
            carried.push(memo);
        }

        let mut artifacts = HashMap::new();
        let (records, statistics) = self.run_plans(project, identity.toolchain, &plans, &mut artifacts)?;
        let mut assembler = Assembler::new(project, model, &artifacts);
        let (mut built, mut memos, mut commands) = (plans.iter().zip(&records), Vec::new(), Vec::new());
        for memo in carried {
            if let Some((memo, carrier)) = memo.zip(carrier.as_ref()) {
                assembler.writer.copy_program(&carrier.donor, &memo.source.name);
                memos.push(memo);
            } else if let Some((plan, record)) = built.next() {
                memos.push(assemble(&mut assembler, model, plan, record, &mut dependencies));
                if self.lists_commands {
                    commands.extend(commands::list(project, plan, record));
                }
            }
        }
        for memo in &memos {
            // A `.hlsl` file that is only meant to be included need not preprocess on its own.
            if !memo.is_broken_header || !dependencies.is_included(&memo.source, &memos) {
                memo.diagnostics.0.iter().for_each(|diagnostic| diagnostics.push(diagnostic.clone()));
            }
        }
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        let package = assembler.writer.finish();
        let manifest = Manifest::new(project, identity, dependencies.list, &memos, &package);
        let has_same_programs = carrier.is_some_and(|carrier| carrier.has_same_reports(&memos));
        let programs = memos.into_iter().filter_map(|memo| memo.report).collect();
        Ok(Output {
            package,
            programs,
            has_same_programs,
            warnings: diagnostics,
            manifest,
            statistics,
            commands,
        })
    }

    /// Starts a worker and has it compile one program, so that the first real build is as quick as later ones.
    pub fn warm_up(&mut self, project: &Project, model: &Model) {
        let mut attempt = || {
            let Survey { sources, identity } = Survey::new(project)?;
            let plan = sources.into_iter().find_map(|source| {
                Plan::new(project, model, source).ok().filter(|plan| !plan.units.is_empty())
            });
            let session = Session {
                project: project.clone(),
                dxc: dxc::locate()?.library,
                toolchain: identity.toolchain,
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
                digests.agree_with(project, &record.inputs)
                    && record.entries().all(|entry| {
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
                        for (name, digest) in result.inputs.0 {
                            record.inputs.insert(name, digest);
                        }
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
                    && !record.findings.iter().any(|found| found.diagnostics.iter().any(Diagnostic::is_error))
                {
                    cache.put(keys[program], record);
                    stored.push(keys[program]);
                }
                statistics.preprocessed += 1;
                (self.progress)(statistics.preprocessed, pending.len());
            },
        );
        cache.trim(&stored, project.settings.max_cache_mb.saturating_mul(1 << 20));
        Ok((records, statistics))
    }
}

/// Adds a program to the package unless it has errors, and says what became of it.
fn assemble(
    assembler: &mut Assembler,
    model: &Model,
    plan: &Plan,
    record: &Record,
    all: &mut Dependencies,
) -> Memo {
    let (reported, mut diagnostics) = (describe(plan, record), Diagnostics::default());
    let has_errors = reported.iter().any(Diagnostic::is_error);
    let report = if has_errors { None } else { assembler.add(plan, record, &mut diagnostics) };
    diagnostics.0.extend(reported);
    let mut dependencies = Vec::new();
    for (name, digest) in &record.inputs.0 {
        dependencies.push(all.index_of(Dependency::File(name.clone(), *digest)));
    }
    for name in assembler.take_consulted() {
        let fingerprint = model.fingerprint_of(&name);
        dependencies.push(all.index_of(Dependency::Declaration(name, fingerprint)));
    }
    Memo {
        source: plan.source.clone(),
        dependencies,
        report,
        diagnostics,
        is_broken_header: record.is_broken_header,
    }
}

/// A program's diagnostics, each once, with the variants it came from if those aren't all of them.
fn describe(plan: &Plan, record: &Record) -> Vec<Diagnostic> {
    let (mut positions, mut distinct) = (HashMap::new(), Vec::<(&Diagnostic, Vec<usize>)>::new());
    for (unit, findings) in record.findings.iter().enumerate() {
        for diagnostic in &findings.diagnostics {
            let position = *positions.entry(diagnostic).or_insert_with(|| {
                distinct.push((diagnostic, Vec::new()));
                distinct.len() - 1
            });
            let seen_in = &mut distinct[position].1;
            if seen_in.last() != Some(&unit) {
                seen_in.push(unit);
            }
        }
    }
    let described = distinct.iter().map(|&(diagnostic, ref seen_in)| {
        let is_everywhere = seen_in.len() == plan.units.len()
            && (diagnostic.location.is_some() || plan.permutations.axes.is_empty());
        let others =
            if seen_in.len() > 1 { format!(", and {} more", seen_in.len() - 1) } else { String::new() };
        let note = || format!("in {}{others}", plan.describe_unit(seen_in[0]));
        if is_everywhere { diagnostic.clone() } else { diagnostic.clone().note(note()) }
    });
    described.collect()
}
