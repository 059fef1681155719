//! Keeps this library mapped for good.
//!
//! Safe code can leave behind a thread, or have the standard library register a destructor on one
//! of the host's threads, as `thread::current()` does. Either would later run unmapped code.

use std::ffi::c_void;

#[cfg(unix)]
pub fn stay_mapped() {
    use std::ffi::{c_char, c_int};

    const RTLD_LAZY: c_int = 1;
    unsafe extern "C" {
        // `Dl_info` is four pointers, of which the first is the file's name.
        fn dladdr(address: *const c_void, info: *mut [*const c_char; 4]) -> c_int;
        fn dlopen(file: *const c_char, flags: c_int) -> *mut c_void;
    }

    let mut info = [std::ptr::null(); 4];
    // SAFETY: the name is the loader's own for this library, so opening it runs no code and only
    // adds a reference, which is never given up.
    unsafe {
        if dladdr(stay_mapped as *const c_void, &mut info) != 0 {
            dlopen(info[0], RTLD_LAZY);
        }
    }
}

#[cfg(windows)]
pub fn stay_mapped() {
    const PIN: u32 = 1;
    const FROM_ADDRESS: u32 = 4;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut usize) -> i32;
    }

    // SAFETY: the address lies in this library, and the handle is written to a valid place.
    unsafe { GetModuleHandleExW(PIN | FROM_ADDRESS, stay_mapped as *const c_void, &mut 0) };
}
