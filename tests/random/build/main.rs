//! Writes random declarations, and for each a shader that reads and writes every scalar by name.
//!
//! `RANDOM_SEED` is the first seed, and `RANDOM_CASES` how many there are. Nothing here knows an offset.

mod choose;
mod emit;
mod types;

use std::{env, fs, io, path::PathBuf};

use shader_build::{Build, Target};

/// Seeds that always run: an array of one table that holds matrices.
const ONCE_FAILED: [u64; 1] = [4835];

fn main() -> io::Result<()> {
    let number = |name: &str, default: u64| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var(name).map_or(default, |text| text.parse().expect("a number"))
    };
    let (first, count) = (number("RANDOM_SEED", 0), number("RANDOM_CASES", 160));
    let earlier_failures = ONCE_FAILED.into_iter().filter(|seed| !(first..first + count).contains(seed));
    let cases: Vec<_> = (first..first + count).chain(earlier_failures).map(choose::case).collect();

    // The sources must be older than this run, or Cargo would see them change and run it again.
    let write = |path: PathBuf, text: String| {
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        fs::write(&path, text)?;
        fs::File::options().write(true).open(path)?.set_modified(std::time::UNIX_EPOCH)
    };
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("set by Cargo")).join("cases");
    let _ = fs::remove_dir_all(&folder);
    write(folder.join("cases.rs"), emit::rust(&cases))?;
    for case in &cases {
        write(folder.join(format!("{}.hlsl", case.root().name)), emit::hlsl(case))?;
    }
    fs::File::open(&folder).and_then(|folder| folder.set_modified(std::time::UNIX_EPOCH)).ok();

    let build =
        Build::new().types(folder.join("cases.rs")).folder(&folder).targets([Target::Spirv, Target::Dxil]);
    build.flag("-WX").settings(|settings| settings.max_root_bytes = 256).compile();
    Ok(())
}
