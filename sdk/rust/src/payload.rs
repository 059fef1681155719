//! What a message carries, and how it is sent.

use crate::{Message, Origin, Result};
use serde::Serialize;
use std::borrow::Cow;
use std::time::Duration;

/// What a payload's bytes are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// Text, which the host does not check.
    #[default]
    Text = 0,
    /// Any bytes.
    Binary = 1,
    /// A JSON value.
    Json = 2,
    /// A named event, with any detail.
    Event = 3,
}

impl Content {
    pub(crate) fn from_code(code: i32) -> Self {
        match code {
            0 => Self::Text,
            2 => Self::Json,
            3 => Self::Event,
            _ => Self::Binary,
        }
    }
}

/// Mail of a higher priority is taken first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// After all other mail.
    Low = -1,
    /// The default.
    #[default]
    Normal = 0,
    /// Before normal mail.
    High = 1,
    /// Before all other mail.
    Urgent = 2,
}

impl Priority {
    pub(crate) fn from_code(code: i32) -> Self {
        match code {
            ..0 => Self::Low,
            0 => Self::Normal,
            1 => Self::High,
            2.. => Self::Urgent,
        }
    }
}

/// A message to send. Text, bytes, a JSON value and a [`Message`] to pass on all convert into one.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Payload<'a> {
    pub(crate) bytes: Cow<'a, [u8]>,
    pub(crate) content: Content,
    pub(crate) name: &'a str,
    pub(crate) metadata: String,
    pub(crate) priority: Option<Priority>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) cause: Option<Origin>,
}

impl<'a> Payload<'a> {
    /// These bytes, as the given kind of content.
    pub fn new(content: Content, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self {
            bytes: bytes.into(),
            content,
            ..Self::default()
        }
    }

    /// Text.
    pub fn text(text: &'a str) -> Self {
        Self::new(Content::Text, text.as_bytes())
    }

    /// A value as JSON.
    pub fn json(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        Ok(Self::new(Content::Json, serde_json::to_vec(value)?))
    }

    /// The event of this name. The one named `shutdown` stops its receiver.
    pub fn event(name: &'a str, detail: impl Into<Self>) -> Self {
        Self {
            content: Content::Event,
            name,
            ..detail.into()
        }
    }

    /// Sets the task's type, which the receiver reads as [`Message::name`].
    pub fn task_type(self, name: &'a str) -> Self {
        Self { name, ..self }
    }

    /// Sets the priority. By default it is normal, and for a reply that of the request.
    pub fn priority(self, priority: Priority) -> Self {
        Self {
            priority: Some(priority),
            ..self
        }
    }

    /// Sets how long the receiver has.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self {
            timeout: Some(timeout),
            ..self
        }
    }

    /// Sets the metadata, which must be a JSON object.
    pub fn metadata(self, object: serde_json::Value) -> Self {
        Self {
            metadata: object.to_string(),
            ..self
        }
    }

    /// Continues this trace and not the current one, as from a timer or a thread.
    pub fn cause(self, origin: Origin) -> Self {
        Self {
            cause: Some(origin),
            ..self
        }
    }
}

impl<'a> From<&'a str> for Payload<'a> {
    fn from(text: &'a str) -> Self {
        Self::text(text)
    }
}

impl<'a> From<&'a String> for Payload<'a> {
    fn from(text: &'a String) -> Self {
        Self::text(text)
    }
}

impl From<String> for Payload<'_> {
    fn from(text: String) -> Self {
        Self::new(Content::Text, text.into_bytes())
    }
}

impl<'a> From<&'a [u8]> for Payload<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::new(Content::Binary, bytes)
    }
}

impl From<Vec<u8>> for Payload<'_> {
    fn from(bytes: Vec<u8>) -> Self {
        Self::new(Content::Binary, bytes)
    }
}

impl From<serde_json::Value> for Payload<'_> {
    fn from(value: serde_json::Value) -> Self {
        Self::new(Content::Json, value.to_string().into_bytes())
    }
}

impl<'a> From<&'a Message> for Payload<'a> {
    fn from(message: &'a Message) -> Self {
        Self::new(message.content(), message.bytes()).task_type(message.name())
    }
}
