//! The compiled code itself, judged by libraries that we don't use in the product.

use shader_runtime::{Package, Shader, Target};
use spirq::spirv::{Capability, Decoration, ImageFormat, Op};
use spirq::{ReflectConfig, var::Variable};
use test_build::Scratch;

const TABLE: &str = "#[shader_struct(table)] struct T {
    image: Texture2D, sampler: Sampler, output: RwTexture2D, grey: RwTexture2D<f32>, counts: RwTexture2D<u32>, data: StructuredBuffer<f32> }
    #[shader_struct] struct Weights { weights: [f32; 9] }";

fn build(prelude: &str, body: &str) -> Package {
    let source = format!(
        "#include \"generated/T.hlsli\"\n#include \"generated/Weights.hlsli\"\n{prelude}\n[numthreads(8, 4, 1)] void CS_main(uint i : SV_GroupIndex) {{ {body} }}"
    );
    Scratch::new(&[
        ("src/lib.rs", TABLE),
        ("shaders/a.hlsl", &source),
        ("shaders/shaders.toml", "targets = [\"spirv\", \"dxil\"]"),
    ])
    .package()
}

fn shader(package: &Package, target: Target) -> Shader<'_> {
    package.shaders(&package.programs()[0], target, 0).next().unwrap()
}

fn operands_of(shader: Shader<'_>, op: Op) -> Vec<&[u32]> {
    let (mut rest, mut found) = (&shader.words()[5..], Vec::new());
    while let Some((instruction, after)) = rest.first().map(|first| rest.split_at((first >> 16) as usize)) {
        found.extend((instruction[0] & 0xffff == op as u32).then(|| &instruction[1..]));
        rest = after;
    }
    found
}

const USE_ALL: &str = "t.output[i.xx] = t.image.SampleLevel(t.sampler, 0, 0) * t.data[0]; t.grey[i.xx] = 1; InterlockedAdd(t.counts[i.xx], 1);";

#[test]
fn a_handle_that_varies_is_marked_all_the_way_to_its_use() {
    let package = build(
        "StructuredBuffer<TData> tables : register(t0, space2);",
        &format!("T t = CreateT(tables[i]); {USE_ALL}"),
    );
    let spirv = shader(&package, Target::Spirv);
    let is_marked =
        |id: u32| operands_of(spirv, Op::Decorate).contains(&&[id, Decoration::NonUniform as u32][..]);
    for (op, resource_operand) in [(Op::ImageSampleExplicitLod, 2), (Op::ImageWrite, 0), (Op::AtomicIAdd, 2)]
    {
        assert!(
            operands_of(spirv, op)
                .iter()
                .map(|operands| is_marked(operands[resource_operand]))
                .min()
                .unwrap(),
            "{op:?}"
        );
    }
    let float = operands_of(spirv, Op::TypeFloat)[0][0];
    assert!(
        operands_of(spirv, Op::Load)
            .iter()
            .filter(|load| load[0] == float)
            .map(|load| is_marked(load[2]))
            .min()
            .unwrap()
    );
    assert!(
        operands_of(spirv, Op::Capability)
            .contains(&&[Capability::StorageBufferArrayNonUniformIndexing as u32][..])
    );
}

#[test]
fn handles_from_root_constants_are_not_marked_and_only_atomics_keep_a_format() {
    let package =
        build("DECLARE_ROOT_CONSTANTS(TData);", &format!("T t = CreateT(RootConstants); {USE_ALL}"));
    let spirv = shader(&package, Target::Spirv);
    assert!(
        operands_of(spirv, Op::Decorate).iter().all(|operands| operands[1] != Decoration::NonUniform as u32)
    );
    let formats: Vec<_> = operands_of(spirv, Op::TypeImage)
        .iter()
        .filter(|image| image[6] == 2)
        .map(|image| ImageFormat::from_u32(image[7]).unwrap())
        .collect();
    assert_eq!(formats, [ImageFormat::Unknown, ImageFormat::Unknown, ImageFormat::R32ui]);
}

#[test]
fn an_accessor_never_indexes_push_constants_unevenly() {
    let package = build(
        "DECLARE_ROOT_CONSTANTS(Weights); RWStructuredBuffer<float> o;",
        "o[i] = RootConstants.weights(i);",
    );
    let spirv = shader(&package, Target::Spirv);
    let root = operands_of(spirv, Op::Variable)
        .iter()
        .find(|variable| variable[2] == spirq::spirv::StorageClass::PushConstant as u32)
        .unwrap()[1];
    let is_constant = |id: &u32| operands_of(spirv, Op::Constant).iter().any(|constant| constant[1] == *id);
    let is_loaded = |id: u32| operands_of(spirv, Op::Load).iter().any(|load| load[2] == id);
    let chains = operands_of(spirv, Op::AccessChain);
    assert!(
        chains
            .iter()
            .filter(|chain| chain[2] == root && is_loaded(chain[1]))
            .all(|chain| chain[3..].iter().all(is_constant))
    );
    assert_eq!(operands_of(spirv, Op::Select).len(), 3 * 4 - 1);
}

#[test]
fn reflection_agrees_with_spirq() {
    let prelude = "ConstantBuffer<Weights> w : register(b2); Texture2D<float> t[3] : register(t1, space3); RWByteAddressBuffer o : register(u4);";
    let package = build(prelude, "o.Store(0, w.weights(i) * t[1][i.xx]);");
    let spirv = shader(&package, Target::Spirv);
    let theirs =
        ReflectConfig::new().spv(spirv.words()).reflect().unwrap().remove(0).vars.into_iter().filter_map(
            |variable| match variable {
                Variable::Descriptor { name, desc_bind, nbind, ty, .. } => {
                    Some((desc_bind.into_inner(), name?, nbind, ty.nbyte().filter(|size| *size > 0)))
                }
                _ => None,
            },
        );
    let mut theirs: Vec<_> = theirs.collect();
    theirs.sort();
    let ours = spirv.reflection.bindings.iter().map(|one| {
        (
            (one.set, one.slot),
            one.name.clone(),
            one.count,
            one.block.as_ref().map(|block| block.size as usize),
        )
    });
    assert_eq!(ours.collect::<Vec<_>>(), theirs);
    let registers: Vec<_> = shader(&package, Target::Dxil)
        .reflection
        .bindings
        .iter()
        .map(|one| (one.name.as_str(), one.set, one.slot, one.count))
        .collect();
    assert_eq!(
        (registers, spirv.reflection.group_size),
        (vec![("w", 0, 2, 1), ("t", 3, 1, 3), ("o", 0, 4, 1)], [8, 4, 1])
    );
}

#[test]
fn the_dxil_hash_agrees_with_hassle_rs_at_every_length() {
    let source = test_build::compute(
        "#pragma permutation N 1..48\nfloat F(float x) { [unroll] for (uint i = 0; i < N; ++i) x = sin(x); return x; }",
        "F(result[1])",
    );
    let package =
        Scratch::new(&[("shaders/a.hlsl", &source), ("shaders/shaders.toml", "targets = [\"dxil\"]")])
            .package();
    let mut has_long_tail = std::collections::BTreeSet::new();
    for (_, shader) in package.all_shaders() {
        let mut theirs = shader.bytes().to_vec();
        theirs[4..20].fill(0);
        assert!(hassle_rs::fake_sign_dxil_in_place(&mut theirs) && theirs == shader.bytes());
        has_long_tail.insert((theirs.len() - 20) % 64 >= 56);
    }
    assert_eq!(has_long_tail.len(), 2);
}

#[test]
fn generated_padding_agrees_with_memoffset() {
    use shader_runtime::prelude::*;
    #[shader_struct]
    struct Mixed {
        a: u16,
        b: [f32; 3],
        c: [f64; 3],
    }
    assert_eq!([memoffset::span_of!(Mixed, b), memoffset::span_of!(Mixed, c)], [16..28, 32..56]);
    assert_eq!(field_range!(Mixed, c), memoffset::span_of!(Mixed, c));
}
