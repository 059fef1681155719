//! Stops panics, and keeps their words from going round the host's masking of secrets.

use crate::host::Host;
use crate::{Error, Result, Status, abi, lock};
use std::any::Any;
use std::cell::Cell;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::Mutex;

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
    static LATEST: Cell<Option<Panic>> = const { Cell::new(None) };
}

/// The instances through which a panic outside any guard can be logged.
static WITNESSES: Mutex<Vec<Host>> = Mutex::new(Vec::new());

struct Panic {
    place: String,
    message: String,
}

impl Panic {
    fn text(&self) -> String {
        format!("panicked at {}: {}", self.place, self.message)
    }

    fn log(&self) {
        let witness = lock(&WITNESSES).last().copied();
        match witness {
            Some(host) => host.log(abi::ERROR, &self.text()),
            // With nobody to mask it, the message is left out.
            None => drop(writeln!(
                std::io::stderr(),
                "a plugin panicked at {}",
                self.place
            )),
        }
    }
}

fn message_of(payload: &(dyn Any + Send)) -> &str {
    let owned = || payload.downcast_ref::<String>().map(String::as_str);
    payload
        .downcast_ref::<&str>()
        .copied()
        .or_else(owned)
        .unwrap_or("(not text)")
}

fn on_panic(info: &PanicHookInfo) {
    let place = info.location().map(ToString::to_string).unwrap_or_default();
    let panic = Panic {
        place,
        message: message_of(info.payload()).into(),
    };
    if !IS_GUARDED.get() {
        panic.log();
    } else if let Ok(Some(earlier)) = LATEST.try_with(|latest| latest.replace(Some(panic))) {
        // It may still be unwinding, and then the process is about to abort.
        earlier.log();
    }
}

/// A `cdylib` has its own standard library, so this touches no other plugin.
pub fn install_hook() {
    panic::set_hook(Box::new(on_panic));
}

pub fn add_witness(host: Host) {
    lock(&WITNESSES).push(host);
}

pub fn remove_witness(host: Host) {
    lock(&WITNESSES).retain(|each| each.instance != host.instance);
}

fn take_latest() -> Option<Panic> {
    LATEST.try_with(Cell::take).ok().flatten()
}

fn failure_of(payload: Box<dyn Any + Send>) -> Error {
    let message = message_of(&*payload);
    // `resume_unwind` goes round the hook.
    let seen = take_latest().filter(|panic| panic.message == message);
    let reason = seen.map_or_else(|| format!("panicked: {message}"), |panic| panic.text());
    if let Err(another) = panic::catch_unwind(AssertUnwindSafe(|| drop(payload))) {
        std::mem::forget(another);
        take_latest();
    }
    Error::new(Status::Failed, reason)
}

/// Runs a plugin's code. A panic becomes an error.
pub fn guard<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    let outcome = outcome.unwrap_or_else(|payload| Err(failure_of(payload)));
    IS_GUARDED.set(was_guarded);
    outcome
}

/// Drops a value. A panic becomes an error.
pub fn discard<T>(value: T) -> Result {
    guard(|| {
        drop(value);
        Ok(())
    })
}

/// Drops a value where no error can be given back, so that the hook logs a panic.
pub fn discard_aloud<T>(value: T) {
    if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| drop(value))) {
        failure_of(payload);
    }
}
