//! The build helper, unoptimised as Cargo builds it, beside one DXC process for each compile.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs, thread};

use anyhow::Context;
use shader_compile::{Compiler, SavedProject, dxc, files};

use crate::measure::{self, Cost, in_turns, median, workspace, write};
use crate::shader_sets;

/// Makes this executable stand in for `dxc`, which not every DXC package has.
pub const DXC_MODE: &str = "--dxc";

type Set = fn(&Path, usize) -> anyhow::Result<()>;

pub fn cold() -> anyhow::Result<()> {
    let helper = Helper::build()?;
    let sets: [(&str, Set, usize); 3] = [
        ("small shaders", shader_sets::small, 100),
        ("uber-shader variants", shader_sets::uber, 64),
        ("large shaders", shader_sets::large, 12),
    ];
    for (label, generate, usual) in sets {
        for count in [usual, usual * 10] {
            let root = tempfile::tempdir()?;
            generate(root.path(), count)?;
            let (mut ours, mut peer) = (helper.run(root.path())?, (0.0, 0));
            let [our_seconds, seconds] = in_turns(if count == usual { 9 } else { 3 }, |side| {
                if side == 0 {
                    fs::remove_dir_all(root.path().join("out"))?;
                    ours = helper.run(root.path())?;
                    return Ok(ours.seconds);
                }
                let seconds;
                (seconds, peer.0, peer.1) = one_process_each(root.path())?;
                Ok(seconds)
            })?;
            let (peak_mb, compiles) = peer;
            println!(
                "{count} {label}: {:.2} s and {:.0} MB (preprocessed, compiled: {}) against {seconds:.2} s and {peak_mb:.0} MB for {compiles} processes: {:.2}x faster",
                our_seconds,
                ours.peak_mb,
                ours.stderr.trim(),
                seconds / our_seconds
            );
        }
    }
    Ok(())
}

pub fn rebuild() -> anyhow::Result<()> {
    let helper = Helper::build()?;
    for (label, generate) in
        [("1,000 variants of one shader", shader_sets::uber as Set), ("1,000 shaders", shader_sets::small)]
    {
        let root = tempfile::tempdir()?;
        let root = root.path();
        generate(root, 1000)?;
        shader_sets::rust(root)?;
        write(
            root,
            "shaders/user.hlsl",
            "#include \"generated/A1.hlsli\"\nConstantBuffer<A1> a; // Note\nfloat4 PS_main() : SV_Target { return a.color.x * 1; }",
        )?;
        println!("{label} and 500 Rust files: cold in {:.1} s", helper.run(root)?.seconds);
        // Each edit makes its marker longer, so no result is in the cache already.
        let edits = [
            ("nothing", "src/lib.rs", "", ""),
            ("a function", "src/file2.rs", "+= 1", "+= 11"),
            ("code above shared structs", "src/file11.rs", "const LIMIT", "\n// More.\nconst LIMIT"),
            ("a struct that no shader uses", "src/file21.rs", "pub color", "pub color_"),
            ("a comment in a shader", "shaders/user.hlsl", "Note", "Note."),
            ("a shader", "shaders/user.hlsl", "* 1", "* 11"),
            ("a struct that one shader uses", "src/file1.rs", "pub transform", "pub transforms"),
        ];
        for (what, file, from, to) in edits {
            let edit_and_run = |_| {
                write(root, file, &fs::read_to_string(root.join(file))?.replacen(from, to, 1))?;
                helper.run(root)
            };
            let runs = (0..7).map(edit_and_run).collect::<anyhow::Result<Vec<Cost>>>()?;
            println!(
                "  {what} edited: {:.0} ms (preprocessed, compiled: {})",
                median(runs.iter().map(|run| run.seconds * 1e3).collect()),
                runs[0].stderr.trim()
            );
        }
    }
    Ok(())
}

/// Compiles one shader, as `dxc` would. The last two arguments are the source and the output.
pub fn be_dxc(arguments: &[String]) -> anyhow::Result<()> {
    let [library, arguments @ .., output] = arguments else { anyhow::bail!("too few arguments") };
    // SAFETY: the parent passed DXC's path, and there is no other thread.
    let dxc = unsafe { dxc::Dxc::load(Path::new(library)) }.map_err(anyhow::Error::msg)?;
    let result =
        dxc.run(&fs::read_to_string(arguments.last().context("no source")?)?, arguments, &mut |path| {
            fs::read_to_string(path).ok()
        });
    Ok(fs::write(output, result.bytes.context(result.messages)?)?)
}

/// The seconds, the peak megabytes and the number of compiles, at the helper's job count.
fn one_process_each(root: &Path) -> anyhow::Result<(f64, f64, usize)> {
    let saved: SavedProject =
        files::unseal(&fs::read(root.join("out/shaders").join(SavedProject::FILE_NAME))?)
            .context("no saved project")?;
    let mut compiler = Compiler::default();
    compiler.lists_commands = true;
    let (commands, library, this) = (
        compiler.compile(&saved.project, &saved.model)?.commands,
        dxc::locate()?.library,
        env::current_exe()?,
    );
    let queue = Mutex::new(commands.iter().enumerate());
    // Replacing a file costs more than writing a new one, as a cold build does.
    let outputs = tempfile::tempdir()?;
    let work = || {
        let mut peak_mb = 0.0f64;
        while let Some((index, command)) = queue.lock().map_or(None, |mut queue| queue.next()) {
            let mut dxc = Command::new(&this);
            dxc.current_dir(root)
                .arg(DXC_MODE)
                .arg(&library)
                .args(&command.arguments)
                .arg(outputs.path().join(format!("{index}.spv")));
            peak_mb = peak_mb.max(measure::process(&mut dxc)?.peak_mb);
        }
        anyhow::Ok(peak_mb)
    };
    let mut peaks = Vec::new();
    let seconds = measure::seconds(|| {
        thread::scope(|scope| {
            peaks.extend(
                (0..compiler.jobs)
                    .map(|_| scope.spawn(work))
                    .collect::<Vec<_>>()
                    .into_iter()
                    .flat_map(|thread| thread.join()),
            )
        });
    });
    Ok((
        seconds,
        peaks.into_iter().try_fold(0.0f64, |most, peak| peak.map(|peak| most.max(peak)))?,
        commands.len(),
    ))
}

pub struct Helper(PathBuf);

impl Helper {
    pub fn build() -> anyhow::Result<Self> {
        let target = workspace().join("target/bench/helper");
        measure::process(
            Command::new(env!("CARGO"))
                .current_dir(workspace())
                .args(["build", "--package=bench-helper"])
                .env("CARGO_TARGET_DIR", &target),
        )?;
        Ok(Self(target.join("debug/bench-helper")))
    }

    pub fn run(&self, root: &Path) -> anyhow::Result<Cost> {
        let mut command = Command::new(&self.0);
        measure::process(
            command
                .env("CARGO_MANIFEST_DIR", root)
                .env("OUT_DIR", root.join("out"))
                .env_remove(shader_compile::Project::CACHE_VARIABLE),
        )
    }
}
