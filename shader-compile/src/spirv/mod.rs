//! Reading and patching the SPIR-V that DXC has just validated.

mod features;
mod image_formats;
pub(crate) mod module;
mod non_uniform;
mod reflect;
mod root_arrays;
mod uniformity;

use module::{Edits, Module};
pub(crate) use reflect::reflect;

/// Fixes what DXC gets wrong about resources. `keeps_formats` leaves alone the images outside the heap.
pub(crate) fn patch(words: Vec<u32>, keeps_formats: bool) -> Result<Vec<u32>, String> {
    let words = rewrite(words, |module, edits| image_formats::fix(module, edits, keeps_formats))?;
    let words = rewrite(words, root_arrays::select_rows)?;
    rewrite(words, non_uniform::mark)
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

fn rewrite(words: Vec<u32>, pass: impl FnOnce(&Module, &mut Edits)) -> Result<Vec<u32>, String> {
    let module = Module::parse(&words)?;
    let mut edits = Edits::new(&module);
    pass(&module, &mut edits);
    Ok(edits.apply(&module).unwrap_or(words))
}
