//! A token goes round a ring of tasks.

use bench_shared::{print_report, Scenario, Tally};
use std::time::Instant;

pub async fn run(scenario: Scenario) {
    let (mut next, mut returns) = crate::mailbox::<u64>();
    for _ in 1..scenario.agents {
        let (member, mut mail) = crate::mailbox::<u64>();
        let following = std::mem::replace(&mut next, member);
        tokio::spawn(async move {
            while let Some(token) = mail.recv().await {
                following.send(token + 1).await.unwrap();
            }
        });
    }
    let head = tokio::spawn(async move {
        let (start, mut laps, mut token) = (Instant::now(), Tally::default(), 0);
        while laps.received < scenario.count {
            next.send(token + 1).await.unwrap();
            token = returns.recv().await.unwrap();
            laps.add(token);
        }
        print_report(start, &[laps], &[]);
    });
    head.await.unwrap();
}
