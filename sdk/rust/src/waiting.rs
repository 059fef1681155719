//! Connects futures to the replies and wakes that they wait for.

use crate::{Context, Id, Message, Result, abi, lock, wake};
use std::collections::{BTreeMap, VecDeque};
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{self, Poll, Waker, ready};

/// Who waits at a slot. The waker is the task's own, or that of a combinator within it.
pub struct Sleeper {
    pub task: Option<Id>,
    pub waker: Waker,
}

#[derive(Default)]
struct Slot {
    /// At most the part that was asked for, and an error that overtook its reading.
    arrived: VecDeque<Message>,
    sleeper: Option<Sleeper>,
    has_ended: bool,
}

/// By the id of the request or the wait.
#[derive(Default)]
pub struct Slots(Mutex<BTreeMap<Id, Slot>>);

pub enum Arrival {
    Unexpected,
    NotYetAwaited,
    Awaited(Sleeper),
}

impl Slots {
    pub fn fill(&self, message: &Message) -> Arrival {
        let mut slots = lock(&self.0);
        let Some(slot) = slots.get_mut(&message.parent()) else {
            return Arrival::Unexpected;
        };
        slot.has_ended = !message.has_flag(abi::PART);
        slot.arrived.push_back(message.clone());
        slot.sleeper
            .take()
            .map_or(Arrival::NotYetAwaited, Arrival::Awaited)
    }
}

/// Owns one slot, and cancels its request or wait if dropped before the end.
pub struct Ticket<'a> {
    ctx: &'a Context,
    id: Id,
}

impl<'a> Ticket<'a> {
    pub fn new(ctx: &'a Context, id: Id) -> Self {
        lock(&ctx.slots.0).insert(id, Slot::default());
        Self { ctx, id }
    }

    fn poll(&self, cx: &task::Context) -> Poll<Message> {
        let mut slots = lock(&self.ctx.slots.0);
        let slot = slots.entry(self.id).or_default();
        if let Some(message) = slot.arrived.pop_front() {
            return Poll::Ready(message);
        }
        let task = wake::polled_task(self.ctx.host);
        let _replaced = slot.sleeper.replace(Sleeper {
            task,
            waker: cx.waker().clone(),
        });
        // Dropping a waker can run any code.
        drop(slots);
        Poll::Pending
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let slot = lock(&self.ctx.slots.0).remove(&self.id);
        if slot.is_some_and(|slot| !slot.has_ended) {
            (self.ctx.host.table.cancel)(self.ctx.host.instance, self.id);
        }
    }
}

/// A request that is on its way. Awaiting it gives the reply or the error.
#[must_use = "dropping an answer cancels its request"]
pub struct Answer<'a>(pub(crate) Result<Ticket<'a>>);

impl Future for Answer<'_> {
    type Output = Result<Message>;

    fn poll(self: Pin<&mut Self>, cx: &mut task::Context<'_>) -> Poll<Self::Output> {
        match &self.0 {
            Ok(ticket) => ticket.poll(cx).map(Message::into_result),
            Err(not_sent) => Poll::Ready(Err(not_sent.clone())),
        }
    }
}

/// A reply that arrives in pieces. Its sender is slowed to the pace at which they are read.
#[must_use = "dropping a stream cancels its request"]
pub struct Stream<'a> {
    ticket: Ticket<'a>,
    has_asked: bool,
    has_ended: bool,
}

impl<'a> Stream<'a> {
    pub(crate) fn new(ticket: Ticket<'a>) -> Self {
        Self {
            ticket,
            has_asked: false,
            has_ended: false,
        }
    }

    /// The next piece, or `None` after the last. Dropping this future loses no piece.
    pub async fn next(&mut self) -> Result<Option<Message>> {
        if self.has_ended {
            return Ok(None);
        }
        if !std::mem::replace(&mut self.has_asked, true) {
            // If the request has ended, its error is on the way.
            let host = self.ticket.ctx.host;
            (host.table.read_part)(host.instance, self.ticket.id);
        }
        std::future::poll_fn(|cx| {
            let piece = ready!(self.ticket.poll(cx));
            self.has_asked = false;
            self.has_ended = !piece.has_flag(abi::PART);
            let is_only_the_end = self.has_ended && piece.bytes().is_empty();
            Poll::Ready(
                piece
                    .into_result()
                    .map(|piece| (!is_only_the_end).then_some(piece)),
            )
        })
        .await
    }
}
