//! What the host gives to each handler and hook.

use crate::host::Host;
use crate::waiting::{Answer, Slots, Stream, Ticket};
use crate::{Handle, Payload, Result, abi};
use std::ops::Deref;
use std::time::Duration;

/// A [`Handle`], and what only the agent's own calls may do: above all, wait.
pub struct Context {
    handle: Handle,
    name: String,
    generation: u32,
    pub(crate) slots: Slots,
}

impl Deref for Context {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.handle
    }
}

impl Context {
    pub(crate) fn new(host: Host, name: String, generation: u32) -> Self {
        Self {
            handle: Handle { host },
            name,
            generation,
            slots: Slots::default(),
        }
    }

    /// The instance's name, such as `worker.2`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// False after a reload or a restart.
    pub fn is_first_start(&self) -> bool {
        self.generation == 0
    }

    /// A handle to move into a thread of your own.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Sends a request at once, so that several can be made and then awaited.
    pub fn ask<'a>(&self, to: &str, payload: impl Into<Payload<'a>>) -> Answer<'_> {
        Answer(self.request(to, payload.into(), 0))
    }

    /// Sends a request whose answer is read piece by piece.
    pub fn ask_stream<'a>(&self, to: &str, payload: impl Into<Payload<'a>>) -> Result<Stream<'_>> {
        self.request(to, payload.into(), abi::STREAM)
            .map(Stream::new)
    }

    /// Waits, while the agent's other tasks go on.
    pub async fn sleep(&self, delay: Duration) -> Result {
        self.wait(abi::WAIT_TIME, delay).await
    }

    /// Gives others a turn, and lets a pause, an interrupt or a stop take hold.
    pub async fn checkpoint(&self) -> Result {
        self.wait(abi::WAIT_TURN, Duration::ZERO).await
    }

    /// Waits until all that this agent has sent fits into its receivers' mailboxes.
    pub async fn room(&self) -> Result {
        self.wait(abi::WAIT_ROOM, Duration::ZERO).await
    }

    fn request(&self, to: &str, payload: Payload, flags: u32) -> Result<Ticket<'_>> {
        let id = self.submit(to, payload, abi::REQUEST | abi::AWAITED | flags)?;
        Ok(Ticket::new(self, id))
    }

    async fn wait(&self, what: i32, delay: Duration) -> Result {
        let id = self.host.wait(what, delay)?;
        Answer(Ok(Ticket::new(self, id))).await.map(drop)
    }
}
