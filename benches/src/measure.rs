//! Timing processes and closures.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::ensure;

/// What a process and the children that it waited for cost. Only wall time is known outside Unix.
#[derive(Clone, Debug, Default)]
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// Of the largest single process.
    pub peak_mb: f64,
    pub stderr: String,
}

pub fn process(command: &mut Command) -> anyhow::Result<Cost> {
    let (started, mut cost) = (Instant::now(), Cost::default());
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    child.stderr.take().map(|mut pipe| pipe.read_to_string(&mut cost.stderr)).transpose()?;
    #[cfg(unix)]
    let succeeded = {
        // SAFETY: zero is a valid `rusage`, and the child is ours and has not been waited for.
        let (status, usage) = unsafe {
            let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
            libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
            (status, usage)
        };
        cost.cpu_seconds = [usage.ru_utime, usage.ru_stime]
            .iter()
            .map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6)
            .sum();
        cost.peak_mb = usage.ru_maxrss as f64 / if cfg!(target_os = "macos") { 1048576.0 } else { 1024.0 };
        status == 0
    };
    #[cfg(not(unix))]
    let succeeded = child.wait()?.success();
    ensure!(succeeded, "{command:?} failed:\n{}", cost.stderr);
    Ok(Cost { seconds: started.elapsed().as_secs_f64(), ..cost })
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The median of each side, sampled in shuffled turns so that drift and what ran before affect them alike.
pub fn in_turns<const SIDES: usize>(
    rounds: usize,
    mut sample: impl FnMut(usize) -> anyhow::Result<f64>,
) -> anyhow::Result<[f64; SIDES]> {
    let (mut samples, mut rng) = ([const { Vec::new() }; SIDES], fastrand::Rng::with_seed(1));
    let mut order: [usize; SIDES] = std::array::from_fn(|side| side);
    for _ in 0..rounds {
        rng.shuffle(&mut order);
        for side in order {
            samples[side].push(sample(side)?);
        }
    }
    Ok(samples.map(median))
}

pub fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

pub fn write(folder: &Path, name: &str, text: &str) -> anyhow::Result<()> {
    Ok(shader_compile::files::write_if_changed(&folder.join(name), text.as_bytes())?)
}
