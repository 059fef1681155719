//! Everything an instance can do without waiting.

use crate::host::Host;
use crate::{Error, Id, Message, Origin, Payload, Result, Status, Value, abi, message, wake};
use std::fmt::Display;
use std::time::{Duration, SystemTime};

/// The way to the host from any thread. Once the instance has stopped, calls fail with
/// [`Status::Closed`].
#[derive(Clone)]
pub struct Handle {
    pub(crate) host: Host,
}

impl Handle {
    pub(crate) fn submit(&self, to: &str, mut payload: Payload, flags: u32) -> Result<Id> {
        payload.cause = payload.cause.or_else(|| wake::stray_origin(self.host));
        self.host.send(to, &payload, flags)
    }

    fn answer(&self, to: &Message, mut payload: Payload, flags: u32, status: i32) -> Result {
        payload.priority.get_or_insert(to.priority());
        self.host
            .reply(&to.origin(), to.from(), &payload, flags, status)
    }

    /// Sends to an address, and does not wait.
    pub fn send<'a>(&self, to: &str, payload: impl Into<Payload<'a>>) -> Result {
        self.submit(to, payload.into(), 0).map(drop)
    }

    /// Sends to wherever an output port leads.
    pub fn emit<'a>(&self, port: &str, payload: impl Into<Payload<'a>>) -> Result {
        self.submit(port, payload.into(), abi::EMIT).map(drop)
    }

    /// Sends to every subscriber of a topic.
    pub fn publish<'a>(&self, topic: &str, payload: impl Into<Payload<'a>>) -> Result {
        self.send(&format!("topic:{topic}"), payload)
    }

    /// Sends to every agent.
    pub fn broadcast<'a>(&self, payload: impl Into<Payload<'a>>) -> Result {
        self.send("broadcast", payload)
    }

    /// Answers a message, now or later. It ends a streamed answer.
    pub fn reply<'a>(&self, to: &Message, payload: impl Into<Payload<'a>>) -> Result {
        self.answer(to, payload.into(), 0, abi::OK)
    }

    /// Answers a message of which only the origin was kept, perhaps by an earlier build.
    pub fn reply_to<'a>(&self, origin: Origin, payload: impl Into<Payload<'a>>) -> Result {
        self.host.reply(&origin, "", &payload.into(), 0, abi::OK)
    }

    /// Sends one piece of a streamed answer. It fails if the caller has given up.
    pub fn reply_part<'a>(&self, to: &Message, payload: impl Into<Payload<'a>>) -> Result {
        self.answer(to, payload.into(), abi::PART, abi::OK)
    }

    /// Answers with an error, without making the message a dead letter.
    pub fn reply_error(&self, to: &Message, error: impl Into<Error>) -> Result {
        let error = error.into();
        self.answer(to, error.reason().into(), 0, error.status().code())
    }

    /// Replies to a request, and otherwise emits: for a step that is asked or in a pipeline.
    pub fn reply_or_emit<'a>(
        &self,
        to: &Message,
        port: &str,
        payload: impl Into<Payload<'a>>,
    ) -> Result {
        let mut payload = payload.into();
        if to.is_request() {
            return self.reply(to, payload);
        }
        payload.priority.get_or_insert(to.priority());
        payload.cause.get_or_insert(to.origin());
        self.emit(port, payload)
    }

    /// Sets a timer that ticks once, replacing any of the same name.
    pub fn after(&self, delay: Duration, timer: &str) -> Result {
        self.host.set_timer(timer, delay, Duration::ZERO)
    }

    /// Sets a timer that goes on ticking, replacing any of the same name.
    pub fn every(&self, period: Duration, timer: &str) -> Result {
        if period.is_zero() {
            return Err(Error::new(
                Status::Invalid,
                format!("the period of {timer:?} is zero"),
            ));
        }
        self.host.set_timer(timer, period, period)
    }

    /// Cancels the timer of this name, if there is one.
    pub fn cancel_timer(&self, timer: &str) -> Result {
        self.host.with_text(|host| host.cancel_timer, timer)
    }

    /// Joins a topic, named without `topic:`.
    pub fn subscribe(&self, topic: &str) -> Result {
        self.host.with_text(|host| host.subscribe, topic)
    }

    /// Leaves a topic.
    pub fn unsubscribe(&self, topic: &str) -> Result {
        self.host.with_text(|host| host.unsubscribe, topic)
    }

    /// The names of the live instances at an address, such as `role:worker`.
    pub fn find(&self, address: &str) -> Result<Vec<String>> {
        let names = self.host.for_text(|host| host.find, address)?;
        Ok(names.lines().map(String::from).collect())
    }

    /// An instance's id, name, version, role and capabilities.
    pub fn describe(&self, name: &str) -> Result<Value> {
        Ok(self.host.for_text(|host| host.describe, name)?.parse()?)
    }

    /// Starts an agent that this one owns, from a manifest entry, and gives its full name.
    pub fn spawn(&self, entry: Value) -> Result<String> {
        self.host.for_text(|host| host.spawn, &entry.to_string())
    }

    /// Has a child drain and stop.
    pub fn dismiss(&self, child: &str) -> Result {
        self.host.with_text(|host| host.dismiss, child)
    }

    /// Ends this agent, as finished, once the current call returns.
    pub fn finish(&self) {
        self.host.exit(&Ok(()));
    }

    /// Ends this agent in the error state. With [`Status::Crashed`], its restart policy applies.
    pub fn abort(&self, error: impl Into<Error>) {
        self.host.exit(&Err(error.into()));
    }

    /// For long loops: fails if the current task was interrupted, or the agent is due to stop.
    pub fn check_interrupted(&self) -> Result {
        let task = wake::stray_origin(self.host)
            .map(|origin| origin.id)
            .unwrap_or_default();
        self.host
            .check((self.host.table.interrupted)(self.host.instance, task))
    }

    /// Writes a debug line to the host's log, with secrets masked.
    pub fn debug(&self, text: impl Display) {
        self.host.log(abi::DEBUG, &text.to_string());
    }

    /// Writes a line to the host's log, with secrets masked.
    pub fn log(&self, text: impl Display) {
        self.host.log(abi::INFO, &text.to_string());
    }

    /// Writes a warning to the host's log, with secrets masked.
    pub fn warn(&self, text: impl Display) {
        self.host.log(abi::WARNING, &text.to_string());
    }

    /// Writes an error to the host's log, with secrets masked.
    pub fn error(&self, text: impl Display) {
        self.host.log(abi::ERROR, &text.to_string());
    }

    /// The host's time, which a recovery or a replay gives again.
    pub fn now(&self) -> SystemTime {
        message::time_of((self.host.table.now)(self.host.instance))
    }

    /// Random bits, which a recovery or a replay gives again. They are not fit for keys.
    pub fn random(&self) -> u64 {
        (self.host.table.random)(self.host.instance)
    }
}
