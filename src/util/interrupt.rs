//! The one runtime, and Ctrl-C. SIGTERM, with which schedulers stop a job, counts as the same.
//!
//! Once it is listened for, Ctrl-C no longer ends the process, so one listener lives as long as
//! the runtime: a signal that comes between two waits is seen by the next, and never lost.

use std::cell::OnceCell;
use std::io;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::Mutex;

thread_local! {
    static SHARED: OnceCell<Rc<(Runtime, Mutex<[Signal; 2]>)>> = const { OnceCell::new() };
}

fn shared() -> Option<Rc<(Runtime, Mutex<[Signal; 2]>)>> {
    SHARED.with(|shared| shared.get().cloned())
}

/// Runs a future on the shared runtime. It has one thread, since jobs only wait on other programs.
pub fn block_on<T>(work: impl Future<Output = T>) -> io::Result<T> {
    if let Some(shared) = shared() {
        return Ok(shared.0.block_on(work));
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = Mutex::new(runtime.block_on(async {
        io::Result::Ok([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?])
    })?);
    SHARED.with(|shared| shared.set(Rc::new((runtime, listener))).ok());
    block_on(work)
}

/// `None` if Ctrl-C came first. Only meaningful inside [`block_on`].
pub async fn unless_interrupted<T>(work: impl Future<Output = T>) -> Option<T> {
    let shared = shared()?;
    // Work that never waits would give the runtime no turn in which to see a signal.
    tokio::task::yield_now().await;
    let mut listeners = shared.1.lock().await;
    let [interrupt, terminate] = &mut *listeners;
    tokio::select! {
        biased;
        _ = interrupt.recv() => None,
        _ = terminate.recv() => None,
        value = work => Some(value),
    }
}

/// Sleeps until a wall-clock time. A plain timer stops while a laptop is suspended, but a provider's rate
/// limit keeps running out.
pub async fn sleep_until(time: SystemTime) {
    while let Ok(left) = time.duration_since(SystemTime::now()) {
        tokio::time::sleep(left.min(Duration::from_secs(1))).await;
    }
}
