//! The scenarios on MoFA's SimpleRuntime: a task for each agent reads the channel it is given.

mod agents;
mod hello;
mod ring;
mod stream;

use bench_shared::Scenario;
use mofa_runtime::SimpleRuntime;
use std::sync::Arc;

fn main() {
    let (shape, scenario) = Scenario::from_arguments();
    let runtime = Arc::new(SimpleRuntime::new());
    scenario.runtime().block_on(async {
        match shape.as_str() {
            "ring" => ring::run(runtime, scenario).await,
            "stream" => stream::run(runtime, scenario).await,
            "hello" => hello::run(runtime).await,
            other => panic!("there is no shape {other}"),
        }
    });
}
