//! What a library says of itself, and how it makes and saves its agents.

use crate::driver::{Driver, Instance};
use crate::{Agent, Context, Error, Result, Status, Value, abi, json, schema};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::Arc;

type Make<T> = Box<dyn Fn(&Context, &[u8]) -> Result<T> + Send + Sync>;
type MakeInstance = Box<dyn Fn(Context, &[u8]) -> Result<Box<dyn Instance>> + Send + Sync>;
type Save<A> = Box<dyn Fn(&mut A) -> Result<Vec<u8>> + Send + Sync>;
type Restore<A> = Box<dyn Fn(&mut A, u32, &[u8]) -> Result + Send + Sync>;

pub struct Saving<A> {
    version: u32,
    pub save: Save<A>,
    pub restore: Restore<A>,
}

/// A [`Plugin`] of any agent, in the ABI's terms.
pub struct Definition {
    pub name: String,
    pub version: String,
    pub metadata: String,
    pub config_schema: String,
    pub flags: u32,
    pub state_version: Option<u32>,
    pub make: MakeInstance,
}

/// Describes a plugin, for [`export!`](crate::export).
#[must_use]
pub struct Plugin<A> {
    name: String,
    version: String,
    metadata: Value,
    config_schema: String,
    flags: u32,
    make: Make<A>,
    saving: Option<Arc<Saving<A>>>,
}

impl<A: Agent> Plugin<A> {
    /// A plugin whose agents begin as their default.
    pub fn new(name: &str, version: &str) -> Self
    where
        A: Default,
    {
        Self::made_by(
            name,
            version,
            String::new(),
            Box::new(|_, _| Ok(A::default())),
        )
    }

    /// A plugin whose agents are made from their config, which the host holds to `C`'s schema.
    ///
    /// `init` may not send, and takes nothing exclusive: an older instance may still be serving.
    pub fn with_config<C>(name: &str, version: &str, init: fn(C, &Context) -> Result<A>) -> Self
    where
        C: DeserializeOwned + JsonSchema + 'static,
    {
        let make = move |ctx: &Context, config: &[u8]| {
            init(
                schema::read_checked(config, Status::BadConfig, "the config")?,
                ctx,
            )
        };
        Self::made_by(name, version, schema::of::<C>().to_string(), Box::new(make))
    }

    fn made_by(name: &str, version: &str, config_schema: String, make: Make<A>) -> Self {
        let (name, version) = (name.into(), version.into());
        Self {
            name,
            version,
            metadata: json!({}),
            config_schema,
            flags: 0,
            make,
            saving: None,
        }
    }

    /// Sets any key of the ABI's metadata, such as `protocols`.
    pub fn metadata(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.metadata[key] = value.into();
        self
    }

    /// Says what it does, in a sentence or two.
    pub fn description(mut self, text: &str) -> Self {
        if let Some(tool) = self.metadata.pointer_mut("/tools/0") {
            tool["description"] = text.into();
        }
        self.metadata("description", text)
    }

    /// Sets its role, unless the manifest gives another.
    pub fn role(self, role: &str) -> Self {
        self.metadata("role", role)
    }

    /// Sets the tags by which `tag:NAME` finds it.
    pub fn tags(mut self, tags: &[&str]) -> Self {
        self.metadata["capabilities"]["tags"] = tags.into();
        self
    }

    /// Declares its input ports, which makes any other an error.
    pub fn inputs(mut self, ports: &[&str]) -> Self {
        self.metadata["ports"]["inputs"] = ports.into();
        self
    }

    /// Declares its output ports, which makes any other an error.
    pub fn outputs(mut self, ports: &[&str]) -> Self {
        self.metadata["ports"]["outputs"] = ports.into();
        self
    }

    /// Says that it changes things outside the host, so its mail is never fed to it twice.
    pub fn effects(self) -> Self {
        self.metadata("effects", true)
    }

    /// Says that its effects do no harm when they happen twice.
    pub fn repeatable(self) -> Self {
        self.metadata("repeatable", true)
    }

    /// Says that its calls wait on I/O, so they run on a pool of their own.
    pub fn blocking(mut self) -> Self {
        self.flags |= abi::BLOCKS;
        self
    }

    /// Keeps this part of the agent, as JSON, across a reload, a restart or a recovery. Its
    /// version is 1, and state of any other is refused.
    pub fn saves<S>(self, part: fn(&mut A) -> &mut S) -> Self
    where
        S: Serialize + DeserializeOwned + 'static,
    {
        self.saves_versioned(1, part, |version, _| {
            let reason = format!("it reads state version 1, not {version}");
            Err(Error::new(Status::Unsupported, reason))
        })
    }

    /// Like [`saves`](Self::saves). `migrate` is given the version and the bytes of what a build
    /// with another version saved, and may refuse them.
    pub fn saves_versioned<S>(
        self,
        version: u32,
        part: fn(&mut A) -> &mut S,
        migrate: fn(u32, &[u8]) -> Result<S>,
    ) -> Self
    where
        S: Serialize + DeserializeOwned + 'static,
    {
        let restore = move |agent: &mut A, saved_by, state: &[u8]| {
            *part(agent) = if saved_by == version {
                schema::read(state, Status::Invalid, "the saved state")?
            } else {
                migrate(saved_by, state)?
            };
            Ok(())
        };
        self.saves_with(
            version,
            move |agent| Ok(serde_json::to_vec(part(agent))?),
            restore,
        )
    }

    /// Saves in a format of your own. `restore` is given the version that wrote the bytes.
    pub fn saves_with(
        mut self,
        version: u32,
        save: impl Fn(&mut A) -> Result<Vec<u8>> + Send + Sync + 'static,
        restore: impl Fn(&mut A, u32, &[u8]) -> Result + Send + Sync + 'static,
    ) -> Self {
        self.saving = Some(Arc::new(Saving {
            version,
            save: Box::new(save),
            restore: Box::new(restore),
        }));
        self
    }

    pub(crate) fn define(self) -> Definition {
        Definition {
            name: self.name,
            version: self.version,
            metadata: self.metadata.to_string(),
            config_schema: self.config_schema,
            flags: self.flags,
            state_version: self.saving.as_ref().map(|saving| saving.version),
            make: Box::new(move |ctx, config| {
                let agent = (self.make)(&ctx, config)?;
                Ok(Box::new(Driver::new(agent, ctx, self.saving.clone())))
            }),
        }
    }
}
