//! The package file.

use shader_runtime::{Package, PackageError, Stage, Target, Variant, package};
use test_build::{Scratch, compute};

fn project() -> Scratch {
    let source = compute("#include \"generated/A.hlsli\"\nDECLARE_ROOT_CONSTANTS(A);", "RootConstants.x");
    let settings = ("shaders/shaders.toml", "targets = [\"spirv\", \"dxil\"]");
    Scratch::new(&[
        ("src/lib.rs", "#[shader_struct] struct A { x: f32 }"),
        ("shaders/a.hlsl", &source),
        ("shaders/twin.hlsl", &source),
        settings,
    ])
}

#[test]
fn the_bytes_are_the_same_in_any_folder_and_equal_blobs_are_stored_once() {
    let (first, second) = (project().package(), project().package());
    assert_eq!(first.as_bytes(), second.as_bytes());
    let code = |name| {
        Variant::by_name(&first, name, &[])
            .unwrap()
            .shader(Target::Spirv, Stage::Compute)
            .unwrap()
            .words()
            .as_ptr()
    };
    assert_eq!(code("a"), code("twin"));
    assert!(first.as_bytes().as_ptr_range().contains(&code("a").cast()));
}

#[test]
fn every_truncation_and_every_changed_byte_is_an_error_that_says_so() {
    let bytes = project().package().as_bytes().to_vec();
    for index in 0..bytes.len() {
        assert!(
            matches!(Package::from_bytes(&bytes[..index]), Err(PackageError::Truncated { .. })),
            "{index}"
        );
        let mut changed = bytes.clone();
        changed[index] ^= 0x10;
        let message = Package::from_bytes(&changed).unwrap_err().to_string();
        assert!(
            ["corrupt", "truncated", "newer"].iter().any(|word| message.contains(word)),
            "{index}: {message}"
        );
    }
    let newer = [&bytes[..8], &2u32.to_le_bytes()].concat();
    assert!(matches!(Package::from_bytes(&newer), Err(PackageError::Newer { version: 2 })));
}

#[test]
fn a_package_from_other_structs_is_refused() {
    let scratch = project();
    let ours = Variant::by_name(&scratch.package(), "a", &[]).unwrap();
    scratch.edit("shaders/a.hlsl", "= Root", "= -Root");
    assert!(ours.in_package(&scratch.package()).is_ok());
    scratch.edit("src/lib.rs", "x: f32", "w: u32, x: f32");
    assert_eq!(
        ours.in_package(&scratch.package()).unwrap_err().to_string(),
        "`a` doesn't match this executable: `A` has changed"
    );
}

/// The format is postcard's, with fields and variants in the order of their declarations.
#[test]
fn each_stored_type_is_encoded_as_its_declaration_reads() {
    /// Starts each type with every small number, so as to reach all its variants.
    fn check<T: shader_wire::Decode + serde::de::DeserializeOwned + PartialEq + std::fmt::Debug>() {
        let mut decoded = 0;
        for seed in 0..20_000u64 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut bytes = vec![seed as u8 % 16];
            bytes.extend((0..200).map(|_| rng.u8(..4) * rng.u8(..2)));
            let value = shader_wire::decode::<T>(&bytes);
            assert_eq!(value, postcard2::from_bytes(&bytes).ok(), "seed {seed}");
            decoded += usize::from(value.is_some());
        }
        assert!(decoded > 100, "only {decoded} of {} were valid", std::any::type_name::<T>());
    }
    check::<package::ProgramInfo>();
    check::<package::Reflection>();
    check::<package::Binding>();
    check::<package::BindingKind>();
    check::<package::Layout>();
    check::<shader_runtime::Scalar>();
    check::<Stage>();
    check::<Target>();
}

/// Never rewrite this file: it stands for what users have stored.
#[test]
fn a_stored_package_of_format_1_opens_whole() {
    let path = "tests/stored/format-1.pkg";
    let package = Package::load(path).unwrap();
    let shaders: Vec<_> = package
        .all_shaders()
        .map(|(_, shader)| {
            (shader.program, shader.target, shader.reflection.group_size, shader.reflection.bindings.len())
        })
        .collect();
    let of = |program| [Target::Spirv, Target::Dxil].map(|target| (program, target, [1; 3], 2));
    assert_eq!(shaders, [of("a"), of("twin")].concat());
    // Fingerprints are stored too, so they must keep their values.
    assert_eq!(package.programs()[0].root, project().package().programs()[0].root);
}

/// Run it with `REGENERATE=1` after changing the shader.
#[test]
fn the_runtimes_scatter_program_is_what_its_source_compiles_to() {
    const PATH: &str = "../../shader-runtime/src/vulkan/material_scatter.pkg";
    /// The DXC that `cargo shader setup` installs. Another gives other code, with the same interface.
    const PINNED_DXC: u128 = 0x91c4_3a4a_498e_07b4_11a0_e2c1_c439_65ed;
    let scratch =
        Scratch::new(&[("shaders/material_scatter.hlsl", "#include \"shader/material_scatter.hlsli\"")]);
    let fresh = scratch.package();
    if std::env::var_os("REGENERATE").is_some() {
        std::fs::write(PATH, fresh.as_bytes()).unwrap();
    }
    let embedded = Package::load(PATH).unwrap();
    assert_eq!(embedded.programs(), fresh.programs());
    let dxc = shader_compile::dxc::locate().unwrap().digest(&scratch.path("digests")).unwrap();
    assert!(dxc != PINNED_DXC || embedded.as_bytes() == fresh.as_bytes(), "{PATH} is out of date");
}
