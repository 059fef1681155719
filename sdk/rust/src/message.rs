//! A delivered message.

use crate::abi::{self, Bytes, Id, Origin};
use crate::{Content, Error, Priority, Result, Status, host, schema};
use serde::de::DeserializeOwned;
use std::fmt;
use std::mem::ManuallyDrop;
use std::time::{Duration, SystemTime};

/// Mail, a tick or a reply. Cloning one copies no bytes, and a clone may be kept on any thread.
pub struct Message {
    raw: *const abi::Message,
    host: &'static abi::Host,
}

// SAFETY: a message is immutable, and `retain` and `release` may be called on any thread.
unsafe impl Send for Message {}
// SAFETY: likewise.
unsafe impl Sync for Message {}

impl Message {
    /// Without a reference of its own, so it costs no host call.
    ///
    /// # Safety
    /// `raw` must be a message of that host's, and stay valid for as long as the result is used.
    pub(crate) unsafe fn lent(
        raw: *const abi::Message,
        host: &'static abi::Host,
    ) -> ManuallyDrop<Self> {
        ManuallyDrop::new(Self { raw, host })
    }

    /// # Safety
    /// The result may be used only while this message, or a clone of it, is valid.
    pub(crate) unsafe fn alias(&self) -> ManuallyDrop<Self> {
        ManuallyDrop::new(Self { ..*self })
    }

    pub(crate) fn raw(&self) -> &abi::Message {
        // SAFETY: it is retained, or else lent for as long as `self` is used.
        unsafe { &*self.raw }
    }

    fn field(&self, pick: fn(&abi::Message) -> Bytes) -> &[u8] {
        // SAFETY: a message's bytes last as long as it does.
        unsafe { host::view(pick(self.raw())) }
    }

    fn label(&self, pick: fn(&abi::Message) -> Bytes) -> &str {
        str::from_utf8(self.field(pick)).unwrap_or("\u{fffd}")
    }

    pub(crate) fn has_flag(&self, flag: u32) -> bool {
        self.raw().origin.flags & flag != 0
    }

    /// A reply that reports a failure, as that failure.
    pub(crate) fn into_result(self) -> Result<Self> {
        match self.raw().status {
            abi::OK => Ok(self),
            code => Err(Error::new(
                Status::from_code(code),
                String::from_utf8_lossy(self.bytes()),
            )),
        }
    }

    /// The payload.
    pub fn bytes(&self) -> &[u8] {
        self.field(|raw| raw.payload)
    }

    /// The payload, or [`Status::Invalid`] if it is not UTF-8.
    pub fn text(&self) -> Result<&str> {
        str::from_utf8(self.bytes())
            .map_err(|why| Error::new(Status::Invalid, format!("the payload is not text: {why}")))
    }

    /// The payload read as JSON, or [`Status::Invalid`] if it is not a `T`.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        schema::read(self.bytes(), Status::Invalid, "the payload")
    }

    /// The metadata, which is an empty object if the sender gave none.
    pub fn metadata<T: DeserializeOwned>(&self) -> Result<T> {
        let given = self.field(|raw| raw.metadata);
        schema::read(
            if given.is_empty() { b"{}" } else { given },
            Status::Invalid,
            "the metadata",
        )
    }

    /// What the sender says the payload is.
    pub fn content(&self) -> Content {
        Content::from_code(self.raw().content)
    }

    /// Its place in the mailbox's order.
    pub fn priority(&self) -> Priority {
        Priority::from_code(self.raw().priority)
    }

    /// The task's type, or the name of the event or timer.
    pub fn name(&self) -> &str {
        self.label(|raw| raw.name)
    }

    /// The sender.
    pub fn from(&self) -> &str {
        self.label(|raw| raw.from)
    }

    /// The receiver, or the topic or broadcast address.
    pub fn to(&self) -> &str {
        self.label(|raw| raw.to)
    }

    /// The input port or tool that it was sent to. It may be empty.
    pub fn port(&self) -> &str {
        self.label(|raw| raw.port)
    }

    /// Its own id.
    pub fn id(&self) -> Id {
        self.raw().origin.id
    }

    /// The id of its trace.
    pub fn trace(&self) -> Id {
        self.raw().origin.trace
    }

    /// The id of its cause.
    pub fn parent(&self) -> Id {
        self.raw().parent
    }

    /// What it takes to answer it, or continue its trace, without keeping it.
    pub fn origin(&self) -> Origin {
        self.raw().origin
    }

    /// When it was sent.
    pub fn timestamp(&self) -> SystemTime {
        time_of(self.raw().timestamp)
    }

    /// Whether its sender waits for a reply.
    pub fn is_request(&self) -> bool {
        self.has_flag(abi::REQUEST)
    }

    /// Whether work on it had begun when a host or a child process died.
    pub fn is_redelivery(&self) -> bool {
        self.has_flag(abi::REDELIVERED)
    }

    /// Whether it is the event of this name.
    pub fn is_event(&self, name: &str) -> bool {
        self.content() == Content::Event && self.name() == name
    }
}

pub(crate) fn time_of(nanoseconds: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds.max(0) as u64)
}

impl Clone for Message {
    fn clone(&self) -> Self {
        // SAFETY: the message is valid now, and this reference is the clone's.
        unsafe { (self.host.retain)(self.raw) };
        Self { ..*self }
    }
}

impl Drop for Message {
    fn drop(&mut self) {
        // SAFETY: only a clone is ever dropped, and it has a reference to give up.
        unsafe { (self.host.release)(self.raw) }
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Message({} from {:?}, {} bytes)",
            self.id(),
            self.from(),
            self.bytes().len()
        )
    }
}
