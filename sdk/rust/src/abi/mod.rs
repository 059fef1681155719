//! `plugbay/abi.h` in Rust. The contract of each item is beside it there.

use serde::{Deserialize, Serialize};
use std::ffi::c_void;
use std::fmt;

#[cfg(test)]
mod layout;

pub const ABI_VERSION: u32 = 1;
pub const OK: i32 = 0;
pub const PENDING: i32 = 1;

pub const MAIL: i32 = 0;
pub const TIMER: i32 = 1;
pub const REPLY: i32 = 2;
pub const WAKE: i32 = 3;

pub const REQUEST: u32 = 1;
pub const STREAM: u32 = 2;
pub const AWAITED: u32 = 4;
pub const PART: u32 = 8;
pub const EMIT: u32 = 16;
pub const REDELIVERED: u32 = 32;

pub const WAIT_TURN: i32 = 0;
pub const WAIT_TIME: i32 = 1;
pub const WAIT_ROOM: i32 = 2;

pub const DEBUG: i32 = 0;
pub const INFO: i32 = 1;
pub const WARNING: i32 = 2;
pub const ERROR: i32 = 3;

pub const STOP_FINAL: i32 = 0;
pub const STOP_RELOAD: i32 = 2;
pub const STOP_SUSPEND: i32 = 3;

pub const BLOCKS: u32 = 2;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Bytes {
    pub data: *const u8,
    pub size: u64,
}

impl Bytes {
    pub fn of(bytes: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        let bytes = bytes.as_ref();
        Self {
            data: bytes.as_ptr(),
            size: bytes.len() as u64,
        }
    }
}

/// The UUID of a message, task or trace. The default, all zero, means none.
#[repr(C)]
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Id {
    high: u64,
    low: u64,
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hex = format!("{:016x}{:016x}", self.high, self.low);
        let groups = [
            &hex[..8],
            &hex[8..12],
            &hex[12..16],
            &hex[16..20],
            &hex[20..],
        ];
        f.pad(&groups.join("-"))
    }
}

/// All that is needed to answer a message or continue its trace. It can be kept in saved state.
#[repr(C)]
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub(crate) id: Id,
    pub(crate) trace: Id,
    deadline: i64,
    depth: u32,
    pub(crate) flags: u32,
}

#[repr(C)]
pub struct Output {
    pub write: unsafe extern "C" fn(*mut Output, Bytes),
}

#[repr(C)]
pub struct Message {
    pub size: u32,
    pub kind: i32,
    pub origin: Origin,
    pub parent: Id,
    pub timestamp: i64,
    pub content: i32,
    pub priority: i32,
    pub status: i32,
    pub reserved: u32,
    pub from: Bytes,
    pub to: Bytes,
    pub port: Bytes,
    pub name: Bytes,
    pub metadata: Bytes,
    pub payload: Bytes,
}

#[repr(C)]
pub struct Outgoing {
    pub size: u32,
    pub flags: u32,
    pub to: Bytes,
    pub payload: Bytes,
    pub name: Bytes,
    pub metadata: Bytes,
    pub content: i32,
    pub priority: i32,
    pub timeout: i64,
    pub cause: *const Origin,
    pub status: i32,
    pub reserved: u32,
}

pub type WithText = unsafe extern "C" fn(u64, Bytes) -> i32;
pub type ForText = unsafe extern "C" fn(u64, Bytes, *mut Output) -> i32;

/// A function that takes no pointer is safe: the host checks every handle and id.
#[repr(C)]
pub struct Host {
    pub size: u32,
    pub abi_version: u32,
    pub send: unsafe extern "C" fn(u64, *const Outgoing, *mut Id) -> i32,
    pub reply: unsafe extern "C" fn(u64, *const Origin, *const Outgoing) -> i32,
    pub finish: unsafe extern "C" fn(u64, Id, i32, Bytes) -> i32,
    pub receive: extern "C" fn(u64) -> i32,
    pub read_part: extern "C" fn(u64, Id) -> i32,
    pub wait: extern "C" fn(u64, i32, i64, &mut Id) -> i32,
    pub cancel: extern "C" fn(u64, Id) -> i32,
    pub set_timer: unsafe extern "C" fn(u64, Bytes, i64, i64) -> i32,
    pub cancel_timer: WithText,
    pub subscribe: WithText,
    pub unsubscribe: WithText,
    pub find: ForText,
    pub describe: ForText,
    pub exit: unsafe extern "C" fn(u64, i32, Bytes) -> i32,
    pub spawn: ForText,
    pub dismiss: WithText,
    pub interrupted: extern "C" fn(u64, Id) -> i32,
    pub log: unsafe extern "C" fn(u64, i32, Bytes),
    pub now: extern "C" fn(u64) -> i64,
    pub random: extern "C" fn(u64) -> u64,
    pub retain: unsafe extern "C" fn(*const Message),
    pub release: unsafe extern "C" fn(*const Message),
    pub last_error: extern "C" fn() -> Bytes,
    pub extension: Option<unsafe extern "C" fn(Bytes, u32) -> *const c_void>,
}

#[repr(C)]
pub struct Setup {
    pub size: u32,
    pub generation: u32,
    pub host: &'static Host,
    pub plugin: *const Plugin,
    pub instance: u64,
    pub name: Bytes,
    pub config: Bytes,
}

pub type Hook = unsafe extern "C" fn(*mut c_void, *mut Output) -> i32;

#[repr(C)]
pub struct Plugin {
    pub size: u32,
    pub abi_version: u32,
    pub name: Bytes,
    pub version: Bytes,
    pub metadata: Bytes,
    pub config_schema: Bytes,
    pub flags: u32,
    pub state_version: u32,
    pub load: unsafe extern "C" fn(*const Host, *mut Output) -> i32,
    pub unload: Option<extern "C" fn()>,
    pub init: unsafe extern "C" fn(*const Setup, *mut *mut c_void, *mut Output) -> i32,
    pub destroy: unsafe extern "C" fn(*mut c_void),
    pub deliver: unsafe extern "C" fn(*mut c_void, *const Message, *mut Output) -> i32,
    pub start: Hook,
    pub pause: Hook,
    pub resume: Hook,
    pub stop: unsafe extern "C" fn(*mut c_void, i32, *mut Output) -> i32,
    pub interrupt: unsafe extern "C" fn(*mut c_void, Id, i32),
    pub health: Hook,
    pub stats: Hook,
    pub save: Option<Hook>,
    pub restore: Option<unsafe extern "C" fn(*mut c_void, u32, Bytes, *mut Output) -> i32>,
    pub extension: Option<unsafe extern "C" fn(Bytes, u32) -> *const c_void>,
}
