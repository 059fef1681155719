//! A token goes round a ring of agents.

use crate::agents::{register, send};
use bench_shared::{print_report, read_front, Scenario, Tally};
use mofa_runtime::SimpleRuntime;
use std::sync::Arc;
use std::time::Instant;

pub async fn run(runtime: Arc<SimpleRuntime>, scenario: Scenario) {
    let mut next = String::from("head");
    let mut returns = register(&runtime, &next).await;
    for index in 1..scenario.agents {
        let following = std::mem::replace(&mut next, format!("m{index}"));
        let mut mail = register(&runtime, &next).await;
        let runtime = runtime.clone();
        tokio::spawn(async move {
            loop {
                let token = read_front(&mail.next().await);
                send(&runtime, &following, &(token + 1).to_ne_bytes()).await;
            }
        });
    }
    let head = tokio::spawn(async move {
        let (start, mut laps, mut token) = (Instant::now(), Tally::default(), 0u64);
        while laps.received < scenario.count {
            send(&runtime, &next, &(token + 1).to_ne_bytes()).await;
            token = read_front(&returns.next().await);
            laps.add(token);
        }
        print_report(start, &[laps], &[]);
    });
    head.await.unwrap();
}
