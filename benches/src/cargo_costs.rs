//! What the product costs under Cargo, beside the crates that people use today.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::measure::{self, in_turns, median, workspace, write};

const GLAM: &str = r#"glam = { version = "0.34", features = ["bytemuck", "encase-013", "mint-05"] }"#;

/// A crate under `target/bench`, outside the workspace.
pub struct Crate {
    pub folder: PathBuf,
}

impl Crate {
    fn new(name: &str, dependencies: &str, build_dependencies: &str, script: &str) -> anyhow::Result<Self> {
        let folder = workspace().join("target/bench").join(name);
        let manifest = format!(
            "[package]\nname = \"{name}-bench\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n{dependencies}\n[build-dependencies]\n{build_dependencies}\n"
        );
        write(&folder, "Cargo.toml", &manifest)?;
        write(&folder, "src/main.rs", "fn main() {}")?;
        if !script.is_empty() {
            write(&folder, "build.rs", &format!("fn main() {{ {script} }}"))?;
        }
        let this = Self { folder };
        measure::process(&mut this.cargo("fetch"))?;
        Ok(this)
    }

    pub fn ours(name: &str, runtime_options: &str, dependencies: &str) -> anyhow::Result<Self> {
        let [runtime, build] = ["shader-runtime", "shader-build"].map(|folder| workspace().join(folder));
        let dependencies =
            format!("shader-runtime = {{ path = {runtime:?}, {runtime_options} }}\n{dependencies}");
        Self::new(
            name,
            &dependencies,
            &format!("shader-build.path = {build:?}"),
            "shader_build::Build::new().compile();",
        )
    }

    /// All the crates share one, so that dependencies are built once.
    pub fn target_dir(&self) -> PathBuf {
        self.folder.join("../target")
    }

    fn cargo(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO"));
        // Without incremental state, every run checks every struct.
        command
            .current_dir(&self.folder)
            .args(arguments.split(' '))
            .env("CARGO_TARGET_DIR", self.target_dir())
            .env("CARGO_INCREMENTAL", "0");
        command
    }
}

/// `count` structs of ten fields. Three structs in ten, or with `fields_nest` three fields in ten, hold others.
fn structs(count: usize, attribute: &str, types: &str, fields_nest: bool, edit: usize) -> String {
    // This order needs no padding, so that bytemuck's derive accepts the same structs.
    let plain = ["Mat4", "Vec4", "Vec4", "Vec3", "f32", "Vec2", "u32", "i32", "Vec3", "u32"];
    let declare = |index: usize| {
        let nested =
            if fields_nest && index >= 10 { 3 } else { usize::from(!fields_nest && index % 10 >= 7) };
        let ty = |field: usize| {
            if field < nested {
                format!("S{}", if fields_nest { (index + field) % 10 } else { index - 7 })
            } else {
                plain[field].into()
            }
        };
        let fields: String = (0..10)
            .map(|field| format!("    pub f{field}_{}: {},\n", if field == 9 { edit } else { 0 }, ty(field)))
            .collect();
        format!("{attribute}\npub struct S{index} {{\n{fields}}}\n")
    };
    format!("#![allow(dead_code)]\nuse {types}::{{Mat4, Vec2, Vec3, Vec4}};\nfn main() {{}}\n")
        + &(0..count).map(declare).collect::<String>()
}

pub fn check_time() -> anyhow::Result<()> {
    let ours = Crate::ours("ours", "default-features = false, features = [\"glam\"]", "")?;
    let shader = "#include \"generated/S17.hlsli\"\nStructuredBuffer<S17> s;\nfloat4 PS_main() : SV_Target { return s[0].f4_0; }";
    write(&ours.folder, "shaders/user.hlsl", shader)?;
    let bytemuck = Crate::new(
        "bytemuck",
        &format!("{GLAM}\nbytemuck = {{ version = \"1\", features = [\"derive\"] }}"),
        "",
        "",
    )?;
    let crevice = Crate::new("crevice", "crevice = \"0.20\"\nmint = \"0.5\"", "", "")?;
    let encase = Crate::new("encase", &format!("{GLAM}\nencase = \"0.13\""), "", "")?;
    let mint = "mod m { pub type Mat4 = mint::ColumnMatrix4<f32>; pub type Vec2 = mint::Vector2<f32>; pub type Vec3 = mint::Vector3<f32>; pub type Vec4 = mint::Vector4<f32>; }";
    let sides = [
        (
            &ours,
            "#[shader_runtime::shader_struct]",
            "shader_runtime::glam",
            "mod shaders { shader_runtime::include_shaders!(); }",
        ),
        (&bytemuck, "#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]\n#[repr(C)]", "glam", ""),
        (&crevice, "#[derive(Clone, Copy, crevice::std140::AsStd140)]", "m", mint),
        (&encase, "#[derive(Clone, Copy, encase::ShaderType)]", "glam", ""),
    ];
    let mut edit = 0;
    let mut check = |side: usize, count: usize, fields_nest: bool| {
        let (project, attribute, types, extra) = sides[side];
        // Each run renames a field of every struct, so the helper reads them all again.
        edit += 1;
        write(
            &project.folder,
            "src/main.rs",
            &(structs(count, attribute, types, fields_nest, edit) + extra),
        )?;
        Ok(measure::process(&mut project.cargo("check"))?.cpu_seconds)
    };
    (0..sides.len()).try_for_each(|side| check(side, 20, false).map(drop))?;
    for (fields_nest, mix) in [(false, "30% of structs hold another"), (true, "30% of fields are structs")] {
        let [ours, bytemuck, crevice, encase] = in_turns(5, |side| check(side, 200, fields_nest))?;
        println!(
            "200 structs, {mix}: {ours:.2} CPU s, {:.2}x bytemuck's {bytemuck:.2}; 1/{:.1} of crevice's {crevice:.2}; 1/{:.1} of encase's {encase:.2}",
            ours / bytemuck,
            crevice / ours,
            encase / ours
        );
        let large = check(0, 2000, fields_nest)?;
        println!("2,000 structs: {large:.2} CPU s, {:.1}x the time of 200", large / ours);
    }
    Ok(())
}

pub fn upload() -> anyhow::Result<()> {
    let project = Crate::ours(
        "upload",
        "default-features = false, features = [\"glam\"]",
        &format!("{GLAM}\nencase = \"0.13\""),
    )?;
    write(&project.folder, "src/main.rs", include_str!("../programs/upload.rs"))?;
    for profile in ["dev", "release"] {
        print!(
            "{profile}: {}",
            measure::process(&mut project.cargo(&format!("run --quiet --profile={profile}")))?.stderr
        );
    }
    Ok(())
}

pub fn first_build() -> anyhow::Result<()> {
    let renderer = "ash = \"0.38\"\nglam = { version = \"0.34\", features = [\"encase-013\"] }";
    let naga = "naga = { version = \"31\", features = [\"wgsl-in\", \"spv-out\"] }";
    let pairs = [
        (
            "with ash and glam",
            Crate::ours("first-ours", "default-features = true", "")?,
            Crate::new("first-peer", &format!("encase = \"0.13\"\n{renderer}"), naga, "();")?,
        ),
        (
            "with ash and glam, and naga in the program",
            Crate::ours("first-ours", "default-features = true", "")?,
            Crate::new("linked-peer", &format!("encase = \"0.13\"\n{renderer}\n{naga}"), "", "")?,
        ),
        (
            "without either",
            Crate::ours("bare-ours", "default-features = false", "")?,
            Crate::new("bare-peer", "encase = \"0.13\"", naga, "();")?,
        ),
    ];
    for (label, ours, peer) in pairs {
        write(&ours.folder, "shaders/one.hlsl", "float4 PS_main() : SV_Target { return 1; }")?;
        let build = |project: &Crate| {
            let target = project.folder.join("target");
            let _ = fs::remove_dir_all(&target);
            // Our crates are named by path here. From a registry or git, as the peers are, none is incremental.
            measure::process(project.cargo("build").env("CARGO_TARGET_DIR", target))
        };
        let mut cpu_seconds = [Vec::new(), Vec::new()];
        let [our_wall, peer_wall] = in_turns(3, |side| {
            let cost = build([&ours, &peer][side])?;
            cpu_seconds[side].push(cost.cpu_seconds);
            Ok(cost.seconds)
        })?;
        let [our_cpu, peer_cpu] = cpu_seconds.map(median);
        println!(
            "{label}: {our_wall:.1} s ({our_cpu:.1} CPU s) against encase + naga's {peer_wall:.1} s ({peer_cpu:.1} CPU s): {:.2}x ({:.2}x CPU)",
            our_wall / peer_wall,
            our_cpu / peer_cpu
        );
    }
    Ok(())
}
