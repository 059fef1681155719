//! Every sender sends 1 to `count` to every receiver.

use bench_shared::{churn, print_report, read_front, write_front, Scenario, Tally};
use std::sync::Arc;
use std::time::Instant;
use tokio::sync::mpsc::{Receiver, Sender};

pub trait Payload: Clone + Send + Sync + 'static {
    fn new(value: u64, buffer: &mut [u8]) -> Self;
    fn value(&self) -> u64;
    fn address(&self) -> usize {
        0
    }
}

impl Payload for u64 {
    fn new(value: u64, _: &mut [u8]) -> Self {
        value
    }
    fn value(&self) -> u64 {
        *self
    }
}

impl Payload for Arc<[u8]> {
    fn new(value: u64, buffer: &mut [u8]) -> Self {
        write_front(buffer, value);
        Arc::from(&*buffer)
    }
    fn value(&self) -> u64 {
        read_front(self)
    }
    fn address(&self) -> usize {
        self.as_ptr() as usize
    }
}

async fn send<P: Payload>(scenario: Scenario, receivers: Vec<Sender<P>>) {
    let mut buffer = vec![b'x'; scenario.bytes];
    for value in 1..=scenario.count {
        let payload = P::new(value, &mut buffer);
        for receiver in &receivers {
            receiver.send(payload.clone()).await.unwrap();
        }
    }
}

async fn receive<P: Payload>(scenario: Scenario, mut mail: Receiver<P>) -> Tally {
    let first = mail.recv().await.unwrap();
    let mut tally = Tally::default();
    tally.add(churn(first.value(), scenario.steps));
    let mut handle = |payload: P| tally.add(churn(payload.value(), scenario.steps));
    if scenario.senders > 1 {
        // Receiving in batches is faster where senders compete for room, and only there.
        let mut batch = Vec::new();
        while mail.recv_many(&mut batch, 256).await > 0 {
            batch.drain(..).for_each(&mut handle);
        }
    } else {
        while let Some(payload) = mail.recv().await {
            handle(payload);
        }
    }
    tally.address = first.address();
    tally
}

pub async fn run<P: Payload>(scenario: Scenario) {
    let (receivers, tasks): (Vec<_>, Vec<_>) = (0..scenario.agents)
        .map(|_| {
            let (receiver, mail) = crate::mailbox::<P>();
            (receiver, tokio::spawn(receive(scenario, mail)))
        })
        .unzip();
    let start = Instant::now();
    for _ in 0..scenario.senders {
        tokio::spawn(send(scenario, receivers.clone()));
    }
    drop(receivers); // so that each channel closes with its last sender
    let mut tallies = Vec::new();
    for task in tasks {
        tallies.push(task.await.unwrap());
    }
    print_report(start, &tallies, &[]);
}
