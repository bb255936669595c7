//! The worker's side: its start-up hook, its loop and its watchdog.

use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};
use std::{io, process, thread};

use super::runner::Runner;
use super::{Reply, Request, WORKER_VARIABLE, receive, send};
use crate::Diagnostic;
use crate::dxc::Dxc;
use crate::job::JobResult;

/// Long expressions recurse deeply in DXC.
const STACK_BYTES: usize = 256 << 20;
const WATCHDOG_PERIOD: Duration = Duration::from_millis(50);

/// When the running compile started, and its limits in seconds and megabytes.
static RUNNING: Mutex<Option<(Instant, u64, u64)>> = Mutex::new(None);

ctor::declarative::ctor! {
    // SAFETY: the environment, threads and standard streams need nothing that Rust sets up for `main`.
    #[ctor(unsafe)]
    fn divert() {
        if std::env::var_os(WORKER_VARIABLE).is_some() {
            serve();
        }
    }
}

fn serve() -> ! {
    let (sender, requests) = mpsc::channel();
    let compiler = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        // A panic here must not leave the parent waiting.
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run_jobs(requests)));
        process::exit(101)
    });
    thread::spawn(watch_limits);
    // The pipe closes when the parent ends, however it ends, so no worker outlives it.
    while let (Ok(_), Ok(request)) = (&compiler, receive::<Request>(&mut io::stdin().lock())) {
        let _ = sender.send(request);
    }
    process::exit(0)
}

fn run_jobs(requests: mpsc::Receiver<Request>) {
    let mut requests = requests.into_iter().peekable();
    let Some(Request::Begin(first)) = requests.peek() else { return };
    // SAFETY: the user's installation named this library, and no other thread here uses the C locale.
    let dxc = unsafe { Dxc::load(&first.dxc) }
        .map_err(|error| format!("cannot load DXC from {}: {error}", first.dxc.display()));
    while let Some(Request::Begin(session)) = requests.next() {
        let settings = &session.project.settings;
        let restart_clock =
            || set_running(Some((Instant::now(), settings.timeout_seconds, settings.max_memory_mb)));
        let announce = |entry: &str| {
            restart_clock();
            reply(&Reply::Compiling(entry.into()));
        };
        let mut runner = dxc.as_ref().map(|dxc| Runner::new(dxc, &session, &announce));
        while let Some(Request::Run(job)) = requests.next_if(|request| matches!(request, Request::Run(_))) {
            restart_clock();
            let result = runner.as_mut().map(|runner| runner.run(&job)).unwrap_or_else(|error| {
                let mut failed = JobResult::default();
                failed.findings.diagnostics.push(Diagnostic::error(error.as_str()));
                failed
            });
            set_running(None);
            reply(&Reply::Done(result));
        }
    }
}

fn watch_limits() {
    loop {
        thread::sleep(WATCHDOG_PERIOD);
        // Held while replying, so that a job cannot both finish and be stopped.
        let running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        let Some((started, seconds, megabytes)) = *running else { continue };
        let reason = if started.elapsed().as_secs() >= seconds {
            format!("ran for more than {seconds} s (`timeout_seconds`)")
        } else if memory_stats::memory_stats().is_some_and(|used| used.physical_mem as u64 >> 20 > megabytes)
        {
            format!("used more than {megabytes} MB of memory (`max_memory_mb`)")
        } else {
            continue;
        };
        reply(&Reply::Stopped(reason));
        process::exit(1);
    }
}

fn set_running(running: Option<(Instant, u64, u64)>) {
    *RUNNING.lock().unwrap_or_else(PoisonError::into_inner) = running;
}

fn reply(message: &Reply) {
    if send(&mut io::stdout().lock(), message).is_err() {
        process::exit(0);
    }
}
