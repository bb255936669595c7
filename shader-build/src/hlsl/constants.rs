//! The headers of enums and constants.

use shader_layout::model::{Constant, Enum, Type};
use shader_layout::{Scalar, ScalarKind};

use super::{Header, spelling};

/// A real HLSL enum would break `sizeof` and `Load<T>` as a member, so variants are plain constants.
pub(super) fn of_enum(one: &Enum) -> String {
    let mut header = Header::new(&one.name);
    header.docs(&one.docs);
    header.line(format!("namespace {} {{", one.name));
    for variant in &one.variants {
        header.docs(&variant.docs);
        header.line(format!("static const uint {} = {}u;", variant.name, variant.value));
    }
    header.line("}");
    header.finish()
}

pub(super) fn of_constant(one: &Constant) -> String {
    let mut header = Header::new(&one.name);
    header.docs(&one.docs);
    let value = literal(&one.ty, &one.scalars);
    header.line(format!("static const {} = {value};", spelling::declaration(&one.ty, &one.name)));
    header.finish()
}

fn literal(ty: &Type, scalars: &[u64]) -> String {
    match ty {
        Type::Bool => (scalars[0] != 0).to_string(),
        Type::Array(element, len) => {
            let elements =
                scalars.chunks((scalars.len() / len.max(&1)).max(1)).map(|scalars| literal(element, scalars));
            format!("{{ {} }}", elements.collect::<Vec<_>>().join(", "))
        }
        _ => {
            let scalar = ty.vector().map_or(Scalar::F32, |(scalar, _)| scalar);
            let components = spelling::components(ty, |matrix| matrix.pitch());
            spelling::construct(
                &spelling::value(ty),
                components.iter().map(|(_, lane)| number(scalar, scalars[*lane])).collect(),
            )
        }
    }
}

/// Without its suffix a literal is not exact, and some values have no literal at all.
fn number(scalar: Scalar, bits: u64) -> String {
    let unused = 64 - u32::from(scalar.bytes) * 8;
    let (single, double, signed) =
        (f32::from_bits(bits as u32), f64::from_bits(bits), (bits << unused) as i64 >> unused);
    match (scalar.kind, scalar.bytes) {
        (ScalarKind::Float, 4) if single.is_normal() || bits == 0 => format!("{single:?}f"),
        (ScalarKind::Float, 4) => format!("asfloat({bits:#010x}u)"),
        (ScalarKind::Float, _) if double.is_normal() || bits == 0 => format!("{double:?}L"),
        (ScalarKind::Float, _) => format!("asdouble({:#010x}u, {:#010x}u)", bits as u32, bits >> 32),
        (ScalarKind::Sint, 8) if signed == i64::MIN => format!("int64_t({bits:#x}ull)"),
        (ScalarKind::Sint, 8) => format!("{signed}ll"),
        (ScalarKind::Sint, _) if signed == i32::MIN.into() => format!("int({bits:#x}u)"),
        (ScalarKind::Sint, _) => signed.to_string(),
        (_, 8) => format!("{bits}ull"),
        _ => format!("{bits}u"),
    }
}
