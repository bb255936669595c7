//! Editing a copy of `shaders/reload` under a running renderer.

use std::path::{Path, PathBuf};
use std::{fs, time::Duration};

use shader_compile::{Compiler, SavedProject, Target, files};
use shader_runtime::hot_reload::{HotReload, Reloads};
use shader_runtime::vulkan::*;
use shader_runtime::{Package, Stage, Variant, prelude::*};
use test_support::{Outcome, on_device};

use crate::shaders::reload::{PLAIN, TINTED};
use crate::{assert_has, picture, state};

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);
const SHADER: &str = "shaders/reload/tinted.hlsl";
const HEADER: &str = "shaders/reload/tint.hlsli";
const ORIGINAL: [u8; 4] = [1, 10, 100, 255];

#[shader_struct]
pub struct Brush {
    blue: f32,
}

#[shader_struct]
pub struct OtherBrush {
    width: f32,
    blue: f32,
}

/// This crate's build, as if it had been run on the copy.
struct Checkout {
    folder: tempfile::TempDir,
    saved: &'static [u8],
    package: Package,
}

struct Renderer<'a> {
    gpu: &'a Headless,
    reloads: Reloads<NewPipelines>,
    pipelines: Pipelines,
}

impl Checkout {
    fn new() -> Outcome<Self> {
        let folder = tempfile::tempdir()?;
        let saved = fs::read(Path::new(env!("SHADER_PROGRAMS")).with_file_name(SavedProject::FILE_NAME))?;
        let mut saved: SavedProject = files::unseal(&saved).ok_or("the saved project is damaged")?;
        let project = &mut saved.project;
        fs::create_dir_all(folder.path().join("shaders/reload"))?;
        for name in [SHADER, HEADER, "shaders/reload/plain.hlsl"] {
            fs::copy(project.root.join(name), folder.path().join(name))?;
        }
        (project.root, project.cache_dir) = (folder.path().into(), folder.path().join("cache"));
        project.settings.targets = vec![Target::Spirv];
        let built = Compiler::default().compile(project, &saved.model).map_err(|error| error.to_string())?;
        Ok(Self { folder, saved: files::seal(&saved).leak(), package: Package::from_bytes(&built.package)? })
    }

    fn hot_reload(&self) -> HotReload {
        HotReload::new(self.saved, &self.package)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Saves by write-and-rename, so that a half-written file is never seen.
    fn save(&self, name: &str, text: &str) -> Outcome {
        let temporary = self.path(&format!("{name}.swp"));
        fs::create_dir_all(temporary.parent().ok_or("no folder")?)?;
        fs::write(&temporary, text)?;
        Ok(fs::rename(temporary, self.path(name))?)
    }

    fn edit(&self, name: &str, from: &str, to: &str) -> Outcome {
        let text = fs::read_to_string(self.path(name))?;
        assert_has(&text, &[from]);
        self.save(name, &text.replace(from, to))
    }
}

impl<'a> Renderer<'a> {
    fn new(gpu: &'a Headless, checkout: &Checkout) -> Outcome<Self> {
        let describe = |program| -> Outcome<_> {
            Ok(PipelineDesc::graphics(Variant::from(program).in_package(&checkout.package)?, state())
                .untyped())
        };
        // SAFETY: the descriptions hold no handles.
        unsafe {
            let pipelines = PipelineFactory::new(gpu).create_all([describe(TINTED)?, describe(PLAIN)?])?;
            Ok(Self { gpu, reloads: checkout.hot_reload().start_for(&pipelines)?, pipelines })
        }
    }

    fn pixel(&self) -> Outcome<[u8; 4]> {
        let pipeline = self.pipelines.get(TINTED)?;
        // SAFETY: the pipeline suits the pass, and reads only its root constants.
        let pixels = picture(self.gpu, |commands| unsafe {
            pipeline.bind(commands);
            pipeline.push(commands, &Brush::new(100.0));
            self.gpu.device().cmd_draw(commands, 3, 1, 0, 0);
        })?;
        Ok(pixels[0])
    }

    /// Applies the next reload, and gives the programs that changed.
    fn reload(&mut self) -> Outcome<Vec<String>> {
        let new = self.reloads.wait(PATIENCE).ok_or("nothing was reported")??;
        let changed = new.reload.changed.clone();
        let replaced = new.apply(&mut self.pipelines);
        assert_eq!(replaced.iter().map(Pipeline::name).collect::<Vec<_>>(), changed);
        Ok(changed)
    }

    fn error(&self) -> Outcome<String> {
        Ok(self.reloads.wait(PATIENCE).ok_or("nothing was reported")?.err().ok_or("it was accepted")?.0)
    }
}

fn with_renderer(test: impl FnOnce(&Checkout, &mut Renderer) -> Outcome) {
    on_device(|gpu| {
        let checkout = Checkout::new()?;
        let mut renderer = Renderer::new(gpu, &checkout)?;
        assert_eq!(renderer.pixel()?, ORIGINAL);
        test(&checkout, &mut renderer)
    });
}

/// The edit must be refused for `reasons`, and reloading must go on once it is undone.
fn assert_refused(from: &str, to: &str, reasons: &[&str]) {
    with_renderer(|checkout, renderer| {
        let original = fs::read_to_string(checkout.path(SHADER))?;
        checkout.edit(SHADER, from, to)?;
        assert_has(renderer.error()?, reasons);
        assert_eq!(renderer.pixel()?, ORIGINAL);
        checkout.save(SHADER, &original)?;
        assert_eq!(renderer.reload()?, [""; 0]);
        checkout.edit(SHADER, "RED = 1", "RED = 2")?;
        renderer.reload()?;
        assert_eq!(renderer.pixel()?, [2, 10, 100, 255]);
        Ok(())
    });
}

#[test]
fn saving_a_shader_or_a_header_replaces_only_its_users() {
    with_renderer(|checkout, renderer| {
        checkout.edit(SHADER, "RED = 1", "RED = 2")?;
        assert_eq!(renderer.reload()?, ["reload/tinted"]);
        assert_eq!(renderer.pixel()?, [2, 10, 100, 255]);

        // In place, and without truncating, so that it is a single change.
        let mut header = fs::File::options().write(true).open(checkout.path(HEADER))?;
        std::io::Write::write_all(&mut header, b"static const uint GREEN = 20;")?;
        assert_eq!(renderer.reload()?, ["reload/tinted"]);
        assert_eq!(renderer.pixel()?, [2, 20, 100, 255]);

        checkout.edit("shaders/reload/plain.hlsl", "255", "256")?;
        assert_eq!(renderer.reload()?, ["reload/plain"]);
        Ok(())
    });
}

#[test]
fn a_compile_error_keeps_the_pixels() {
    assert_refused("RED = 1", "RED = missing", &["reload/tinted.hlsl:7", "missing"]);
}

#[test]
fn other_root_constants_keep_the_pixels() {
    assert_refused(
        "Brush",
        "OtherBrush",
        &["`reload/tinted` doesn't match this executable", "root constants"],
    );
}

#[test]
fn a_crash_of_dxc_keeps_the_pixels() {
    let crash = "struct A { float a; }; struct B : A { float b; }; ByteAddressBuffer raw;\n#define RED raw.Load<B>(0).a";
    assert_refused("static const uint RED = 1;", crash, &["DXC crashed", "reload/tinted.hlsl"]);
}

#[test]
fn a_pipeline_that_cannot_be_made_keeps_the_pixels() {
    let reads_an_unfed_input = "PS_main(float4 unfed : UNFED) : SV_Target { return unfed *";
    assert_refused("PS_main() : SV_Target { return", reads_an_unfed_input, &["UNFED"]);
}

#[test]
fn an_emptied_shader_keeps_the_pixels() {
    assert_refused(include_str!("../shaders/reload/tinted.hlsl"), "", &["no program `reload/tinted`"]);
}

#[test]
fn mending_a_header_outside_the_shader_folders_is_noticed() {
    with_renderer(|checkout, renderer| {
        checkout.save("common/green.hlsli", "static const uint GREEN = missing;")?;
        checkout.save(HEADER, "#include \"../../common/green.hlsli\"")?;
        assert_has(renderer.error()?, &["green.hlsli", "missing"]);
        for (from, to) in [("missing", 30), ("30", 40)] {
            checkout.edit("common/green.hlsli", from, &to.to_string())?;
            renderer.reload()?;
            assert_eq!(renderer.pixel()?, [1, to, 100, 255]);
        }
        Ok(())
    });
}

/// The validation layer reports any object that is left when the device is destroyed.
#[test]
fn two_hundred_reloads_leave_nothing_behind() {
    with_renderer(|checkout, renderer| {
        for green in 11..=210 {
            checkout.save(HEADER, &format!("static const uint GREEN = {green};"))?;
            assert_eq!(renderer.reload()?, ["reload/tinted"]);
            assert_eq!(renderer.pixel()?, [1, green, 100, 255]);
        }
        Ok(())
    });
}

#[test]
fn without_a_device_the_blobs_and_reflection_arrive() -> Outcome {
    let checkout = Checkout::new()?;
    // Saved between the build and the start.
    checkout.edit(SHADER, "RootConstants.blue", "7")?;
    let reloads = checkout.hot_reload().start()?;
    let reload = reloads.wait(PATIENCE).ok_or("nothing was reported")??;
    assert_eq!(reload.changed, ["reload/tinted"]);
    let (old, new) = (
        Variant::from(TINTED).in_package(&checkout.package)?,
        Variant::from(TINTED).in_package(&reload.package)?,
    );
    let (old, new) = (old.shader(Target::Spirv, Stage::Pixel)?, new.shader(Target::Spirv, Stage::Pixel)?);
    assert_ne!(old.bytes(), new.bytes());
    assert!(old.reflection.root_constants().is_some() && new.reflection.root_constants().is_none());

    fs::remove_file(checkout.path(SHADER))?;
    let error = reloads.wait(PATIENCE).ok_or("nothing was reported")?.err().ok_or("it was accepted")?;
    assert_has(error, &["no program `reload/tinted`"]);
    Ok(())
}
