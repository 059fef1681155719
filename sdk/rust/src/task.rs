//! The future of one message or tick.

use crate::driver::Living;
use crate::wake::{Alarm, POLLED, Polled};
use crate::{Agent, Message, Result, abi, panics};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::{Context, Poll, Waker};

struct Work {
    future: Pin<Box<dyn Future<Output = Result> + Send>>,
    alarm: Arc<Alarm>,
}

impl Work {
    fn poll(&mut self, instance: u64, mail: &Message) -> Poll<Result> {
        // A swap, to see all that a thread did before it found the task due already.
        self.alarm.is_due.swap(false, Ordering::AcqRel);
        let is_stray = self.alarm.is_stray.load(Ordering::Acquire);
        let waker = Waker::from(self.alarm.clone());
        POLLED.set(Some(Polled {
            instance,
            origin: mail.origin(),
            is_stray,
        }));
        let polled =
            panics::guard(|| Ok(self.future.as_mut().poll(&mut Context::from_waker(&waker))));
        POLLED.set(None);
        polled?
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        // So that a waker which is fired later asks for no turn.
        self.alarm.is_due.store(true, Ordering::Release);
    }
}

/// A task in flight.
pub struct Task {
    // Before `mail`, so that it is dropped first.
    work: Work,
    mail: Message,
    instance: u64,
}

impl Task {
    /// Runs the handler up to its first wait. Gives nothing if it has ended well by then.
    pub fn begin<A: Agent>(
        living: Arc<Living<A>>,
        mail: &Message,
        alarm: Alarm,
    ) -> Result<Option<Self>> {
        let instance = living.ctx.host.instance;
        // SAFETY: only the future has the alias, and it lends it to the handler. The future is
        // dropped before this function returns, or else before the clone that is made below.
        let alias = unsafe { mail.alias() };
        let future = Box::pin(async move {
            if alias.raw().kind == abi::TIMER {
                A::on_timer_async(&living.state, &living.ctx, &alias).await
            } else {
                A::on_message_async(&living.state, &living.ctx, &alias).await
            }
        });
        let mut work = Work {
            future,
            alarm: Arc::new(alarm),
        };
        match work.poll(instance, mail) {
            Poll::Ready(outcome) => outcome.map(|()| None),
            Poll::Pending => Ok(Some(Self {
                work,
                mail: mail.clone(),
                instance,
            })),
        }
    }

    /// Says that it is about to be polled, so that waking it needs no turn.
    pub fn mark_due(&self) {
        self.work.alarm.is_due.store(true, Ordering::Release);
    }

    pub fn poll(&mut self) -> Poll<Result> {
        self.work.poll(self.instance, &self.mail)
    }
}
