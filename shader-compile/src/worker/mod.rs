//! Long-lived processes that run DXC, because some inputs crash it, hang it or exhaust memory.
//!
//! A worker is the current executable, diverted before `main`, so the user's own code never runs twice.

mod backend;
mod pool;
#[allow(unsafe_code)]
mod process;
mod runner;

use std::io::{self, Read, Write};
use std::path::PathBuf;

use shader_wire::{Decode, Encode, wire};

use crate::Project;
use crate::files::Digest;
use crate::job::{Job, JobResult};
pub(crate) use pool::Pool;

/// Set for a process that is to become a worker.
const WORKER_VARIABLE: &str = "SHADER_COMPILE_WORKER";
/// Starts every frame, so that stray output is never taken for a length.
const FRAME_MARK: [u8; 4] = *b"\0job";

/// What all the jobs of one build share.
#[derive(Clone)]
pub(crate) struct Session {
    pub project: Project,
    pub dxc: PathBuf,
    /// Of everything besides a job that decides an output.
    pub toolchain: Digest,
    pub ignores_cache: bool,
}
wire!(struct Session { project, dxc, toolchain, ignores_cache });

enum Request {
    /// Starts a build. Files may have changed since the last one.
    Begin(Box<Session>),
    Run(Job),
}
wire!(
    enum Request {
        Begin(session),
        Run(job),
    }
);

enum Reply {
    /// DXC is about to compile this entry point.
    Compiling(String),
    Done(JobResult),
    /// The job went over a limit, and the worker must be killed.
    Stopped(String),
}
wire!(
    enum Reply {
        Compiling(entry),
        Done(result),
        Stopped(cause),
    }
);

fn send(pipe: &mut impl Write, message: &dyn Encode) -> io::Result<()> {
    let body = shader_wire::encode(message);
    pipe.write_all(&[&FRAME_MARK, &(body.len() as u32).to_le_bytes(), &body[..]].concat())?;
    pipe.flush()
}

fn receive<T: Decode>(pipe: &mut impl Read) -> io::Result<T> {
    let mut word = [0; 4];
    pipe.read_exact(&mut word)?;
    while word != FRAME_MARK {
        word.rotate_left(1);
        pipe.read_exact(&mut word[3..])?;
    }
    pipe.read_exact(&mut word)?;
    let mut body = vec![0; u32::from_le_bytes(word) as usize];
    pipe.read_exact(&mut body)?;
    shader_wire::decode(&body).ok_or(io::ErrorKind::InvalidData.into())
}
