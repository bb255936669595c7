//! `cargo xtask demo`, `test`, `bench` and `cargo`. Each first installs whatever this machine lacks.

mod tools;

use std::process::Command;

use anyhow::{Context, bail, ensure};

const USAGE: &str = "\
usage: cargo xtask demo [--window]   render the showcase
       cargo xtask test [ARGUMENTS]  run every test
       cargo xtask bench [NAME..]    run the benchmarks
       cargo xtask cargo ARGUMENTS   run Cargo with the tools that the others use";

fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (task, rest) = arguments.split_first().context(USAGE)?;
    let start: &[&str] = match task.as_str() {
        "demo" if rest.iter().any(|word| word == "--window") => {
            &["run", "--package=examples", "--bin=showcase", "--features=window", "--"]
        }
        "demo" => &["run", "--package=examples", "--bin=showcase", "--"],
        "test" => &["test", "--workspace", "--all-features", "--no-fail-fast"],
        "bench" => &["run", "--release", "--package=benches", "--"],
        "cargo" => &[],
        _ => bail!(USAGE),
    };
    let variables = tools::prepare_vulkan()?;
    if task == "test" || task == "cargo" {
        tools::prepare_opengl()?;
    }
    run(cargo().args(start).args(rest).envs(variables))
}

fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    // `cargo run` describes this package in the environment. Build scripts that watch those would rerun.
    for (name, _) in std::env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            command.env_remove(name);
        }
    }
    command
}

fn run(command: &mut Command) -> anyhow::Result<()> {
    let name = command.get_program().to_string_lossy().into_owned();
    let status = command.status().with_context(|| format!("cannot run {name}"))?;
    ensure!(status.success(), "{name} ended with {status}");
    Ok(())
}
