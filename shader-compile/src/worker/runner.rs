//! Runs a job: preprocess, find the entry points, then fetch or compile each.

use std::rc::Rc;

use shader_package::Stage;

use super::Session;
use super::backend::{Backend, Unit};
use crate::cache::Cache;
use crate::dxc::{Dxc, DxcOutput};
use crate::hlsl::entries::{self, Candidate};
use crate::hlsl::messages::{self, Message};
use crate::hlsl::sources::{Source, Sources, same_but_for_case};
use crate::hlsl::{lexer, outline::Outline, preprocessed::Preprocessed};
use crate::job::{CompiledEntry, Job, JobResult};
use crate::{Diagnostic, Level, Location, files};

/// What DXC calls preprocessed text. It is the same for every program, so equal text shares a cache entry.
const PREPROCESSED_NAME: &str = "shader.hlsl";
/// DXC reports any further include as missing.
const MAX_INCLUDES: usize = 999;

pub(super) struct Runner<'a> {
    dxc: &'a Dxc,
    session: &'a Session,
    announce: &'a dyn Fn(&str),
    backend: Backend<'a>,
    sources: Sources,
    result: JobResult,
    tests_stage: bool,
}

impl<'a> Runner<'a> {
    pub fn new(dxc: &'a Dxc, session: &'a Session, announce: &'a dyn Fn(&str)) -> Self {
        let (backend, sources, result) = (Backend::new(dxc), Sources::default(), JobResult::default());
        Self { dxc, session, announce, backend, sources, result, tests_stage: false }
    }

    pub fn run(&mut self, job: &Job) -> JobResult {
        self.tests_stage = false;
        self.result.findings.extra_flags = self.backend.extra_flags(job.target);
        match self.read(&job.file) {
            None => self.report(Diagnostic::error(format!("cannot read {}", job.file))),
            // GLSL shares the extensions that name a stage.
            Some(source) if source.text.contains("#version") && !job.file.ends_with(".hlsl") => {}
            Some(source) => self.run_source(job, &source),
        }
        std::mem::take(&mut self.result)
    }

    fn run_source(&mut self, job: &Job, source: &Source) {
        let for_any_stage = self.preprocess(job, source, Stage::Compute);
        if self.tests_stage {
            self.result.findings.diagnostics.clear();
            let mut failures = Vec::new();
            for &stage in Stage::ALL.iter().filter(|stage| **stage <= Stage::RayGeneration) {
                let reported = self.result.findings.diagnostics.len();
                match self.preprocess(job, source, stage) {
                    Some(text) => self.compile_all(job, source, &text, Some(stage)),
                    // An `#error` may guard against the stages that the file isn't for.
                    None => failures.extend(self.result.findings.diagnostics.drain(reported..)),
                }
            }
            let code = lexer::blank_comments(source.original());
            let written = entries::find(&Outline::new(&code), &job.file, &job.named, |_| true);
            if written
                .iter()
                .any(|entry| self.result.findings.entries.iter().all(|done| done.name != entry.name))
            {
                self.result.findings.diagnostics.extend(failures);
            }
        } else if let Some(text) = for_any_stage {
            self.compile_all(job, source, &text, None);
        } else {
            let code = lexer::blank_comments(source.original());
            self.result.is_broken_header =
                entries::find(&Outline::new(&code), &job.file, &job.named, |_| true).is_empty();
        }
    }

    fn preprocess(&mut self, job: &Job, source: &Source, stage: Stage) -> Option<Preprocessed> {
        if let Some(text) = Preprocessed::of_plain(&job.file, &source.text, &job.arguments) {
            return Some(text);
        }
        let mut arguments =
            [&job.arguments.entry(stage, "main")[..], &job.arguments.compiler, &job.arguments.preprocessor]
                .concat();
        arguments.extend(["-P", "-Fi", "preprocessed.hlsl", &file_argument(&job.file)].map(String::from));
        let output = self.run_on_files(source, &arguments);
        self.report_messages(&messages::parse(&output.messages), None, output.bytes.is_none());
        let text = Preprocessed::new(&output.text()?);
        for (file, line) in text.own_pragmas.iter().filter(|(file, _)| file.ends_with(".hlsli")) {
            let location = self.line(file, *line);
            self.report(
                Diagnostic::error("permutations are declared in the program's own file, not in a header")
                    .at(location),
            );
        }
        Some(text)
    }

    fn compile_all(&mut self, job: &Job, source: &Source, text: &Preprocessed, only: Option<Stage>) {
        let project = &self.session.project;
        let outline = Outline::new(&text.text);
        let is_own =
            |offset| text.origin(offset).is_some_and(|(file, ..)| Sources::name(project, file) == job.file);
        let mut candidates = entries::find(&outline, &job.file, &job.named, is_own);
        self.result.findings.declared_root =
            outline.root_type.map(String::from).or(self.result.findings.declared_root.take());

        let has_entries = candidates.iter().any(|candidate| candidate.stage.is_some());
        for unknown in candidates.iter().filter(|candidate| candidate.stage.is_none()) {
            let message =
                format!("`{}` looks like an entry point, but nothing gives its stage", unknown.name);
            let is_fatal = unknown.name == "main" || !has_entries && only.is_none();
            let diagnostic = if is_fatal { Diagnostic::error(message) } else { Diagnostic::warning(message) };
            let location = self.place(text, unknown.offset);
            self.report(diagnostic.at(location).note(
                "add `[shader(\"pixel\")]` or the like, call it `PS_main`, or name it in the settings",
            ));
        }
        candidates.retain(|candidate| {
            let stage = candidate.stage.map(|stage| stage.min(Stage::RayGeneration));
            stage.is_some()
                && (only.is_none() || only == stage)
                && job
                    .wanted
                    .iter()
                    .find(|(name, _)| name == candidate.name)
                    .map_or(job.wants_others, |(_, is_wanted)| *is_wanted)
        });
        if candidates.is_empty() {
            return;
        }
        let mut raw_types = outline.raw_types(&text.text);
        raw_types.retain(|name| !outline.is_generated(name));
        // With debug information the output holds the files, so they are part of its key.
        let files = job
            .arguments
            .keeps_source()
            .then(|| (&job.file, &job.arguments.preprocessor, self.result.inputs.clone()));
        let common = files::digest_of(&(
            self.session.toolchain,
            files::digest(text.text.as_bytes()),
            job.target,
            &job.arguments.compiler,
            files,
        ));
        for Candidate { name, stage, offset } in candidates {
            let Some(stage) = stage else { continue };
            let entry = job.arguments.entry(stage, name);
            let key = files::digest_of(&(common, &entry));
            let unit = Unit { job, entry: &entry, name, stage, text: &text.text, raw_types: &raw_types };
            if self.result.artifacts.iter().any(|(known, _)| *known == key)
                || self.fetch_or_compile(key, &unit, source, (text, offset))
            {
                self.result.findings.entries.push(CompiledEntry { name: name.into(), stage, key });
            }
        }
    }

    fn fetch_or_compile(
        &mut self,
        key: files::Digest,
        unit: &Unit,
        source: &Source,
        (text, offset): (&Preprocessed, usize),
    ) -> bool {
        let cache = Cache::new(&self.session.project.cache_dir);
        let cached = (!self.session.ignores_cache).then(|| cache.get(key)).flatten();
        let reported = self.result.findings.diagnostics.len();
        let outcome = cached.map(Ok).unwrap_or_else(|| {
            (self.announce)(unit.name);
            let mut arguments = self.backend.arguments(unit);
            let output = if unit.job.arguments.keeps_source() {
                arguments.extend(
                    unit.job.arguments.preprocessor.iter().cloned().chain([file_argument(&unit.job.file)]),
                );
                self.run_on_files(source, &arguments)
            } else {
                arguments.push(PREPROCESSED_NAME.into());
                self.dxc.run(unit.text, &arguments, &mut |_| None)
            };
            let artifact = self.backend.finish(unit, output)?;
            cache.put(key, &artifact);
            self.result.compiled.push(key);
            Ok::<_, Vec<Message>>(artifact)
        });
        self.report_messages(
            outcome.as_ref().map_or_else(|messages| messages, |artifact| &artifact.messages),
            Some(text),
            outcome.is_err(),
        );
        // A message without a place is about the entry point as a whole.
        if self.result.findings.diagnostics.len() > reported {
            let entry = self.place(text, offset);
            let unplaced = self.result.findings.diagnostics[reported..]
                .iter_mut()
                .filter(|found| found.location.is_none());
            unplaced.for_each(|diagnostic| diagnostic.location = entry.clone().map(Box::new));
        }
        outcome.map(|artifact| self.result.artifacts.push((key, artifact))).is_ok()
    }

    fn run_on_files(&mut self, source: &Source, arguments: &[String]) -> DxcOutput {
        let (dxc, project) = (self.dxc, &self.session.project);
        dxc.run(&source.text, arguments, &mut |spelling| {
            Some(self.read(&Sources::name(project, spelling))?.text.clone())
        })
    }

    fn read(&mut self, name: &str) -> Option<Rc<Source>> {
        let source = self.sources.get(&self.session.project, name);
        self.result.inputs.insert(name.to_owned(), source.as_ref().map(|source| source.digest));
        self.tests_stage |= source.as_ref().is_some_and(|source| source.tests_stage);
        source
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.result.findings.diagnostics.push(diagnostic);
    }

    fn report_messages(&mut self, messages: &[Message], text: Option<&Preprocessed>, has_failed: bool) {
        let mut diagnostics: Vec<Diagnostic> = Vec::new();
        for message in messages {
            let location = message.place.as_ref().and_then(|(file, line, column)| match text {
                Some(text) if file == PREPROCESSED_NAME => self.place(text, text.offset(*line, *column)?),
                _ => {
                    let whole = self.line(file, *line)?;
                    let excerpt = whole.excerpt.clone();
                    Some(messages::locate_token(
                        whole,
                        excerpt.split_at_checked(column.saturating_sub(1)).unwrap_or_default(),
                    ))
                }
            });
            match (message.level, diagnostics.last_mut()) {
                (None, Some(last)) => last
                    .notes
                    .push(location.map_or(message.text.clone(), |at| format!("{at}: {}", message.text))),
                (level, _) => {
                    // A run that succeeded has no errors, whatever an unlabelled line looked like.
                    let level = level.filter(|_| has_failed).unwrap_or(Level::Warning);
                    let notes = self.hint(&message.text).into_iter().collect();
                    diagnostics.push(Diagnostic {
                        level,
                        message: message.text.clone(),
                        location: location.map(Box::new),
                        notes,
                    });
                }
            }
        }
        if has_failed && !diagnostics.iter().any(Diagnostic::is_error) {
            diagnostics.push(Diagnostic::error("DXC failed without giving a reason"));
        }
        self.result.findings.diagnostics.extend(diagnostics);
    }

    fn hint(&self, message: &str) -> Option<String> {
        let (project, inputs) = (&self.session.project, &self.result.inputs);
        if message.contains("layout rules") {
            return Some("Vulkan cannot use D3D's layout here: declare the struct in Rust, or set `layout = \"relaxed\"`".into());
        }
        if message.contains("structured buffer elements cannot be larger") {
            return Some(
                "that is D3D12's limit: read it with `Load<T>` from a raw buffer, or as a constant buffer"
                    .into(),
            );
        }
        let unknown = ["unknown type name '", "use of undeclared identifier '"]
            .iter()
            .find_map(|start| message.strip_prefix(start));
        if let Some(unknown) = unknown.and_then(|rest| rest.split('\'').next()) {
            let stem = |suffix| {
                unknown.strip_suffix(suffix).filter(|stem| inputs.generated_names().any(|name| name == *stem))
            };
            return match (stem("Attributes"), stem("Data")) {
                (Some(name), _) => Some(format!(
                    "only a `#[shader_struct(tight)]` of at most 16 attributes is a vertex, and `{name}` is not one"
                )),
                (_, Some(name)) => Some(format!("only a table has packed words: write `{name}` itself")),
                _ => Some(format!("it is shared from Rust: add `#include \"generated/{unknown}.hlsli\"`"))
                    .filter(|_| project.include_dir.join(format!("generated/{unknown}.hlsli")).exists()),
            };
        }
        let wanted = message.strip_suffix("' file not found")?.strip_prefix('\'')?;
        let file_name = wanted.rsplit('/').next()?;
        let mut missed =
            inputs.0.iter().filter(|(name, digest)| digest.is_none() && name.ends_with(file_name));
        if inputs.files().count() >= MAX_INCLUDES {
            Some(format!("DXC reads at most {MAX_INCLUDES} files for one shader"))
        } else if let Some(meant) = missed.find_map(|(name, _)| same_but_for_case(&project.resolve(name))) {
            let meant = project.name_of(meant.strip_prefix(&project.include_dir).unwrap_or(&meant));
            Some(format!("{meant} differs only in letter case, which matters on this system"))
        } else {
            let name = wanted.strip_prefix("generated/")?.strip_suffix(".hlsli")?;
            Some(format!("no shared type or constant called `{name}` was found in the Rust source"))
        }
    }

    fn place(&mut self, text: &Preprocessed, offset: usize) -> Option<Location> {
        let (file, line, parts) = text.origin(offset)?;
        Some(messages::locate_token(self.line(file, line)?, parts))
    }

    fn line(&mut self, file: &str, line: usize) -> Option<Location> {
        let name = Sources::name(&self.session.project, file);
        let source = self.sources.get(&self.session.project, &name);
        (!name.starts_with('<'))
            .then(|| Location::line(&name, source.as_ref().map_or("", |source| source.original()), line))
    }
}

/// DXC would take a name that starts with `-` for a flag.
fn file_argument(file: &str) -> String {
    if file.starts_with('-') { format!("./{file}") } else { file.to_owned() }
}
