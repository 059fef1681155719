//! The descriptor, and the functions that the host calls.
//!
//! Each of those is unsafe in the same way: it relies on the host to pass what `abi.h` says. That
//! is an instance from `init` which no other call is using, and pointers that last for the call.

use crate::abi::{self, Bytes, Id, Output};
use crate::driver::Instance;
use crate::host::{Host, view};
use crate::plugin::Definition;
use crate::{Agent, Context, Error, Message, Plugin, Result, Stop, panics, resident};
use std::ffi::c_void;
use std::sync::OnceLock;

struct Descriptor(abi::Plugin);

// SAFETY: it never changes, and points only into statics that never do.
unsafe impl Send for Descriptor {}
// SAFETY: likewise.
unsafe impl Sync for Descriptor {}

static DEFINITION: OnceLock<Result<Definition>> = OnceLock::new();
static DESCRIPTOR: OnceLock<Descriptor> = OnceLock::new();

/// What `export!` calls.
pub fn entry<A: Agent>(describe: fn() -> Plugin<A>) -> *const c_void {
    let definition = DEFINITION.get_or_init(|| {
        resident::stay_mapped();
        panics::install_hook();
        panics::guard(|| Ok(describe().define()))
    });
    let descriptor = DESCRIPTOR.get_or_init(|| descriptor_of(definition.as_ref().ok()));
    (&raw const descriptor.0).cast()
}

/// Without a definition, it has just enough for `load` to say why.
fn descriptor_of(definition: Option<&'static Definition>) -> Descriptor {
    let text =
        |pick: fn(&Definition) -> &str, otherwise| Bytes::of(definition.map_or(otherwise, pick));
    let state_version = definition.and_then(|it| it.state_version);
    Descriptor(abi::Plugin {
        size: size_of::<abi::Plugin>() as u32,
        abi_version: abi::ABI_VERSION,
        name: text(|it| &it.name, "panicked"),
        version: text(|it| &it.version, "0.0.0"),
        metadata: text(|it| &it.metadata, ""),
        config_schema: text(|it| &it.config_schema, ""),
        flags: definition.map_or(0, |it| it.flags),
        state_version: state_version.unwrap_or(0),
        load,
        unload: None,
        init,
        destroy,
        deliver,
        start,
        pause,
        resume,
        stop,
        interrupt,
        health,
        stats,
        save: state_version.and(Some(save)),
        restore: state_version.and(Some(restore)),
        extension: None,
    })
}

fn definition() -> Result<&'static Definition> {
    DEFINITION
        .get()
        .ok_or("plugbay_entry was not called")?
        .as_ref()
        .map_err(Error::clone)
}

/// Runs `work` under a guard, and writes its result or the reason it failed.
unsafe fn answer(out: *mut Output, work: impl FnOnce() -> Result<Vec<u8>>) -> i32 {
    let (status, text) = match panics::guard(work) {
        Ok(result) => (abi::OK, result),
        Err(error) => (error.status().code(), error.reason().into()),
    };
    if !text.is_empty() {
        // SAFETY: the output lasts for the host's call, and only borrows the text.
        unsafe { ((*out).write)(out, Bytes::of(&text)) };
    }
    status
}

unsafe fn instance_at<'a>(instance: *mut c_void) -> &'a mut dyn Instance {
    // SAFETY: `init` made it, calls never overlap, and an instance is `Send`.
    unsafe { &mut **instance.cast::<Box<dyn Instance>>() }
}

unsafe fn call(
    instance: *mut c_void,
    out: *mut Output,
    work: impl FnOnce(&mut dyn Instance) -> Result,
) -> i32 {
    // SAFETY: both are the host's own arguments.
    unsafe { answer(out, || work(instance_at(instance)).map(|()| Vec::new())) }
}

unsafe extern "C" fn load(_: *const abi::Host, out: *mut Output) -> i32 {
    // SAFETY: the output is the host's own.
    unsafe { answer(out, || definition().map(|_| Vec::new())) }
}

unsafe extern "C" fn init(
    setup: *const abi::Setup,
    made: *mut *mut c_void,
    out: *mut Output,
) -> i32 {
    // SAFETY: these last for the call, and nothing that is made here borrows them.
    let (setup, name, config) = unsafe { (&*setup, view((*setup).name), view((*setup).config)) };
    let host = Host {
        table: setup.host,
        instance: setup.instance,
    };
    let ctx = Context::new(host, String::from_utf8_lossy(name).into(), setup.generation);
    let make = || {
        let instance = Box::new((definition()?.make)(ctx, config)?);
        // SAFETY: the host gives this place for the instance.
        unsafe { made.write(Box::into_raw(instance).cast()) };
        panics::add_witness(host);
        Ok(Vec::new())
    };
    // SAFETY: the output is the host's own.
    unsafe { answer(out, make) }
}

unsafe extern "C" fn destroy(instance: *mut c_void) {
    // SAFETY: `init` made it, and this is its last call.
    let instance = unsafe { Box::from_raw(instance.cast::<Box<dyn Instance>>()) };
    panics::remove_witness(instance.host());
    panics::discard_aloud(instance);
}

unsafe extern "C" fn deliver(
    instance: *mut c_void,
    message: *const abi::Message,
    out: *mut Output,
) -> i32 {
    let mut is_pending = false;
    let work = |it: &mut dyn Instance| {
        // SAFETY: the message lasts for the call, and so for longer than this loan.
        let message = unsafe { Message::lent(message, it.host().table) };
        is_pending = it.deliver(&message)?;
        Ok(())
    };
    // SAFETY: the arguments are the host's own.
    let status = unsafe { call(instance, out, work) };
    if is_pending { abi::PENDING } else { status }
}

macro_rules! hooks {
    ($($name:ident)*) => {$(
        unsafe extern "C" fn $name(instance: *mut c_void, out: *mut Output) -> i32 {
            // SAFETY: the arguments are the host's own.
            unsafe { call(instance, out, |it| it.$name()) }
        }
    )*};
}
hooks!(start pause resume health);

unsafe extern "C" fn stop(instance: *mut c_void, reason: i32, out: *mut Output) -> i32 {
    // SAFETY: the arguments are the host's own.
    unsafe { call(instance, out, |it| it.stop(Stop::from_code(reason))) }
}

unsafe extern "C" fn interrupt(instance: *mut c_void, task: Id, _reason: i32) {
    // SAFETY: the instance is the host's own argument.
    let instance = unsafe { instance_at(instance) };
    if let Err(error) = instance.interrupt(task) {
        instance.host().log(abi::ERROR, error.reason());
    }
}

unsafe extern "C" fn stats(instance: *mut c_void, out: *mut Output) -> i32 {
    // SAFETY: the arguments are the host's own.
    unsafe { answer(out, || Ok(instance_at(instance).stats().to_string().into())) }
}

unsafe extern "C" fn save(instance: *mut c_void, out: *mut Output) -> i32 {
    // SAFETY: the arguments are the host's own.
    unsafe { answer(out, || instance_at(instance).save()) }
}

unsafe extern "C" fn restore(
    instance: *mut c_void,
    version: u32,
    state: Bytes,
    out: *mut Output,
) -> i32 {
    // SAFETY: the arguments are the host's own, and the state is only borrowed for the call.
    unsafe { call(instance, out, |it| it.restore(version, view(state))) }
}
