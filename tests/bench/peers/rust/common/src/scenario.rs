//! The numbers that describe a run. scenario.py says what each one means.

use tokio::runtime::{Builder, Runtime};

#[derive(Clone, Copy)]
pub struct Scenario {
    pub threads: usize,
    pub count: u64,
    pub agents: u64,
    pub senders: u64,
    pub steps: u64,
    pub bytes: usize,
    pub rate: u64,
}

impl Scenario {
    /// Reads `PROGRAM SHAPE NAME=NUMBER...`.
    pub fn from_arguments() -> (String, Self) {
        let arguments: Vec<String> = std::env::args().skip(1).collect();
        let number = |name: &str| -> u64 {
            arguments
                .iter()
                .find_map(|argument| argument.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
                .unwrap_or_else(|| panic!("expected {name}=NUMBER"))
        };
        let scenario = Self {
            threads: number("threads") as usize,
            count: number("count"),
            agents: number("agents"),
            senders: number("senders"),
            steps: number("steps"),
            bytes: number("bytes") as usize,
            rate: number("rate"),
        };
        (arguments[0].clone(), scenario)
    }

    pub fn is_large(&self) -> bool {
        self.bytes > size_of::<u64>()
    }

    pub fn runtime(&self) -> Runtime {
        Builder::new_multi_thread()
            .worker_threads(self.threads)
            .build()
            .unwrap()
    }
}
