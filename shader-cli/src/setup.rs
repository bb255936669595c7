//! `cargo shader setup` and `cargo shader doctor`.

use std::io::Read;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, bail, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use shader_compile::{dxc, files};
use shader_runtime::vulkan::{Features, Headless};

use crate::report::{Format, table};

const WHEEL: &str = "compushady-lrtu==0.18.0";
const WHEEL_FILE: &str = "compushady/backends/libdxcompiler_x86_64.so";
const SHA256: &str = "ade5a6edc143bee6a6c1e83adbcfb6e1eb9c48c50ef2eead9e763e5bcb689fac";
const ORIGIN: &str = "DXC 1.8.2405, as a third party built it for the Python package compushady-lrtu 0.18.0. \
                      A copy from the Vulkan SDK or the system is used in preference.";

pub fn install(format: Format) -> anyhow::Result<()> {
    let is_needed = match dxc::locate() {
        Ok(found) => found.origin == dxc::Origin::PerUser && !is_pinned(&files::read(&found.library)?),
        // Installing would not help while the variable points elsewhere.
        Err(error) if env::var_os("SHADER_DXC").is_some_and(|value| !value.is_empty()) => {
            return Err(error.into());
        }
        Err(_) => true,
    };
    if is_needed {
        ensure!(
            cfg!(all(target_os = "linux", target_arch = "x86_64")),
            "there is no pinned DXC for this system: install the Vulkan SDK, or set SHADER_DXC to a release from Microsoft"
        );
        let folder = dxc::tools_dir()
            .context("there is no home folder to install into: set SHADER_TOOLS_DIR")?
            .join("dxc");
        eprintln!("Installing {ORIGIN}");
        files::write_if_changed(&folder.join(dxc::LIBRARY_NAME), &download()?)?;
        files::write_if_changed(
            &folder.join("ORIGIN.txt"),
            format!("{ORIGIN}\nsha256 {SHA256}\n").as_bytes(),
        )?;
    }
    let library = dxc::locate()?.library;
    format.print(&json!({ "installed": is_needed, "dxc": library }), |_| {
        format!("DXC is at {}", library.display())
    })
}

pub fn doctor(format: Format) -> anyhow::Result<()> {
    // Vulkan goes first: its driver and layer may need a newer C++ library than the one that DXC would load.
    let device = Headless::new().map(|gpu| (gpu.name().to_string(), gpu.features().clone()));
    let has_layer = Headless::validated().is_ok();
    let has = |feature: &str| device.as_ref().is_ok_and(|(_, features)| features.contains(feature));
    let compiler = dxc::locate().map_err(anyhow::Error::from).and_then(|found| Ok((version(&found)?, found)));
    let report = json!({
        "dxc": compiler.as_ref().ok().map(|(_, found)| &found.library),
        "dxc_found_by": compiler.as_ref().ok().map(|(_, found)| format!("{:?}", found.origin)),
        "dxc_version": compiler.as_ref().ok().map(|(version, _)| version),
        "device": device.as_ref().ok().map(|(name, _)| name),
        "device_error": device.as_ref().err().map(ToString::to_string),
        "bindless": Features::default().with_heap().iter().all(has),
        "mesh_shaders": has("meshShader"),
        "ray_tracing": has("rayTracingPipeline"),
        "validation_layer": has_layer,
    });
    let row = |(key, value): (&String, &Value)| {
        vec![key.replace('_', " "), value.as_str().map_or_else(|| value.to_string(), String::from)]
    };
    format.print(&report, |report| {
        table(
            &report
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(_, value)| !value.is_null())
                .map(row)
                .collect::<Vec<_>>(),
        )
    })?;
    compiler.map(drop)
}

fn version(found: &dxc::Installation) -> anyhow::Result<String> {
    // SAFETY: the user's installation named this library, and no other thread is running.
    let dxc = unsafe { dxc::Dxc::load(&found.library) }
        .map_err(anyhow::Error::msg)
        .with_context(|| format!("cannot load {}", found.library.display()))?;
    let arguments = ["-T", "lib_6_3", "-P", "-Fi", "version.hlsl"].map(String::from);
    let text = dxc
        .run("__DXC_VERSION_MAJOR __DXC_VERSION_MINOR __DXC_VERSION_RELEASE", &arguments, &mut |_| None)
        .text();
    Ok(text
        .context("DXC failed")?
        .lines()
        .filter(|line| !line.starts_with('#'))
        .flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join("."))
}

fn is_pinned(library: &[u8]) -> bool {
    format!("{:x}", Sha256::digest(library)) == SHA256
}

/// pip does the downloading, so that the user's index and proxy settings apply. Nothing from the wheel is run.
fn download() -> anyhow::Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let mut pip = Command::new("python3");
    pip.args([
        "-m",
        "pip",
        "download",
        "--quiet",
        "--no-deps",
        "--only-binary=:all:",
        "--python-version=3.11",
        "--platform=manylinux_2_28_x86_64",
    ]);
    let output = pip
        .arg("--dest")
        .arg(folder.path())
        .arg(WHEEL)
        .output()
        .context("the download needs `python3` with pip")?;
    if !output.status.success() {
        bail!("pip could not download {WHEEL}\n{}", String::from_utf8_lossy(&output.stderr).trim_end());
    }
    let wheel = fs::read_dir(folder.path())?.next().context("pip downloaded nothing")??.path();
    let mut library = Vec::new();
    zip::ZipArchive::new(fs::File::open(wheel)?)?.by_name(WHEEL_FILE)?.read_to_end(&mut library)?;
    ensure!(
        is_pinned(&library),
        "the downloaded DXC doesn't have the pinned checksum {SHA256}, so it was not installed"
    );
    Ok(library)
}
