//! What the tokio and MoFA peers share: the scenario, the work and the report.

mod report;
mod scenario;

pub use report::{print_report, Tally};
pub use scenario::Scenario;

/// The same computing as in native/work.hpp.
#[inline]
pub fn churn(value: u64, steps: u64) -> u64 {
    (0..steps).fold(value, |value, _| value * 48271 % 2147483647)
}

#[inline]
pub fn read_front(bytes: &[u8]) -> u64 {
    u64::from_ne_bytes(bytes[..8].try_into().unwrap())
}

#[inline]
pub fn write_front(bytes: &mut [u8], value: u64) {
    bytes[..8].copy_from_slice(&value.to_ne_bytes());
}
