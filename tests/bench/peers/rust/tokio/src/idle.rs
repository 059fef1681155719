//! Tasks that wait for mail until the process is killed.

use bench_shared::Scenario;

pub async fn run(scenario: Scenario) {
    let mut idlers = Vec::new();
    for _ in 0..scenario.agents {
        let (idler, mut mail) = crate::mailbox::<u64>();
        idlers.push(idler);
        tokio::spawn(async move {
            let mut received = 0u64;
            while mail.recv().await.is_some() {
                received += 1;
            }
            received
        });
    }
    println!("ready");
    std::future::pending().await
}
