//! Every sender sends 1 to `count` to every receiver: through a topic, if there are several.

use crate::agents::{event, register, send, Mailbox};
use bench_shared::{churn, print_report, read_front, write_front, Scenario, Tally};
use mofa_runtime::SimpleRuntime;
use std::sync::Arc;
use std::time::Instant;

const TOPIC: &str = "values";

async fn send_all(runtime: Arc<SimpleRuntime>, scenario: Scenario) {
    let mut buffer = vec![b'x'; scenario.bytes];
    for value in 1..=scenario.count {
        write_front(&mut buffer, value);
        if scenario.agents == 1 {
            send(&runtime, "r0", &buffer).await;
        } else {
            let publishing = runtime.publish_to_topic(TOPIC, event(&buffer));
            publishing.await.unwrap();
        }
    }
}

async fn receive(scenario: Scenario, mut mail: Mailbox) -> Tally {
    let first = mail.next().await;
    let mut tally = Tally::default();
    tally.add(churn(read_front(&first), scenario.steps));
    while tally.received < scenario.senders * scenario.count {
        tally.add(churn(read_front(&mail.next().await), scenario.steps));
    }
    tally.address = first.leak().as_ptr() as usize;
    tally
}

pub async fn run(runtime: Arc<SimpleRuntime>, scenario: Scenario) {
    let mut tasks = Vec::new();
    for index in 0..scenario.agents {
        let id = format!("r{index}");
        let mail = register(&runtime, &id).await;
        runtime.subscribe_topic(&id, TOPIC).await.unwrap();
        tasks.push(tokio::spawn(receive(scenario, mail)));
    }
    let start = Instant::now();
    for _ in 0..scenario.senders {
        tokio::spawn(send_all(runtime.clone(), scenario));
    }
    let mut tallies = Vec::new();
    for task in tasks {
        tallies.push(task.await.unwrap());
    }
    print_report(start, &tallies, &[]);
}
