//! Turns DXC's output into an artifact: patched, signed and reflected.

use std::cell::OnceCell;

use shader_package::{Block, PackageWriter, Reflection, Stage, Target};

use crate::dxc::{Dxc, DxcOutput};
use crate::hlsl::messages::{self, Message};
use crate::job::{Artifact, EncodedReflection, Job};
use crate::{Level, dxil, spirv};

/// Needed up to DXC 1.8.2407, and unknown to later versions.
const BUFFER_ARRAYS_FLAG: &str = "-fvk-allow-rwstructuredbuffer-arrays";

/// One compile.
pub(super) struct Unit<'a> {
    pub job: &'a Job,
    /// The `-T` and `-E` arguments.
    pub entry: &'a [String],
    pub name: &'a str,
    pub stage: Stage,
    pub text: &'a str,
    /// The hand-written structs that it loads from raw buffers.
    pub raw_types: &'a [String],
}

pub(super) struct Backend<'a> {
    dxc: &'a Dxc,
    knows_buffer_arrays_flag: OnceCell<bool>,
}

/// A blob, and the reflection of each of its entry points by HLSL name.
type Reflected = (Vec<u8>, Vec<(String, Reflection)>);

impl<'a> Backend<'a> {
    pub fn new(dxc: &'a Dxc) -> Self {
        Self { dxc, knows_buffer_arrays_flag: OnceCell::new() }
    }

    /// Everything on the command line but the source and what the preprocessor needs.
    pub fn arguments(&self, unit: &Unit) -> Vec<String> {
        [unit.entry, &unit.job.arguments.compiler, &self.extra_flags(unit.job.target)].concat()
    }

    pub fn extra_flags(&self, target: Target) -> Vec<String> {
        let is_known = || {
            let trial =
                ["-T", "lib_6_3", "-spirv", "-P", "-Fi", "trial.hlsl", BUFFER_ARRAYS_FLAG].map(String::from);
            self.dxc.run("int x;", &trial, &mut |_| None).bytes.is_some()
        };
        let is_needed = target != Target::Dxil && *self.knows_buffer_arrays_flag.get_or_init(is_known);
        is_needed.then(|| BUFFER_ARRAYS_FLAG.into()).into_iter().collect()
    }

    pub fn finish(&self, unit: &Unit, output: DxcOutput) -> Result<Artifact, Vec<Message>> {
        let mut messages = messages::parse(&output.messages);
        let Some(code) = output.bytes else { return Err(messages) };
        let failure = |text| vec![Message { level: Some(Level::Error), text, place: None }];
        let (code, entries) = self.reflect(unit, code).map_err(failure)?;
        let mut raw_blocks = Vec::new();
        for name in unit.raw_types {
            match self.probe(unit, name) {
                Some(block) => raw_blocks.push(block),
                None => {
                    let text = format!(
                        "the layout of `{name}` could not be measured, so it is not checked against Rust"
                    );
                    messages.push(Message { level: Some(Level::Warning), text, place: None });
                }
            }
        }
        let entries = entries.into_iter().map(|(entry, reflection)| {
            let (bytes, checksum) = PackageWriter::encode_reflection(&reflection);
            EncodedReflection { entry, bytes, checksum }
        });
        Ok(Artifact {
            checksum: shader_package::checksum(&code),
            code,
            entries: entries.collect(),
            raw_blocks,
            messages,
        })
    }

    fn reflect(&self, unit: &Unit, mut code: Vec<u8>) -> Result<Reflected, String> {
        if unit.job.target == Target::Dxil {
            dxil::sign(&mut code);
            let listing = self.dxc.disassemble(&code).ok_or("DXC could not disassemble its own output")?;
            return Ok((code, dxil::reflect(&listing, unit.name, unit.stage)));
        }
        let keeps_formats = unit.job.target != Target::Spirv || unit.text.contains("image_format");
        let words = spirv::patch(bytemuck::pod_collect_to_vec(&code), keeps_formats)?;
        let entries = spirv::reflect(&words)?;
        #[cfg(feature = "translate")]
        if unit.job.target != Target::Spirv {
            let (name, mut reflection) =
                entries.into_iter().next().ok_or("DXC's output has no entry point")?;
            let source = crate::translate::translate(words, unit.stage, unit.job.target, &mut reflection)?;
            return Ok((source.into_bytes(), vec![(name, reflection)]));
        }
        Ok((bytemuck::cast_slice(&words).to_vec(), entries))
    }

    /// A raw load leaves no struct in the reflection, so `name` is measured as the element of a structured
    /// buffer, which packs the same way.
    fn probe(&self, unit: &Unit, name: &str) -> Option<Block> {
        let source = format!(
            "{}StructuredBuffer<{name}> shader_probe : register(t0, space999);\n\
             RWStructuredBuffer<{name}> shader_probe_copy : register(u1, space999);\n\
             [numthreads(1, 1, 1)] void shader_probe_main() {{ shader_probe_copy[0] = shader_probe[0]; }}\n",
            unit.text
        );
        let entry = unit.job.arguments.entry(Stage::Compute, "shader_probe_main");
        let mut arguments = self.arguments(&Unit { entry: &entry, ..*unit });
        arguments
            .retain(|flag| !(flag.starts_with("-fvk-use-") && flag.ends_with("-layout")) && flag != "-WX");
        arguments.push("-Vd".into());
        arguments.extend((unit.job.target != Target::Dxil).then(|| "-fvk-use-dx-layout".into()));
        let code = self.dxc.run(&source, &arguments, &mut |_| None).bytes?;
        let (_, reflection) = if unit.job.target == Target::Dxil {
            dxil::reflect(&self.dxc.disassemble(&code)?, "shader_probe_main", Stage::Compute).pop()?
        } else {
            spirv::reflect(&bytemuck::pod_collect_to_vec(&code)).ok()?.pop()?
        };
        reflection.binding("shader_probe")?.block.clone()
    }
}
