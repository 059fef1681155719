//! Failures, with the ABI's statuses.

use std::fmt;

/// What handlers, hooks and calls to the host give.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

macro_rules! statuses {
    ($($(#[$doc:meta])* $name:ident = $code:literal,)*) => {
        /// Why something failed.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Status {
            $($(#[$doc])* $name,)*
            /// One that a later host has added.
            #[non_exhaustive]
            Other(i32),
        }

        impl Status {
            /// Its number in the ABI. The hundreds are its family: agent, plugin, bus or config.
            pub fn code(self) -> i32 {
                match self {
                    $(Self::$name => $code,)*
                    Self::Other(code) => code,
                }
            }

            pub(crate) fn from_code(code: i32) -> Self {
                match code {
                    $($code => Self::$name,)*
                    _ => Self::Other(code),
                }
            }
        }
    };
}

statuses! {
    /// The agent's own code failed.
    Failed = 100,
    /// An argument or a payload is not acceptable.
    Invalid = 101,
    /// Not allowed at this point of the lifecycle.
    WrongState = 102,
    /// The agent has stopped.
    Stopped = 103,
    /// The agent has crashed, or is in the error state.
    Crashed = 104,
    /// Its process was killed from outside.
    Killed = 105,
    /// A library cannot be found or loaded.
    BadPlugin = 200,
    /// The plugin does not do this.
    Unsupported = 201,
    /// Nothing has this address.
    NotFound = 300,
    /// The outbox is full, or the mailbox is full and rejects.
    Full = 301,
    /// Past a size limit.
    TooLarge = 302,
    /// Requests nest too deep, or one would wait for itself.
    TooDeep = 303,
    /// Its time ran out.
    TimedOut = 304,
    /// It was given up.
    Cancelled = 305,
    /// The calling instance has stopped.
    Closed = 306,
    /// The message could not be recorded, so it was not accepted.
    JournalFailed = 307,
    /// The trace has spent its budget, or a limit on steps.
    OverBudget = 308,
    /// A person did not approve the message.
    Denied = 309,
    /// Its node does not answer, so the outcome may be unknown.
    Unreachable = 310,
    /// The config is not acceptable.
    BadConfig = 400,
}

/// A status and a reason.
///
/// Any standard error, boxed or not, and any text converts into one with [`Status::Failed`], so `?`
/// works on them. For that to hold, it cannot itself be a [`std::error::Error`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    status: Status,
    reason: String,
}

impl Error {
    /// A failure with a status of your choice.
    pub fn new(status: Status, reason: impl Into<String>) -> Self {
        Self {
            status,
            reason: reason.into(),
        }
    }

    /// What kind of failure it is.
    pub fn status(&self) -> Status {
        self.status
    }

    /// What went wrong, in words.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl<'a, E: Into<Box<dyn std::error::Error + 'a>>> From<E> for Error {
    fn from(error: E) -> Self {
        let error = error.into();
        let mut reason = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            reason = format!("{reason}: {cause}");
        }
        Self::new(Status::Failed, reason)
    }
}
