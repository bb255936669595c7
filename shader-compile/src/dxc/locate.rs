//! Where DXC is.

use std::env;
use std::path::{Path, PathBuf};

use crate::Diagnostic;
use crate::cache::Cache;
use crate::files::{self, Digest};

/// The file name of DXC's shared library on this system.
pub const LIBRARY_NAME: &str = if cfg!(windows) {
    "dxcompiler.dll"
} else if cfg!(target_os = "macos") {
    "libdxcompiler.dylib"
} else {
    "libdxcompiler.so"
};

/// The environment variables that choose a DXC. Search paths are left out, because editors and shells set
/// them differently and would keep rerunning each other's builds.
pub const VARIABLES: [&str; 3] = ["SHADER_DXC", "VULKAN_SDK", "SHADER_TOOLS_DIR"];

/// A copy of DXC.
#[derive(Clone, Debug, PartialEq)]
pub struct Installation {
    pub library: PathBuf,
    pub origin: Origin,
}

/// How a copy was found, in order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Setting,
    VulkanSdk,
    System,
    PerUser,
}

/// Finds DXC without loading it.
pub fn locate() -> Result<Installation, Diagnostic> {
    if let Some(chosen) = variable("SHADER_DXC") {
        // It may name the library, the `dxc` program, or a folder.
        let library = if chosen.file_stem().is_some_and(|stem| stem == "dxc") && chosen.is_file() {
            chosen.ancestors().skip(1).take(2).find_map(library_under)
        } else {
            Some(chosen.clone()).filter(|path| path.is_file()).or_else(|| library_under(&chosen))
        };
        let missing = || {
            Diagnostic::error(format!(
                "SHADER_DXC is {}, but there is no {LIBRARY_NAME} there",
                chosen.display()
            ))
        };
        return library.map(|library| Installation::new(library, Origin::Setting)).ok_or_else(missing);
    }
    let found = |origin, library: Option<PathBuf>| library.map(|library| Installation::new(library, origin));
    found(Origin::VulkanSdk, variable("VULKAN_SDK").and_then(|sdk| library_under(&sdk)))
        .or_else(|| {
            found(
                Origin::System,
                system_folders().map(|folder| folder.join(LIBRARY_NAME)).find(|path| path.is_file()),
            )
        })
        .or_else(|| found(Origin::PerUser, library_under(&tools_dir()?.join("dxc"))))
        .ok_or_else(|| {
            Diagnostic::error("DXC, the HLSL compiler, was not found: run `cargo shader setup`")
                .note("`cargo install shader-cli` provides that command")
                .note(format!("or install the Vulkan SDK, or set SHADER_DXC to the path of {LIBRARY_NAME}"))
        })
}

/// The per-user folder that `cargo shader setup` installs into.
pub fn tools_dir() -> Option<PathBuf> {
    variable("SHADER_TOOLS_DIR").or_else(|| {
        let data = if cfg!(windows) {
            variable("LOCALAPPDATA")?
        } else if cfg!(target_os = "macos") {
            env::home_dir()?.join("Library/Application Support")
        } else {
            variable("XDG_DATA_HOME").or_else(|| Some(env::home_dir()?.join(".local/share")))?
        };
        Some(data.join("shader-tools"))
    })
}

impl Installation {
    fn new(library: PathBuf, origin: Origin) -> Self {
        Self { library: std::path::absolute(&library).unwrap_or(library), origin }
    }

    /// The digest of the library's contents, so that machines with the same DXC share a cache. It is
    /// remembered for as long as the file's metadata stays the same.
    pub fn digest(&self, cache_dir: &Path) -> Result<Digest, Diagnostic> {
        let stamp = self.library.metadata().ok().map(|metadata| {
            #[cfg(unix)]
            let changed = {
                use std::os::unix::fs::MetadataExt;
                (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
            };
            #[cfg(not(unix))]
            let changed = metadata.created().ok();
            format!("{:?} {} {:?} {changed:?}", self.library, metadata.len(), metadata.modified().ok())
        });
        let (cache, key) = (Cache::new(cache_dir), files::digest_of(&stamp));
        cache.get(key).filter(|_| stamp.is_some()).map(Ok).unwrap_or_else(|| {
            let digest = files::digest_file(&self.library)?;
            cache.put(key, &digest);
            Ok(digest)
        })
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn library_under(folder: &Path) -> Option<PathBuf> {
    let windows_release = if cfg!(target_arch = "aarch64") { "bin/arm64" } else { "bin/x64" };
    let subfolders = ["", "lib", "Bin", "bin", windows_release];
    subfolders.iter().map(|subfolder| folder.join(subfolder).join(LIBRARY_NAME)).find(|path| path.is_file())
}

fn system_folders() -> impl Iterator<Item = PathBuf> {
    let listed = |name| env::split_paths(&env::var_os(name).unwrap_or_default()).collect::<Vec<_>>();
    let beside_programs =
        listed("PATH").into_iter().map(|bin| if cfg!(windows) { bin } else { bin.with_file_name("lib") });
    let multiarch = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    let standard =
        ["/usr/local/lib", "/usr/lib", "/usr/lib64", "/usr/lib/dxc", "/opt/homebrew/lib", &multiarch]
            .map(PathBuf::from);
    let folders =
        listed("LD_LIBRARY_PATH").into_iter().chain(listed("DYLD_LIBRARY_PATH")).chain(beside_programs);
    folders.chain(standard).filter(|folder| folder.is_absolute())
}
