//! The scenarios on tokio's multi-thread runtime: a task and a bounded channel for each agent.
//!
//! Whatever is timed is a spawned task, since `block_on` runs outside the worker threads.

mod hello;
mod idle;
mod latency;
mod ring;
mod stream;

use bench_shared::Scenario;
use std::sync::Arc;
use tokio::sync::mpsc;

fn mailbox<T>() -> (mpsc::Sender<T>, mpsc::Receiver<T>) {
    mpsc::channel(1024)
}

fn main() {
    let (shape, scenario) = Scenario::from_arguments();
    scenario.runtime().block_on(async {
        match shape.as_str() {
            "ring" => ring::run(scenario).await,
            "stream" if scenario.is_large() => stream::run::<Arc<[u8]>>(scenario).await,
            "stream" => stream::run::<u64>(scenario).await,
            "latency" => latency::run(scenario).await,
            "idle" => idle::run(scenario).await,
            "hello" => hello::run().await,
            other => panic!("there is no shape {other}"),
        }
    });
}
