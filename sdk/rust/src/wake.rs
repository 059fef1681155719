//! Wakers. One never polls: it asks the host for a turn, in which `deliver` does.

use crate::host::Host;
use crate::{Id, Origin, abi, lock};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Wake;
use std::time::Duration;

/// The task that this thread is polling.
#[derive(Clone, Copy)]
pub struct Polled {
    pub instance: u64,
    pub origin: Origin,
    /// It has been woken from outside itself, so the host may not know whose turn this is.
    pub is_stray: bool,
}

thread_local! {
    pub static POLLED: Cell<Option<Polled>> = const { Cell::new(None) };
}

fn polled(host: Host) -> Option<Polled> {
    POLLED
        .get()
        .filter(|polled| polled.instance == host.instance)
}

pub fn polled_task(host: Host) -> Option<Id> {
    polled(host).map(|polled| polled.origin.id)
}

/// What a call must name as its task, if the host cannot tell.
pub fn stray_origin(host: Host) -> Option<Origin> {
    polled(host)
        .filter(|polled| polled.is_stray)
        .map(|polled| polled.origin)
}

/// The tasks of one instance that have asked for a turn.
#[derive(Default)]
pub struct Turns {
    /// Asked for during a poll, and so recorded: each goes on in the very wake that it asked for.
    by_wait: BTreeMap<Id, Id>,
    /// Asked for elsewhere. The wake can arrive before the asking thread has learnt its id.
    foreign: Vec<Id>,
}

impl Turns {
    pub fn take(&mut self, wait: Id) -> Vec<Id> {
        match self.by_wait.remove(&wait) {
            Some(task) => vec![task],
            None => std::mem::take(&mut self.foreign),
        }
    }
}

/// What stands behind a task's waker. It may outlive the task and the instance.
pub struct Alarm {
    host: Host,
    task: Id,
    turns: Arc<Mutex<Turns>>,
    pub is_due: AtomicBool,
    pub is_stray: AtomicBool,
}

impl Alarm {
    pub fn new(host: Host, task: Id, turns: Arc<Mutex<Turns>>) -> Self {
        Self {
            host,
            task,
            turns,
            is_due: false.into(),
            is_stray: false.into(),
        }
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        if self.is_due.swap(true, Ordering::AcqRel) {
            return;
        }
        let waking = polled_task(self.host);
        if waking != Some(self.task) {
            self.is_stray.store(true, Ordering::Release);
        }
        if waking.is_none() {
            lock(&self.turns).foreign.push(self.task);
        }
        // It fails once the instance has stopped, and then there is nothing to wake.
        if let (Ok(wait), Some(_)) = (self.host.wait(abi::WAIT_TURN, Duration::ZERO), waking) {
            lock(&self.turns).by_wait.insert(wait, self.task);
        }
    }
}
