//! Has a C compiler hold this crate's structs and numbers to the real header.

use super::*;
use crate::{Content, Priority, Status};
use std::io::Write;
use std::mem::offset_of;
use std::process::{Command, Stdio};

fn size_of_field<S, F>(_: fn(&S) -> &F) -> usize {
    size_of::<F>()
}

macro_rules! layout {
    ($rust:ident: $($field:ident)*) => {{
        // Does not compile if a field is left out.
        let _ = |$rust { $($field: _),* }: $rust| ();
        let c = format!("plugbay_{}", stringify!($rust).to_lowercase());
        let mut facts = vec![
            format!("sizeof({c}) == {}", size_of::<$rust>()),
            format!("_Alignof({c}) == {}", align_of::<$rust>()),
        ];
        $(
            // `self` cannot name a field in Rust.
            let field = stringify!($field).replace("instance", "self");
            let size = size_of_field(|it: &$rust| &it.$field);
            facts.push(format!("offsetof({c}, {field}) == {}", offset_of!($rust, $field)));
            facts.push(format!("sizeof((({c}*)0)->{field}) == {size}"));
        )*
        facts
    }};
}

macro_rules! constants {
    ($($name:ident)*) => {
        vec![$(format!("PLUGBAY_{} == {}", stringify!($name), $name)),*]
    };
}

/// `TooDeep` is `PLUGBAY_TOO_DEEP`.
fn variant(value: impl fmt::Debug, number: i32) -> String {
    let mut name = String::from("PLUGBAY");
    for letter in format!("{value:?}").chars() {
        name.extend(letter.is_uppercase().then_some('_'));
        name.push(letter.to_ascii_uppercase());
    }
    format!("{name} == {number}")
}

fn facts() -> Vec<String> {
    let statuses = (100..500).map(Status::from_code);
    let known = statuses.filter(|status| !matches!(status, Status::Other(_)));
    [
        layout!(Bytes: data size),
        layout!(Id: high low),
        layout!(Output: write),
        layout!(Origin: id trace deadline depth flags),
        layout!(Message: size kind origin parent timestamp content priority status reserved from
            to port name metadata payload),
        layout!(Outgoing: size flags to payload name metadata content priority timeout cause
            status reserved),
        layout!(Host: size abi_version send reply finish receive read_part wait cancel set_timer
            cancel_timer subscribe unsubscribe find describe exit spawn dismiss interrupted log
            now random retain release last_error extension),
        layout!(Setup: size generation host plugin instance name config),
        layout!(Plugin: size abi_version name version metadata config_schema flags state_version
            load unload init destroy deliver start pause resume stop interrupt health stats save
            restore extension),
        constants!(ABI_VERSION OK PENDING MAIL TIMER REPLY WAKE REQUEST STREAM AWAITED PART EMIT
            REDELIVERED WAIT_TURN WAIT_TIME WAIT_ROOM DEBUG INFO WARNING ERROR STOP_FINAL
            STOP_RELOAD STOP_SUSPEND BLOCKS),
        known.map(|each| variant(each, each.code())).collect(),
        (0..4)
            .map(|n| variant(Content::from_code(n), Content::from_code(n) as i32))
            .collect(),
        (-1..3)
            .map(|n| variant(Priority::from_code(n), Priority::from_code(n) as i32))
            .collect(),
    ]
    .concat()
}

#[test]
fn the_structs_and_numbers_are_those_of_the_header() {
    let include = concat!(env!("CARGO_MANIFEST_DIR"), "/../include");
    let mut compiler = Command::new("cc")
        .args(["-std=c11", "-fsyntax-only", "-I", include, "-xc", "-"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut source = compiler.stdin.take().unwrap();
    writeln!(source, "#include <plugbay/abi.h>\n#include <stddef.h>").unwrap();
    for fact in facts() {
        writeln!(source, "_Static_assert({fact}, \"{fact}\");").unwrap();
    }
    drop(source);
    assert!(compiler.wait().unwrap().success());
}
