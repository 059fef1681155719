//! Turns the host's calls into calls of an agent, and polls of its tasks.

use crate::host::Host;
use crate::plugin::Saving;
use crate::task::Task;
use crate::waiting::Arrival;
use crate::wake::{Alarm, Turns};
use crate::{Agent, Context, Id, Message, Result, State, Stop, Value, abi, lock, panics};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::task::Poll;

/// A [`Driver`] of any agent.
pub trait Instance: Send {
    fn host(&self) -> Host;
    /// Gives whether the message began a task that is still in flight.
    fn deliver(&mut self, message: &Message) -> Result<bool>;
    fn start(&mut self) -> Result;
    fn pause(&mut self) -> Result;
    fn resume(&mut self) -> Result;
    fn stop(&mut self, reason: Stop) -> Result;
    fn interrupt(&mut self, task: Id) -> Result;
    fn health(&mut self) -> Result;
    fn stats(&mut self) -> Value;
    fn save(&mut self) -> Result<Vec<u8>>;
    fn restore(&mut self, version: u32, state: &[u8]) -> Result;
}

/// What an instance shares with its tasks.
pub struct Living<A> {
    pub state: State<A>,
    pub ctx: Context,
}

pub struct Driver<A> {
    tasks: BTreeMap<Id, Task>,
    turns: Arc<Mutex<Turns>>,
    living: Arc<Living<A>>,
    saving: Option<Arc<Saving<A>>>,
}

impl<A: Agent> Driver<A> {
    pub fn new(agent: A, ctx: Context, saving: Option<Arc<Saving<A>>>) -> Self {
        let living = Arc::new(Living {
            state: State::new(agent),
            ctx,
        });
        Self {
            tasks: BTreeMap::new(),
            turns: Arc::default(),
            living,
            saving,
        }
    }

    fn call(&self, hook: impl FnOnce(&mut A, &Context) -> Result) -> Result {
        self.living
            .state
            .with(|agent| hook(agent, &self.living.ctx))
    }

    fn saving(&self) -> Result<&Saving<A>> {
        Ok(self.saving.as_deref().ok_or("it saves no state")?)
    }

    fn begin(&mut self, mail: &Message) -> Result<bool> {
        let alarm = Alarm::new(self.host(), mail.id(), self.turns.clone());
        let Some(task) = Task::begin(self.living.clone(), mail, alarm)? else {
            return Ok(false);
        };
        self.tasks.insert(mail.id(), task);
        Ok(true)
    }

    fn go_on(&mut self, message: &Message) {
        match self.living.ctx.slots.fill(message) {
            Arrival::Awaited(sleeper) => {
                if let Some(task) = sleeper.task.and_then(|id| self.tasks.get(&id)) {
                    task.mark_due();
                }
                sleeper.waker.wake();
                if let Some(id) = sleeper.task {
                    self.advance(id);
                }
            }
            Arrival::Unexpected if message.raw().kind == abi::WAKE => {
                let due = lock(&self.turns).take(message.parent());
                due.into_iter().for_each(|id| self.advance(id));
            }
            Arrival::Unexpected | Arrival::NotYetAwaited => {}
        }
    }

    fn advance(&mut self, id: Id) {
        if let Some(Poll::Ready(outcome)) = self.tasks.get_mut(&id).map(Task::poll) {
            self.tasks.remove(&id);
            self.host().finish(id, &outcome);
        }
    }
}

impl<A: Agent> Instance for Driver<A> {
    fn host(&self) -> Host {
        self.living.ctx.host
    }

    fn deliver(&mut self, message: &Message) -> Result<bool> {
        match message.raw().kind {
            abi::MAIL | abi::TIMER => return self.begin(message),
            abi::REPLY | abi::WAKE => self.go_on(message),
            _ => {}
        }
        Ok(false)
    }

    fn start(&mut self) -> Result {
        self.call(A::on_start)
    }

    fn pause(&mut self) -> Result {
        self.call(A::on_pause)
    }

    fn resume(&mut self) -> Result {
        self.call(A::on_resume)
    }

    fn stop(&mut self, reason: Stop) -> Result {
        // One by one, since a second panic during the first's unwinding would abort.
        let mut dropped = Ok(());
        while let Some((&id, _)) = self.tasks.first_key_value() {
            dropped = dropped.and(self.interrupt(id));
        }
        dropped.and(self.call(|agent, ctx| agent.on_stop(ctx, reason)))
    }

    fn interrupt(&mut self, task: Id) -> Result {
        panics::discard(self.tasks.remove(&task))
    }

    fn health(&mut self) -> Result {
        self.call(|agent, _| agent.health())
    }

    fn stats(&mut self) -> Value {
        self.living.state.with(|agent| agent.stats())
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        self.living.state.with(&self.saving()?.save)
    }

    fn restore(&mut self, version: u32, state: &[u8]) -> Result {
        self.call(|agent, _| (self.saving()?.restore)(agent, version, state))
    }
}
