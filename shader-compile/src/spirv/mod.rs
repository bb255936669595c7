//! Reading and patching the SPIR-V that DXC has just validated.

mod features;
mod image_formats;
pub(crate) mod module;
mod non_uniform;
#[cfg(feature = "translate")]
mod plain_storage;
mod reflect;
mod repairs;
mod root_arrays;
#[cfg(feature = "translate")]
mod spec_operations;
mod uniformity;

use module::{Edits, Module};
pub(crate) use reflect::reflect;

/// Fixes what DXC gets wrong about resources. `keeps_formats` leaves alone the images outside the heap.
pub(crate) fn patch(words: Vec<u32>, keeps_formats: bool) -> Result<Vec<u32>, String> {
    let fix_formats = |module: &Module, edits: &mut Edits| image_formats::fix(module, edits, keeps_formats);
    rewrite(words, &[&fix_formats, &repairs::repair, &root_arrays::select_rows, &non_uniform::mark])
}

/// The form that naga reads correctly.
#[cfg(feature = "translate")]
pub(crate) fn for_naga(words: Vec<u32>) -> Result<Vec<u32>, String> {
    rewrite(words, &[&plain_storage::respell, &spec_operations::move_into_code])
}

/// How many instructions the functions of a module have, not counting line markers.
pub fn count_spirv_instructions(words: &[u32]) -> Option<usize> {
    Some(
        Module::parse(words)
            .ok()?
            .code()
            .filter(|instruction| !matches!(instruction.op, module::op::LINE | module::op::NO_LINE))
            .count(),
    )
}

type Pass<'a> = &'a dyn Fn(&Module, &mut Edits);

/// Most passes change nothing, so the module is parsed again only after one that does.
fn rewrite(words: Vec<u32>, passes: &[Pass]) -> Result<Vec<u32>, String> {
    let module = Module::parse(&words)?;
    for (index, pass) in passes.iter().enumerate() {
        let mut edits = Edits::new(&module);
        pass(&module, &mut edits);
        if let Some(edited) = edits.apply(&module) {
            return rewrite(edited, &passes[index + 1..]);
        }
    }
    Ok(words)
}
