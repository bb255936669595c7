//! The parent's side: starts workers as job slots come free, and outlives their crashes.

use std::io::{self, BufReader};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::{env, path::PathBuf, thread};

use super::{Reply, Request, Session, WORKER_VARIABLE, receive, send};
use crate::job::{Job, JobResult};

/// Workers, kept warm between builds and killed on drop.
#[derive(Default)]
pub(crate) struct Pool {
    idle: Vec<Worker>,
}

/// Why a job gave no result.
pub(crate) struct Casualty {
    /// The entry point being compiled, if it got that far.
    pub entry: Option<String>,
    pub cause: String,
}

enum Event {
    Slot(Option<jobserver::Acquired>),
    Finished(usize, Result<JobResult, Casualty>),
    Retired(Option<Worker>),
}

impl Pool {
    /// Runs `count` jobs, made on demand by `job`, on at most `limit` workers. All but one of the workers need
    /// a slot from `jobserver`, if there is one. Each result goes to `finished` as it arrives.
    pub fn run(
        &mut self,
        session: &Session,
        (count, job): (usize, &(dyn Fn(usize) -> Job + Sync)),
        (limit, jobserver): (usize, Option<&jobserver::Client>),
        finished: &mut dyn FnMut(usize, Result<JobResult, Casualty>),
    ) {
        self.idle.retain_mut(|worker| {
            worker.library == (session.dxc.clone(), session.toolchain) && worker.is_alive()
        });
        let (sender, events) = mpsc::channel();
        let extra = limit.min(count).saturating_sub(1);
        let slots = sender.clone();
        let helper = jobserver.filter(|_| extra > 0).and_then(|client| {
            client
                .clone()
                .into_helper_thread(move |slot| {
                    slot.into_iter().for_each(|slot| drop(slots.send(Event::Slot(Some(slot)))))
                })
                .ok()
        });
        let _ = sender.send(Event::Slot(None));
        for _ in 0..extra {
            match &helper {
                Some(helper) => helper.request_token(),
                None => drop(sender.send(Event::Slot(None))),
            }
        }

        let next = AtomicUsize::new(0);
        thread::scope(|scope| {
            let mut active = 0;
            for event in &events {
                match event {
                    Event::Slot(slot) => {
                        let (mut worker, sender, next) = (self.idle.pop(), sender.clone(), &next);
                        active += 1;
                        scope.spawn(move || {
                            worker.take_if(|worker| worker.begin(session).is_err());
                            while let index = next.fetch_add(1, Ordering::Relaxed)
                                && index < count
                            {
                                let _ = sender
                                    .send(Event::Finished(index, run_on(&mut worker, session, job(index))));
                            }
                            drop(slot);
                            let _ = sender.send(Event::Retired(worker));
                        });
                    }
                    Event::Finished(index, result) => finished(index, result),
                    Event::Retired(worker) => {
                        self.idle.extend(worker);
                        active -= 1;
                        if active == 0 {
                            break;
                        }
                    }
                }
            }
        });
    }
}

/// Runs `job`, starting a worker if there is none and discarding it if it fails.
fn run_on(slot: &mut Option<Worker>, session: &Session, job: Job) -> Result<JobResult, Casualty> {
    let started = slot.take().map_or_else(|| Worker::start(session), Ok);
    let mut worker = started
        .map_err(|error| Casualty { entry: None, cause: format!("could not be started ({error})") })?;
    let mut entry = None;
    let mut reply = send(&mut worker.input, &Request::Run(job)).and_then(|()| receive(&mut worker.output));
    loop {
        match reply {
            Ok(Reply::Compiling(name)) => entry = Some(name),
            Ok(Reply::Done(result)) => {
                *slot = Some(worker);
                return Ok(result);
            }
            Ok(Reply::Stopped(cause)) => return Err(Casualty { entry, cause }),
            Err(_) => {
                let _ = worker.process.kill();
                let status =
                    worker.process.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
                return Err(Casualty { entry, cause: format!("crashed ({status})") });
            }
        }
        reply = receive(&mut worker.output);
    }
}

struct Worker {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// The DXC that it has loaded.
    library: (PathBuf, u128),
}

impl Worker {
    fn start(session: &Session) -> io::Result<Self> {
        if env::var_os(WORKER_VARIABLE).is_some() {
            return Err(io::Error::other(
                "this executable doesn't link shader-compile, so it cannot be a worker",
            ));
        }
        // On Linux this path still runs after Cargo has replaced the file, as it does under hot reload.
        let running =
            Some(PathBuf::from("/proc/self/exe")).filter(|path| cfg!(target_os = "linux") && path.exists());
        let mut command = Command::new(running.map_or_else(env::current_exe, Ok)?);
        command.env(WORKER_VARIABLE, "1").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn()?;
        let (input, output) =
            process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let library = (session.dxc.clone(), session.toolchain);
        let mut worker = Self { process, input, output: BufReader::with_capacity(1 << 16, output), library };
        worker.begin(session).map(|()| worker)
    }

    fn begin(&mut self, session: &Session) -> io::Result<()> {
        send(&mut self.input, &Request::Begin(Box::new(session.clone())))
    }

    fn is_alive(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
