//! Seed → case.

use fastrand::Rng;

use crate::types::{Case, Class::*, Field, Kind, Leaf, Scalar, Struct};

const F32: Scalar = Scalar::new("f32", Float, 32);
const F64: Scalar = Scalar::new("f64", Float, 64);
const U32: Scalar = Scalar::new("u32", Unsigned, 32);
const I32: Scalar = Scalar::new("i32", Signed, 32);
const U16: Scalar = Scalar::new("u16", Unsigned, 16);
const I64: Scalar = Scalar::new("i64", Signed, 64);

const SCALARS: [Scalar; 19] = [
    F32,
    F32,
    F32,
    U32,
    I32,
    F64,
    U16,
    I64,
    Scalar::new("u64", Unsigned, 64),
    Scalar::new("i16", Signed, 16),
    Scalar::new("f16", Float, 16),
    Scalar::new("u8", Unsigned, 8),
    Scalar::new("i8", Signed, 8),
    Scalar::new("Unorm8", Unorm, 8),
    Scalar::new("Snorm16", Snorm, 16),
    Scalar::new("Bool32", Truth, 32),
    Scalar::new("Enum<Mode>", Mode, 32),
    // Only tables hold the last two.
    Scalar::new("bool", Truth, 1),
    Scalar::new("Mode", Mode, 3),
];

const NAMED: [Leaf; 20] = [
    Leaf::Vector("Vec2", F32, 2),
    Leaf::Vector("Vec3", F32, 3),
    Leaf::Vector("Vec3A", F32, 3),
    Leaf::Vector("Vec4", F32, 4),
    Leaf::Vector("Quat", F32, 4),
    Leaf::Vector("UVec2", U32, 2),
    Leaf::Vector("IVec3", I32, 3),
    Leaf::Vector("U16Vec3", U16, 3),
    Leaf::Vector("I64Vec2", I64, 2),
    Leaf::Vector("DVec3", F64, 3),
    Leaf::Vector("DVec4", F64, 4),
    Leaf::Matrix("Mat2", F32, 2, 2),
    Leaf::Matrix("Mat3", F32, 3, 3),
    Leaf::Matrix("Mat3A", F32, 3, 3),
    Leaf::Matrix("Mat4", F32, 4, 4),
    Leaf::Matrix("Affine3", F32, 4, 3),
    Leaf::Matrix("Affine3A", F32, 4, 3),
    Leaf::Matrix("Transform3x4", F32, 4, 3),
    Leaf::Matrix("DMat2", F64, 2, 2),
    Leaf::Matrix("DMat3", F64, 3, 3),
];

const HANDLES: [&str; 4] = ["Texture2D", "Sampler", "RwRawBuffer", "RwStructuredBuffer<u32>"];

/// Keeps each shader quick to compile.
const MAX_SCALARS: usize = 40;

pub fn case(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let root_kind = [Kind::Portable, Kind::Tight, Kind::Portable, Kind::Table][seed as usize % 4];
    let (mut case, count) = (Case { structs: Vec::new() }, rng.usize(1..=3));
    for index in 0..count {
        let is_root = index + 1 == count;
        let kind = if is_root || rng.bool() { root_kind } else { Kind::Portable };
        let mut budget = MAX_SCALARS >> (count - 1 - index);
        let mut fields = Vec::new();
        for _ in 0..rng.usize(1..=7) {
            let field = field(&mut rng, &case, kind, fields.len());
            let scalars = case.scalar_count(field.leaf) * field.dimensions.iter().product::<usize>();
            if scalars <= budget || fields.is_empty() && scalars <= MAX_SCALARS {
                budget = budget.saturating_sub(scalars);
                fields.push(field);
            }
        }
        if fields.is_empty() {
            fields.push(Field {
                name: "f0".into(),
                leaf: Leaf::Plain(F32, 1),
                dimensions: Vec::new(),
                bits: None,
            });
        }
        case.structs.push(Struct { name: format!("Case{seed}Part{index}"), kind, fields });
    }
    case
}

fn field(rng: &mut Rng, case: &Case, kind: Kind, index: usize) -> Field {
    let scalar = SCALARS[rng.usize(..SCALARS.len() - if kind == Kind::Table { 0 } else { 2 })];
    let holdable = case.structs.iter().rposition(|inner| inner.kind == Kind::Portable || inner.kind == kind);
    let leaf = match (rng.u8(..10), holdable) {
        (0..3, Some(inner)) => Leaf::Struct(inner),
        (3..5, _) => NAMED[rng.usize(..NAMED.len())],
        (5, _) => Leaf::Plain(scalar, rng.usize(2..=4)),
        (6, _) if rng.bool() => Leaf::Handle(HANDLES[rng.usize(..HANDLES.len())]),
        _ => Leaf::Plain(scalar, 1),
    };
    let mut dimensions: Vec<usize> =
        (0..[0, 0, 0, 1, 1, 2][rng.usize(..6)]).map(|_| rng.usize(1..=5)).collect();
    // Two to four scalars would be a vector, and four `[f32; 4]` a matrix.
    match (leaf, dimensions.last_mut()) {
        (Leaf::Plain(_, 1), Some(len @ 2..=4)) => *len += 3,
        (Leaf::Plain(F32, 4), Some(len @ 4)) => *len = 3,
        _ => {}
    }
    let is_integer = matches!(leaf, Leaf::Plain(scalar, _) if matches!(scalar.class, Unsigned | Signed) && scalar.bits <= 32);
    let bits = (kind == Kind::Table && is_integer && rng.bool()).then(|| rng.u32(1..=scalar.bits));
    Field { name: format!("f{index}"), leaf, dimensions, bits }
}
