//! HLSL's writable textures can always be read too. ESSL and WebGPU allow that for few formats, so each is
//! declared for just what the shader does with it.

use naga::valid::{Capabilities, GlobalUse};
use naga::{ImageClass, Module, StorageAccess, StorageFormat, TypeInner};
use shader_package::Target;

use super::validate;

pub(super) fn narrow_access(module: &mut Module, target: Target) -> Result<(), String> {
    let is_storage =
        |inner: &TypeInner| matches!(inner, TypeInner::Image { class: ImageClass::Storage { .. }, .. });
    if !module.types.iter().any(|(_, ty)| is_storage(&ty.inner)) {
        return Ok(());
    }
    let info = validate(module, Capabilities::all())?;
    for (handle, global) in module.global_variables.iter_mut() {
        let mut ty = module.types[global.ty].clone();
        let TypeInner::Image { class: ImageClass::Storage { format, access }, .. } = &mut ty.inner else {
            continue;
        };
        let mut parameters = module.functions.iter().flat_map(|(_, function)| &function.arguments);
        if !parameters.any(|parameter| parameter.ty == global.ty) {
            let uses = info.get_entry_point(0)[handle];
            access.set(StorageAccess::STORE, uses.contains(GlobalUse::WRITE));
            access
                .set(StorageAccess::LOAD, uses.contains(GlobalUse::READ) || !uses.contains(GlobalUse::WRITE));
        }
        let is_one_word =
            matches!(format, StorageFormat::R32Float | StorageFormat::R32Sint | StorageFormat::R32Uint);
        if target == Target::Essl
            && !is_one_word
            && access.contains(StorageAccess::LOAD | StorageAccess::STORE)
        {
            let name = global.name.as_deref().unwrap_or_default();
            return Err(format!(
                "`{name}` is both read and written, which needs a format of one 32-bit channel"
            ));
        }
        global.ty = module.types.insert(ty, naga::Span::UNDEFINED);
    }
    Ok(())
}
