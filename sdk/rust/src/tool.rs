//! Tools: a struct of arguments with a `call`.

use crate::{Agent, Context, Message, Payload, Plugin, Result, State, Status, json, schema};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::marker::PhantomData;

/// The arguments of a tool. Its doc comments describe the tool and each argument.
pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    /// A string is sent as text, and anything else as JSON.
    type Output: Serialize;

    /// Does the work, as an `async fn`. The host has checked the arguments.
    fn call(self, ctx: &Context) -> impl Future<Output = Result<Self::Output>> + Send;
}

/// The agent that serves one tool. [`Plugin::tool`] makes it.
pub struct ToolAgent<T>(PhantomData<T>);

impl<T> Default for ToolAgent<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T: Tool> Agent for ToolAgent<T> {
    async fn on_message_async(_: &State<Self>, ctx: &Context, msg: &Message) -> Result {
        let arguments: T = schema::read_checked(msg.bytes(), Status::Invalid, "the arguments")?;
        let mut result = Payload::json(&arguments.call(ctx).await?)?;
        if result.bytes.starts_with(b"\"") {
            result = serde_json::from_slice::<String>(&result.bytes)?.into();
        }
        ctx.reply_or_emit(msg, "out", result)
    }
}

impl Plugin<()> {
    /// A plugin that is the tool `T`. A plain send to it puts the result on its port `out`.
    pub fn tool<T: Tool>(name: &str, version: &str) -> Plugin<ToolAgent<T>> {
        let schema = schema::of::<T>();
        Plugin::new(name, version)
            .role("tool")
            .outputs(&["out"])
            .metadata("tools", json!([{"schema": schema}]))
            .description(schema["description"].as_str().unwrap_or_default())
    }
}
