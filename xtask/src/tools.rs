//! Finds or installs DXC, a Vulkan driver with the validation layer, and OpenGL.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, bail};
use serde_json::Value;

use crate::{cargo, run};

type Variables = Vec<(&'static str, OsString)>;

/// Debian 12's own lavapipe has no descriptor indexing, so conda-forge's is preferred.
const CONDA_PACKAGES: [&str; 3] = ["mesa-lavapipe", "vulkan-validation-layers", "libvulkan-loader"];
const APT_VULKAN: [&str; 3] = ["libvulkan1", "mesa-vulkan-drivers", "vulkan-validationlayers"];
const APT_OPENGL: [&str; 3] = ["libegl1", "libegl-mesa0", "libgl1-mesa-dri"];

/// Makes sure of DXC and of a device that can run everything, and gives the environment that selects it.
pub fn prepare_vulkan() -> anyhow::Result<Variables> {
    run(shader_command().arg("setup").stdout(Stdio::null()))?;
    if is_usable(&Variables::new())? {
        return Ok(Variables::new());
    }
    let prefix = shader_compile::dxc::tools_dir()
        .context("there is no home folder: set SHADER_TOOLS_DIR")?
        .join("vulkan");
    let installed = conda_variables(&prefix).ok().filter(|variables| is_usable(variables).unwrap_or(false));
    let variables = match (installed, ["micromamba", "mamba", "conda"].into_iter().find(|name| exists(name)))
    {
        (Some(variables), _) => return Ok(variables),
        (None, Some(conda)) if cfg!(target_os = "linux") => {
            eprintln!(
                "Installing a software Vulkan driver and the validation layer into {}",
                prefix.display()
            );
            run(Command::new(conda)
                .args([
                    "create",
                    "--yes",
                    "--quiet",
                    "--override-channels",
                    "--channel",
                    "conda-forge",
                    "--prefix",
                ])
                .arg(&prefix)
                .args(CONDA_PACKAGES))?;
            conda_variables(&prefix)?
        }
        _ if exists("apt-get") => apt_install(&APT_VULKAN).map(|()| Variables::new())?,
        _ => Variables::new(),
    };
    if !is_usable(&variables)? {
        bail!(
            "no Vulkan 1.3 device with bindless, mesh shaders, ray tracing and the validation layer was found: install the Vulkan SDK, or on Linux, micromamba"
        );
    }
    Ok(variables)
}

/// Makes sure of Mesa's OpenGL, which the tests of the GLSL targets draw with.
pub fn prepare_opengl() -> anyhow::Result<()> {
    let has_driver = Path::new("/usr/share/glvnd/egl_vendor.d/50_mesa.json").exists()
        && Path::new("/usr/share/doc/libegl1").exists();
    if cfg!(target_os = "linux") && !has_driver && exists("apt-get") {
        apt_install(&APT_OPENGL)?;
    }
    Ok(())
}

fn shader_command() -> Command {
    let mut command = cargo();
    command.args(["run", "--quiet", "--package=shader-cli", "--no-default-features", "--"]);
    command
}

fn is_usable(variables: &Variables) -> anyhow::Result<bool> {
    let output = shader_command()
        .args(["doctor", "--json"])
        .envs(variables.iter().cloned())
        .stderr(Stdio::null())
        .output()?;
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    Ok(["bindless", "mesh_shaders", "ray_tracing", "validation_layer"]
        .iter()
        .all(|need| report[need] == true))
}

/// Exposes only the loader, the driver and the layer. The prefix's other libraries would shadow the system's.
fn conda_variables(prefix: &Path) -> anyhow::Result<Variables> {
    let (exposed, loader) = (prefix.join("exposed"), "libvulkan.so.1");
    let manifest = "VkLayer_khronos_validation.json";
    let mut layer: Value =
        serde_json::from_slice(&fs::read(prefix.join("share/vulkan/explicit_layer.d").join(manifest))?)?;
    layer["layer"]["library_path"] =
        prefix.join("lib/libVkLayer_khronos_validation.so").to_string_lossy().into();
    shader_compile::files::write_if_changed(&exposed.join(manifest), &serde_json::to_vec(&layer)?)?;
    shader_compile::files::write_if_changed(
        &exposed.join(loader),
        &fs::read(prefix.join("lib").join(loader))?,
    )?;
    let driver = prefix.join(format!("share/vulkan/icd.d/lvp_icd.{}.json", env::consts::ARCH));
    let inherited: Vec<PathBuf> = env::var_os("LD_LIBRARY_PATH").iter().flat_map(env::split_paths).collect();
    let libraries = env::join_paths([exposed.clone()].into_iter().chain(inherited))?;
    Ok(vec![
        ("VK_DRIVER_FILES", driver.into()),
        ("VK_LAYER_PATH", exposed.into()),
        ("LD_LIBRARY_PATH", libraries),
    ])
}

fn apt_install(packages: &[&str]) -> anyhow::Result<()> {
    eprintln!("Installing {}", packages.join(", "));
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|output| output.stdout == b"0\n");
    let apt = |arguments: &[&str]| {
        run(Command::new(if is_root { "env" } else { "sudo" })
            .args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"])
            .args(arguments)
            .stdout(Stdio::null()))
    };
    apt(&["update"])?;
    apt(&[&["install", "--yes", "--no-install-recommends"], packages].concat())
}

fn exists(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok()
}
