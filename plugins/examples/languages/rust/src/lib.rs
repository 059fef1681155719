//! Stamps each message with its language and a count, which outlasts a reload.
#![forbid(unsafe_code)]

use plugbay::{Agent, Context, Message, Plugin, Result};

#[derive(Default)]
struct Stamp {
    count: u64,
}

impl Agent for Stamp {
    fn on_message(&mut self, ctx: &Context, msg: &Message) -> Result {
        let text = msg.text()?;
        self.count += 1;
        ctx.reply_or_emit(msg, "out", format!("{text} rust:{}", self.count))
    }
}

plugbay::export!(
    Plugin::<Stamp>::new("stamp-rust", env!("CARGO_PKG_VERSION"))
        .description("Stamps each message with a count.")
        .outputs(&["out"])
        .saves(|stamp| &mut stamp.count)
);
