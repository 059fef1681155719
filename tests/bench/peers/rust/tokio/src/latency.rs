//! A thread sends at a fixed rate. Its mail overtakes a flood by having a channel of its own.

use bench_shared::{churn, print_report, Scenario, Tally};
use std::time::{Duration, Instant};
use tokio::sync::mpsc::{Receiver, Sender};

fn due(start: Instant, scenario: Scenario, value: u64) -> Instant {
    start + Duration::from_nanos(value * 1_000_000_000 / scenario.rate)
}

fn pace(start: Instant, scenario: Scenario, probe: Sender<u64>) {
    for value in 1..=scenario.count {
        while Instant::now() < due(start, scenario, value) {
            std::thread::yield_now();
        }
        probe.blocking_send(value).unwrap();
    }
}

async fn flood(probe: Sender<u64>) {
    let mut value = 1;
    while probe.send(value).await.is_ok() {
        value += 1;
    }
}

async fn probe(start: Instant, scenario: Scenario, mut paced: Receiver<u64>) {
    let (flood_in, mut flooded) = crate::mailbox();
    if scenario.senders > 0 {
        tokio::spawn(flood(flood_in));
    }
    let mut tally = Tally::default();
    let mut latencies_ns = Vec::with_capacity(scenario.count as usize);
    while tally.received < scenario.count {
        tokio::select! {
            biased;
            Some(value) = paced.recv() => {
                latencies_ns.push(due(start, scenario, value).elapsed().as_nanos());
                tally.add(value);
            }
            Some(value) = flooded.recv(), if scenario.senders > 0 => {
                std::hint::black_box(churn(value, scenario.steps));
            }
        }
    }
    print_report(start, &[tally], &latencies_ns);
}

pub async fn run(scenario: Scenario) {
    let (paced_in, paced) = crate::mailbox();
    let start = Instant::now();
    let probing = tokio::spawn(probe(start, scenario, paced));
    std::thread::spawn(move || pace(start, scenario, paced_in));
    probing.await.unwrap();
}
