//! The host's table as safe functions.

use crate::abi::{self, Bytes, Id, Origin};
use crate::{Error, Payload, Result, Status};
use std::time::Duration;

/// # Safety
/// The bytes must stay valid and unchanged for `'a`.
pub unsafe fn view<'a>(bytes: Bytes) -> &'a [u8] {
    if bytes.size == 0 {
        return &[];
    }
    // SAFETY: the caller's promise. Only an empty run of bytes may be null.
    unsafe { std::slice::from_raw_parts(bytes.data, bytes.size as usize) }
}

/// At most a century, so that the host can add it to its clock.
fn nanoseconds(duration: Duration) -> i64 {
    duration
        .min(Duration::from_secs(100 * 365 * 86_400))
        .as_nanos() as i64
}

fn outgoing(to: &str, payload: &Payload, flags: u32) -> abi::Outgoing {
    abi::Outgoing {
        size: size_of::<abi::Outgoing>() as u32,
        flags,
        to: Bytes::of(to),
        payload: Bytes::of(&payload.bytes),
        name: Bytes::of(payload.name),
        metadata: Bytes::of(&payload.metadata),
        content: payload.content as i32,
        priority: payload.priority.unwrap_or_default() as i32,
        // Zero would mean the default.
        timeout: payload
            .timeout
            .map_or(0, |timeout| nanoseconds(timeout).max(1)),
        cause: payload
            .cause
            .as_ref()
            .map_or(std::ptr::null(), std::ptr::from_ref),
        status: abi::OK,
        reserved: 0,
    }
}

fn code_and_reason(outcome: &Result) -> (i32, Bytes) {
    match outcome {
        Ok(()) => (abi::OK, Bytes::of("")),
        Err(error) => (error.status().code(), Bytes::of(error.reason())),
    }
}

#[repr(C)]
struct Collector {
    output: abi::Output,
    bytes: Vec<u8>,
}

unsafe extern "C" fn collect(output: *mut abi::Output, bytes: Bytes) {
    // SAFETY: the host passes back the pointer that `for_text` made from a whole `Collector`, and
    // lends the bytes for this call.
    unsafe {
        (*output.cast::<Collector>())
            .bytes
            .extend_from_slice(view(bytes))
    }
}

/// Valid on any thread and for ever: the table lives as long as the process, and the host refuses
/// the handle of an instance that has stopped.
#[derive(Clone, Copy)]
pub struct Host {
    pub table: &'static abi::Host,
    pub instance: u64,
}

impl Host {
    pub fn check(self, status: i32) -> Result {
        if status == abi::OK {
            return Ok(());
        }
        // SAFETY: it is valid until this thread's next host call, and is copied before that.
        let reason = String::from_utf8_lossy(unsafe { view((self.table.last_error)()) });
        Err(Error::new(Status::from_code(status), reason))
    }

    pub fn send(self, to: &str, payload: &Payload, flags: u32) -> Result<Id> {
        let mut id = Id::default();
        let message = outgoing(to, payload, flags);
        // SAFETY: all that the message points to is borrowed for this call.
        self.check(unsafe { (self.table.send)(self.instance, &message, &mut id) })?;
        Ok(id)
    }

    pub fn reply(
        self,
        origin: &Origin,
        to: &str,
        payload: &Payload,
        flags: u32,
        status: i32,
    ) -> Result {
        let answer = abi::Outgoing {
            status,
            ..outgoing(to, payload, flags)
        };
        // SAFETY: all that the answer points to is borrowed for this call.
        self.check(unsafe { (self.table.reply)(self.instance, origin, &answer) })
    }

    /// Does nothing if the task has ended already.
    pub fn finish(self, task: Id, outcome: &Result) {
        let (code, reason) = code_and_reason(outcome);
        // SAFETY: the reason is borrowed for this call.
        unsafe { (self.table.finish)(self.instance, task, code, reason) };
    }

    /// Does nothing if the instance has stopped already.
    pub fn exit(self, outcome: &Result) {
        let (code, reason) = code_and_reason(outcome);
        // SAFETY: the reason is borrowed for this call.
        unsafe { (self.table.exit)(self.instance, code, reason) };
    }

    pub fn wait(self, what: i32, delay: Duration) -> Result<Id> {
        let mut id = Id::default();
        self.check((self.table.wait)(
            self.instance,
            what,
            nanoseconds(delay),
            &mut id,
        ))?;
        Ok(id)
    }

    pub fn set_timer(self, name: &str, delay: Duration, period: Duration) -> Result {
        let (delay, period) = (nanoseconds(delay), nanoseconds(period));
        // SAFETY: the name is borrowed for this call.
        self.check(unsafe { (self.table.set_timer)(self.instance, Bytes::of(name), delay, period) })
    }

    pub fn log(self, level: i32, text: &str) {
        // SAFETY: the text is borrowed for this call.
        unsafe { (self.table.log)(self.instance, level, Bytes::of(text)) }
    }

    pub fn with_text(self, pick: fn(&abi::Host) -> abi::WithText, text: &str) -> Result {
        // SAFETY: each function of this type only borrows the text for the call.
        self.check(unsafe { pick(self.table)(self.instance, Bytes::of(text)) })
    }

    pub fn for_text(self, pick: fn(&abi::Host) -> abi::ForText, text: &str) -> Result<String> {
        let mut collector = Collector {
            output: abi::Output { write: collect },
            bytes: Vec::new(),
        };
        let output = (&raw mut collector).cast();
        // SAFETY: each function of this type only borrows the text and the output for the call.
        self.check(unsafe { pick(self.table)(self.instance, Bytes::of(text), output) })?;
        Ok(String::from_utf8(collector.bytes)?)
    }
}
