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

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::Project;
use crate::files::{self, Digest};
use crate::job::{Job, JobResult};
pub(crate) use pool::Pool;

/// Set for a process that is to become a worker.
const WORKER_VARIABLE: &str = "SHADER_COMPILE_WORKER";
/// Starts every frame, so that stray output is never taken for a length.
const FRAME_MARK: [u8; 4] = *b"\0job";

/// What all the jobs of one build share.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Session {
    pub project: Project,
    pub dxc: PathBuf,
    /// Of everything besides a job that decides an output.
    pub toolchain: Digest,
    pub ignores_cache: bool,
}

#[derive(Serialize, Deserialize)]
enum Request {
    /// Starts a build. Files may have changed since the last one.
    Begin(Box<Session>),
    Run(Job),
}

#[derive(Serialize, Deserialize)]
enum Reply {
    /// DXC is about to compile this entry point.
    Compiling(String),
    Done(JobResult),
    /// The job went over a limit, and the worker must be killed.
    Stopped(String),
}

fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let body = files::encode(message);
    pipe.write_all(&[&FRAME_MARK, &(body.len() as u32).to_le_bytes(), &body[..]].concat())?;
    pipe.flush()
}

fn receive<T: DeserializeOwned>(pipe: &mut impl Read) -> io::Result<T> {
    let mut word = [0; 4];
    pipe.read_exact(&mut word)?;
    while word != FRAME_MARK {
        word.rotate_left(1);
        pipe.read_exact(&mut word[3..])?;
    }
    pipe.read_exact(&mut word)?;
    let mut body = vec![0; u32::from_le_bytes(word) as usize];
    pipe.read_exact(&mut body)?;
    files::decode_value(&body).ok_or(io::ErrorKind::InvalidData.into())
}
