//! The third witness: every struct that DXC laid out is compared with the Rust type of that name.

mod compare;
mod scalars;

use std::collections::{BTreeSet, HashMap};

use shader_layout::fingerprint::{NONE, UNTYPED};
use shader_layout::model::{Model, Struct};
use shader_package::{Binding, BindingKind, BindingRole, Block, Layout, Reflection, Target};

use crate::plan::Plan;
use crate::{Diagnostic, Diagnostics, Inputs, Location, Project, files, sorted};
use compare::{Comparison, Difference};

/// D3D12 gives a root signature 64 words, of which a root buffer takes 2.
const D3D12_ROOT_WORDS: u32 = 64;

pub(crate) struct Verifier<'a> {
    project: &'a Project,
    model: &'a Model,
    /// Every name looked up in the model, found or not.
    pub consulted: BTreeSet<String>,
    /// Many programs share a struct, so each comparison is made once.
    differences: HashMap<(Comparison, Layout), Vec<Difference>>,
}

/// What has been learnt of one program so far.
pub(crate) struct ProgramCheck<'a> {
    plan: &'a Plan,
    inputs: &'a Inputs,
    coverage: Coverage,
    /// The fingerprint and name of each distinct type of root constants.
    roots: Vec<(u64, String)>,
    used_pairs: Vec<&'a str>,
    diagnostics: Diagnostics,
}

#[derive(Default)]
pub(crate) struct Coverage {
    pub root: (u64, Option<String>),
    pub bindings: Vec<(String, u64)>,
    /// The Rust types that were compared with something.
    pub twins: BTreeSet<String>,
}

/// Where in a program a struct was found.
#[derive(Clone, Copy)]
struct Site<'a> {
    target: Target,
    /// Such as "the constant buffer `frame`".
    usage: &'a str,
    /// The distance between copies, if it is the element of an array.
    stride: Option<u32>,
}

impl<'a> ProgramCheck<'a> {
    pub fn new(plan: &'a Plan, inputs: &'a Inputs) -> Self {
        let (coverage, roots, used_pairs, diagnostics) = Default::default();
        Self { plan, inputs, coverage, roots, used_pairs, diagnostics }
    }

    fn error(&mut self, message: String) {
        self.diagnostics.push(Diagnostic::error(format!("{}: {message}", self.plan.source.file)));
    }
}

impl<'a> Verifier<'a> {
    pub fn new(project: &'a Project, model: &'a Model) -> Self {
        Self { project, model, consulted: BTreeSet::new(), differences: HashMap::new() }
    }

    pub fn check_shader(&mut self, check: &mut ProgramCheck, target: Target, reflection: &Reflection) {
        for binding in &reflection.bindings {
            let twin =
                binding.block.as_ref().and_then(|block| self.check_block(check, target, binding, block));
            let fingerprint = twin.map_or(UNTYPED, |twin| twin.shape.fingerprint);
            let known = check.coverage.bindings.iter_mut().find(|(name, _)| *name == binding.name);
            match (binding.role, known, &binding.block) {
                (BindingRole::RootConstants, _, Some(Block { layout: Layout::Struct { name, .. }, .. })) => {
                    check.roots.retain(|(known, _)| *known != fingerprint);
                    check.roots.push((fingerprint, twin.map_or_else(|| name.clone(), Struct::storage_name)));
                }
                (BindingRole::RootConstants | BindingRole::Heap, ..) => {}
                (_, Some((_, known)), _) if *known != fingerprint => *known = UNTYPED,
                (_, Some(_), _) => {}
                (_, None, _) => {
                    sorted::insert_once(&mut check.coverage.bindings, (binding.name.clone(), fingerprint))
                }
            }
        }
        let words = reflection.bindings.iter().map(|binding| match (binding.role, &binding.block) {
            (BindingRole::RootConstants, Some(block)) => block.size.div_ceil(4),
            (BindingRole::RootBuffer, _) => 2,
            _ => 0,
        });
        let words: u32 = words.sum();
        if target == Target::Dxil && words > D3D12_ROOT_WORDS {
            check.error(format!("its root constants and root buffers take {words} words, but D3D12 allows {D3D12_ROOT_WORDS}: move some into `DECLARE_ROOT_CBV`"));
        }
    }

    pub fn check_raw_block(&mut self, check: &mut ProgramCheck, target: Target, block: &Block) {
        let Layout::Struct { name, .. } = &block.layout else { return };
        let usage = format!("`Load<{name}>` or `Store<{name}>`");
        let site = Site { target, usage: &usage, stride: Some(block.size) };
        self.check_layout(check, site, &block.layout, &[]);
        self.report_uncovered(check, &usage, &block.layout, &[]);
    }

    pub fn finish(
        &mut self,
        mut check: ProgramCheck,
        declared_root: Option<&str>,
        diagnostics: &mut Diagnostics,
    ) -> Coverage {
        if let Some(name) = declared_root.filter(|_| check.roots.is_empty()) {
            let paired = check.plan.settings.pairs.get(name).map(String::as_str);
            let twin = self.twin(paired.unwrap_or(name));
            check.roots.push((twin.map_or(UNTYPED, |twin| twin.shape.fingerprint), name.into()));
        }
        if let [(_, first), (_, second), ..] = &check.roots[..] {
            check.error(format!(
                "it takes both `{first}` and `{second}` as root constants: give each a file of its own"
            ));
        }
        check.coverage.root =
            check.roots.pop().map_or((NONE, None), |(fingerprint, name)| (fingerprint, Some(name)));
        let (limit, root) = (
            self.project.settings.max_root_bytes,
            check.coverage.root.1.clone().and_then(|name| self.twin(&name)),
        );
        if let Some(table) = root.filter(|root| root.kind.is_packed() && root.shape.size > limit as usize) {
            check.error(format!(
                "the table `{}` takes {} bytes, but root constants are limited to {limit}: pass it with \
                 `DECLARE_ROOT_CBV`, narrow its fields with `bits`, or raise `max_root_bytes`",
                table.name, table.shape.size
            ));
        }
        let plan = check.plan;
        for (name, rust) in &plan.settings.pairs {
            if self.paired_type(rust).is_none() {
                check.error(format!("`{name}` is paired with `{rust}`, but no shared struct has that name"));
            } else if !check.used_pairs.contains(&name.as_str()) {
                check.error(format!("`{name}` is paired with `{rust}`, but no entry point uses a block or variable of that name"));
            }
        }
        check.diagnostics.0.into_iter().for_each(|diagnostic| diagnostics.push(diagnostic));
        check.coverage
    }

    /// Gives the Rust type of the block as a whole, if it has one.
    fn check_block(
        &mut self,
        check: &mut ProgramCheck,
        target: Target,
        binding: &Binding,
        block: &Block,
    ) -> Option<&'a Struct> {
        let is_structured = binding.kind != BindingKind::ConstantBuffer
            && !matches!(&block.layout, Layout::Struct { name, .. } if *name == binding.name);
        let usage = match binding.role {
            BindingRole::RootConstants => "the root constants".to_owned(),
            BindingRole::Heap => "a structured buffer in the heap".to_owned(),
            _ if is_structured => format!("the structured buffer `{}`", binding.name),
            _ => format!("the constant buffer `{}`", binding.name),
        };
        let site = Site { target, usage: &usage, stride: is_structured.then_some(block.size) };
        if binding.role == BindingRole::Heap
            && matches!(block.layout, Layout::Vector { .. })
            && block.size != block.layout.extent()
        {
            let (stride, size) = (block.size, block.layout.extent());
            check.error(format!("{usage} has elements {stride} bytes apart, but {size} in Rust: use `layout = \"dx\"`, or a 4-vector"));
        }
        let mut twin = self.check_layout(check, site, &block.layout, &[&binding.name]);
        if let Layout::Struct { members, .. } = &block.layout
            && let [only] = &members[..]
            && twin.is_none()
            && !is_structured
            && only.offset == 0
        {
            // `cbuffer Name { T value; }` holds a `T`.
            twin = self.twin_of(check, &only.layout, &[&only.name]).map(|(twin, _)| twin);
        }
        self.report_uncovered(check, &usage, &block.layout, &[&binding.name]);
        twin
    }

    /// Compares `layout` and every struct inside it with their twins. `names` are those it is declared under.
    fn check_layout(
        &mut self,
        check: &mut ProgramCheck,
        site: Site,
        layout: &Layout,
        names: &[&str],
    ) -> Option<&'a Struct> {
        let (name, members) = match layout {
            Layout::Array { element, stride, len } => {
                let stride = if *len == 1 { None } else { Some(*stride) };
                self.check_layout(check, Site { stride, ..site }, element, names);
                return None;
            }
            Layout::Struct { name, members } => (name, members),
            _ => return None,
        };
        let reported = check.diagnostics.0.len();
        for member in members {
            self.check_layout(check, Site { stride: None, ..site }, &member.layout, &[&member.name]);
        }
        let is_generated = |name: &str| check.inputs.generated_names().any(|included| included == name);
        if self.model.structs.get(name).is_some_and(|found| found.kind.is_packed()) && is_generated(name) {
            check.error(format!(
                "{} holds the table `{name}` unpacked: store `{name}Data`, and call `Create{name}`",
                site.usage
            ));
        }
        let (twin, is_paired) = self.twin_of(check, layout, names)?;
        check.coverage.twins.insert(twin.name.clone());
        // A fault inside moves what follows it, and would be reported again here.
        if check.diagnostics.0.len() > reported {
            return Some(twin);
        }
        let is_generated = *name == twin.storage_name()
            && check.inputs.generated_names().any(|included| included == twin.name);
        let allows_prefix = is_paired && site.stride.is_none();
        let comparison =
            Comparison { twin: twin.name.clone(), is_generated, allows_prefix, stride: site.stride };
        let differences = self.differences.entry((comparison, layout.clone()));
        let differences =
            differences.or_insert_with_key(|(comparison, layout)| comparison.run(self.model, layout)).clone();
        for Difference { member, message, fix } in differences {
            let (file, usage, target) = (&check.plan.source.file, site.usage, site.target);
            let message =
                format!("{file}: `{name}` differs from the Rust struct `{}`: {message}", twin.rust_name);
            let location = self.locate(check.inputs, name, &member).filter(|_| !is_generated);
            if check.diagnostics.0.iter().all(|known| known.message != message) {
                check.diagnostics.push(
                    Diagnostic::error(message)
                        .at(location)
                        .note(format!("in {usage}, for {target}"))
                        .note(fix),
                );
            }
        }
        Some(twin)
    }

    /// The Rust type for a struct declared under `names`, and whether the settings paired them.
    fn twin_of(
        &mut self,
        check: &mut ProgramCheck,
        layout: &Layout,
        names: &[&str],
    ) -> Option<(&'a Struct, bool)> {
        let Layout::Struct { name, .. } = layout else { return None };
        let pairs = &check.plan.settings.pairs;
        match names.iter().chain([&name.as_str()]).find_map(|name| pairs.get_key_value(*name)) {
            Some((key, rust)) => {
                sorted::insert_once(&mut check.used_pairs, key);
                Some((self.paired_type(rust)?, true))
            }
            None => Some((self.twin(name)?, false)),
        }
    }

    fn twin(&mut self, name: &str) -> Option<&'a Struct> {
        self.consulted.insert(name.into());
        if let Some(table) = name.strip_suffix("Data") {
            self.consulted.insert(table.into());
        }
        self.model.stored_as(name)
    }

    fn paired_type(&mut self, name: &str) -> Option<&'a Struct> {
        self.consulted.insert(name.into());
        self.model.structs.get(name)
    }

    fn report_uncovered(&mut self, check: &mut ProgramCheck, usage: &str, layout: &Layout, names: &[&str]) {
        if self.project.settings.report_uncovered
            && matches!(layout, Layout::Struct { .. })
            && !self.is_covered(check, layout, names)
        {
            check.diagnostics.push(Diagnostic::warning(format!(
                "{}: no Rust type covers {usage}",
                check.plan.source.file
            )));
        }
    }

    fn is_covered(&mut self, check: &mut ProgramCheck, layout: &Layout, names: &[&str]) -> bool {
        match layout {
            Layout::Array { element, .. } => self.is_covered(check, element, names),
            Layout::Struct { members, .. } => {
                self.twin_of(check, layout, names).is_some()
                    || members.iter().all(|member| self.is_covered(check, &member.layout, &[&member.name]))
            }
            _ => false,
        }
    }

    /// The line that declares `member` of the hand-written struct `name`, or failing that the struct.
    fn locate(&self, inputs: &Inputs, name: &str, member: &str) -> Option<Location> {
        inputs.files().find_map(|file| {
            let text = files::decode(&std::fs::read(self.project.resolve(file)).ok()?);
            let code = crate::hlsl::lexer::blank_comments(&text);
            let tokens: Vec<_> = crate::hlsl::lexer::Lexer::new(&code).collect();
            let start = tokens
                .windows(2)
                .position(|pair| matches!(pair[0].1, "struct" | "cbuffer") && pair[1].1 == name)?
                + 1;
            let mut body = tokens[start + 1..].iter().take_while(|(_, token)| *token != "}");
            let &(offset, token) = body.find(|(_, token)| *token == member).unwrap_or(&tokens[start]);
            let column = text[..offset].rsplit('\n').next()?.chars().count();
            Some(Location::new(
                file,
                &text,
                text[..offset].matches('\n').count() + 1,
                column,
                token.chars().count(),
            ))
        })
    }
}
