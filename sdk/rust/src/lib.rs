//! Write Plugbay agents and tools in safe Rust.
//!
//! A plugin is a `cdylib` that implements [`Agent`] or [`Tool`], describes itself with a
//! [`Plugin`], and calls [`export!`] once.
//!
//! ```
//! #![forbid(unsafe_code)]
//! use plugbay::{Agent, Context, Message, Plugin, Result};
//!
//! #[derive(Default)]
//! struct Echo;
//!
//! impl Agent for Echo {
//!     fn on_message(&mut self, ctx: &Context, msg: &Message) -> Result {
//!         ctx.reply_or_emit(msg, "out", msg)
//!     }
//! }
//!
//! plugbay::export!(Plugin::<Echo>::new("echo", "1.0.0"));
//! # fn main() {}
//! ```

#[cfg(not(panic = "unwind"))]
compile_error!("a Plugbay plugin needs panic = \"unwind\": with \"abort\", a panic ends the host");

mod abi;
mod agent;
mod context;
mod driver;
#[allow(unsafe_code)]
mod entry;
mod error;
mod handle;
#[allow(unsafe_code)]
mod host;
#[allow(unsafe_code)]
mod message;
mod panics;
mod payload;
mod plugin;
#[allow(unsafe_code)]
mod resident;
mod schema;
#[allow(unsafe_code)]
mod task;
mod tool;
mod waiting;
mod wake;

pub use abi::{Id, Origin};
pub use agent::{Agent, State, Stop};
pub use context::Context;
#[doc(hidden)]
pub use entry::entry;
pub use error::{Error, Result, Status};
pub use handle::Handle;
pub use message::Message;
pub use payload::{Content, Payload, Priority};
pub use plugin::Plugin;
pub use serde_json::{self, Value, json};
pub use tool::{Tool, ToolAgent};
pub use waiting::{Answer, Stream};

/// Exports a [`Plugin`] as this library's. Use it once.
#[macro_export]
macro_rules! export {
    ($plugin:expr $(,)?) => {
        const _: () = {
            #[unsafe(no_mangle)]
            extern "C" fn plugbay_entry() -> *const ::core::ffi::c_void {
                $crate::entry(|| $plugin)
            }
        };
    };
}

/// Nothing that the SDK keeps under a lock is left half changed by a panic.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
