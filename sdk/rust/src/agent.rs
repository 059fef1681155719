//! What an agent implements.

use crate::{Context, Error, Message, Result, Status, Value, abi, json};
use std::sync::{Mutex, TryLockError};

/// An agent's handlers and hooks. Calls never overlap, but may come from different threads.
///
/// An error or a panic is a failure: of the task in a handler, and of the agent in a hook.
#[allow(unused_variables)]
pub trait Agent: Send + Sized + 'static {
    /// Handles mail without waiting.
    fn on_message(&mut self, ctx: &Context, msg: &Message) -> Result {
        Err(Error::new(Status::Unsupported, "it takes no mail"))
    }

    /// Handles a timer's tick without waiting. The timer is its [`name`](Message::name).
    fn on_timer(&mut self, ctx: &Context, tick: &Message) -> Result {
        Err(Error::new(Status::Unsupported, "it has no on_timer"))
    }

    /// Handles mail in place of [`on_message`](Self::on_message), as an `async fn`. Each message
    /// gets a future, which an interrupt or a stop drops where it waits.
    ///
    /// It may go on in another thread, so what it holds across an `.await` must be `Send`:
    ///
    /// ```compile_fail
    /// # use plugbay::*;
    /// # struct Bound;
    /// impl Agent for Bound {
    ///     async fn on_message_async(_: &State<Self>, ctx: &Context, msg: &Message) -> Result {
    ///         let text = std::rc::Rc::new("bound to its thread");
    ///         ctx.checkpoint().await?;
    ///         ctx.reply(msg, *text)
    ///     }
    /// }
    /// ```
    fn on_message_async(
        state: &State<Self>,
        ctx: &Context,
        msg: &Message,
    ) -> impl Future<Output = Result> + Send {
        async { state.with(|agent| agent.on_message(ctx, msg)) }
    }

    /// Handles a tick in place of [`on_timer`](Self::on_timer), as an `async fn`.
    fn on_timer_async(
        state: &State<Self>,
        ctx: &Context,
        tick: &Message,
    ) -> impl Future<Output = Result> + Send {
        async { state.with(|agent| agent.on_timer(ctx, tick)) }
    }

    /// The place to set timers, start threads and take ports. It runs again after a reload.
    fn on_start(&mut self, ctx: &Context) -> Result {
        Ok(())
    }

    /// The agent is being paused.
    fn on_pause(&mut self, ctx: &Context) -> Result {
        Ok(())
    }

    /// The agent goes on after a pause.
    fn on_resume(&mut self, ctx: &Context) -> Result {
        Ok(())
    }

    /// Its tasks have been dropped, and what it sends here is still delivered.
    fn on_stop(&mut self, ctx: &Context, reason: Stop) -> Result {
        Ok(())
    }

    /// An error makes `plugbay ps` show it as not healthy.
    fn health(&self) -> Result {
        Ok(())
    }

    /// A JSON object of figures for `plugbay ps`.
    fn stats(&self) -> Value {
        json!({})
    }
}

/// Why an instance is stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// Its input has ended. Only then is a last report due.
    Final,
    /// It has failed.
    Failure,
    /// Another instance takes its place.
    Reload,
    /// Work is left, which the next host will go on with.
    Suspend,
}

impl Stop {
    pub(crate) fn from_code(code: i32) -> Self {
        match code {
            abi::STOP_FINAL => Self::Final,
            abi::STOP_RELOAD => Self::Reload,
            abi::STOP_SUSPEND => Self::Suspend,
            _ => Self::Failure,
        }
    }
}

/// The agent, as its tasks share it.
pub struct State<A>(Mutex<A>);

impl<A> State<A> {
    pub(crate) fn new(agent: A) -> Self {
        Self(Mutex::new(agent))
    }

    /// Lends the agent to a closure, which cannot await, so no other task sees it half changed.
    ///
    /// # Panics
    /// If it is called from within itself.
    #[track_caller]
    pub fn with<T>(&self, work: impl FnOnce(&mut A) -> T) -> T {
        let mut agent = match self.0.try_lock() {
            Ok(agent) => agent,
            // A panic costs only its task.
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => panic!("State::with was called within State::with"),
        };
        work(&mut agent)
    }
}
