//! The line of JSON that the harness reads from a run.

use std::collections::HashSet;
use std::time::Instant;

/// What one receiver has seen.
#[derive(Default)]
pub struct Tally {
    pub received: u64,
    pub sum: u64,
    /// Of its first large payload, which it keeps alive so that no copy can reuse the address.
    pub address: usize,
}

impl Tally {
    #[inline]
    pub fn add(&mut self, value: u64) {
        self.received += 1;
        self.sum += value;
    }
}

pub fn print_report(start: Instant, tallies: &[Tally], latencies_ns: &[u128]) {
    let elapsed = start.elapsed().as_nanos();
    let received: u64 = tallies.iter().map(|tally| tally.received).sum();
    let sum: u64 = tallies.iter().map(|tally| tally.sum).sum();
    let addresses: HashSet<usize> = tallies.iter().map(|tally| tally.address).collect();
    let copies = addresses.len();
    println!(
        "{{\"elapsed_ns\": {elapsed}, \"received\": {received}, \"sum\": {sum}, \
         \"copies\": {copies}, \"latencies_ns\": {latencies_ns:?}}}"
    );
}
