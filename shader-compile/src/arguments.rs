//! Settings → DXC's command line.

use shader_package::{Stage, Target};
use shader_wire::wire;

use crate::permutation::is_name;
use crate::{BufferLayout, Diagnostic, ProgramSettings, Project, Shifts};

/// Tells `shader/heap.hlsli` that the SPIR-V will be patched.
pub(crate) const MARKS_NON_UNIFORM: &str = "SHADER_MARKS_NON_UNIFORM";

/// The arguments of one program on one target.
#[derive(Clone, Debug)]
pub(crate) struct Arguments {
    /// Defines and include folders. They matter only through the text they give, so they aren't in cache keys.
    pub preprocessor: Vec<String>,
    pub compiler: Vec<String>,
    /// As in a profile: `6_6`.
    shader_model: String,
}
wire!(struct Arguments { preprocessor, compiler, shader_model });

fn missing_feature(target: Target) -> Option<&'static str> {
    match target {
        Target::Glsl | Target::Essl if !cfg!(feature = "glsl") => Some("glsl"),
        Target::Msl if !cfg!(feature = "msl") => Some("msl"),
        Target::Wgsl if !cfg!(feature = "wgsl") => Some("wgsl"),
        _ => None,
    }
}

impl Arguments {
    pub fn new(project: &Project, program: &ProgramSettings, target: Target) -> Result<Self, Diagnostic> {
        if let Some(feature) = missing_feature(target) {
            return Err(Diagnostic::error(format!(
                "the {target} target is not built in: add `features = [\"{feature}\"]` to shader-build in Cargo.toml"
            )));
        }
        let settings = &project.settings;
        let written = program.shader_model.as_ref().unwrap_or(&settings.shader_model);
        let shader_model = written.replace('.', "_");
        if shader_model.strip_prefix("6_").is_none_or(|minor| minor.parse::<u8>().is_err()) {
            return Err(Diagnostic::error(format!(
                "`shader_model` is `{written}`, but must be a 6.x, such as \"6.6\""
            )));
        }
        let mut arguments =
            Self { preprocessor: Vec::new(), compiler: vec!["-HV".into(), "2021".into()], shader_model };

        let mut defines = settings.defines.clone();
        defines.extend(program.defines.clone());
        defines.insert(format!("SHADER_TARGET_{}", target.name().to_ascii_uppercase()), "1".into());
        if target != Target::Dxil {
            defines.insert(MARKS_NON_UNIFORM.into(), "1".into());
            arguments.add_spirv(project, target);
        }
        for (name, value) in defines {
            if !is_name(&name) || value.contains(['\n', '\r', '\0']) {
                return Err(Diagnostic::error(format!(
                    "cannot define {name:?} as {value:?}: a define is a name and one line"
                )));
            }
            arguments.define(&format!("{name}={value}"));
        }
        let folders =
            program.include.iter().chain(&settings.include).chain([&project.folder]).chain(&settings.folders);
        for folder in
            [Project::INCLUDE_ALIAS.into()].into_iter().chain(folders.map(|folder| project.name_of(folder)))
        {
            arguments.preprocessor.extend(["-I".into(), folder]);
        }

        if !settings.optimize {
            arguments.compiler.push("-Od".into());
        }
        if settings.debug_info {
            arguments.compiler.push("-Zi".into());
            arguments.compiler.extend((target == Target::Dxil).then(|| "-Qembed_debug".into()));
        }
        arguments.add_flags(settings.flags.iter().chain(&program.flags), target);
        Ok(arguments)
    }

    pub fn define(&mut self, definition: &str) {
        self.preprocessor.extend(["-D".into(), definition.into()]);
    }

    /// Whether the name of any define is in `text`.
    pub fn may_define_part_of(&self, text: &str) -> bool {
        self.preprocessor.iter().enumerate().any(|(index, argument)| {
            let follows_flag = index > 0 && self.preprocessor[index - 1] == "-D";
            let definition =
                if follows_flag { argument } else { argument.strip_prefix("-D").unwrap_or_default() };
            let name = definition.split(['=', '(']).next().unwrap_or_default().trim();
            !name.is_empty() && text.contains(name)
        })
    }

    /// The `-T` and `-E` arguments. Ray-tracing stages are compiled together, as a library.
    pub fn entry(&self, stage: Stage, name: &str) -> Vec<String> {
        let prefix = match stage {
            Stage::Vertex => "vs",
            Stage::Hull => "hs",
            Stage::Domain => "ds",
            Stage::Geometry => "gs",
            Stage::Task => "as",
            Stage::Mesh => "ms",
            Stage::Pixel => "ps",
            Stage::Compute => "cs",
            _ => return vec!["-T".into(), format!("lib_{}", self.shader_model)],
        };
        vec!["-T".into(), format!("{prefix}_{}", self.shader_model), "-E".into(), name.into()]
    }

    /// Whether the output holds the source, so that comments and line numbers matter.
    pub fn keeps_source(&self) -> bool {
        self.compiler.iter().any(|flag| {
            let option = flag.strip_prefix(['-', '/']).unwrap_or_default();
            matches!(option, "Zi" | "Zs") || option.starts_with("fspv-debug")
        })
    }

    fn add_spirv(&mut self, project: &Project, target: Target) {
        let settings = &project.settings;
        // The translators read older SPIR-V and std140, and need every binding apart.
        let (environment, layout, shifts) = match target {
            Target::Spirv => ("vulkan1.2", settings.layout, settings.shifts),
            _ => ("vulkan1.1", BufferLayout::Gl, Shifts::default()),
        };
        self.compiler.extend(["-spirv".into(), format!("-fspv-target-env={environment}")]);
        self.compiler.extend(match layout {
            BufferLayout::Dx => Some("-fvk-use-dx-layout".into()),
            BufferLayout::Scalar => Some("-fvk-use-scalar-layout".into()),
            BufferLayout::Gl => Some("-fvk-use-gl-layout".into()),
            BufferLayout::Relaxed => None,
        });
        for (class, shift) in [('b', shifts.b), ('t', shifts.t), ('s', shifts.s), ('u', shifts.u)] {
            if shift != 0 {
                self.compiler.extend([format!("-fvk-{class}-shift"), shift.to_string(), "all".into()]);
            }
        }
    }

    fn add_flags<'a>(&mut self, mut flags: impl Iterator<Item = &'a String>, target: Target) {
        while let Some(flag) = flags.next() {
            if flag.starts_with("-D") || flag.starts_with("-I") {
                self.preprocessor.push(flag.clone());
                self.preprocessor.extend((flag.len() == 2).then(|| flags.next().cloned()).flatten());
            } else if target == Target::Dxil
                && (flag.starts_with("-fspv-") || flag.starts_with("-fvk-") || flag.starts_with("-Oconfig"))
            {
                let operands = match flag.as_str() {
                    "-fvk-bind-register" => 4,
                    flag if flag.ends_with("-shift") || flag.starts_with("-fvk-bind-") => 2,
                    _ => 0,
                };
                flags.by_ref().take(operands).for_each(drop);
            } else {
                self.compiler.push(flag.clone());
            }
        }
    }
}
