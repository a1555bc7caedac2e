// As work.h, for Rust.
use std::{env, time::Instant};

#[inline(always)]
pub fn compute(function: &str, microseconds: f64) {
    let edit = env::var("FASTER").unwrap_or_default();
    let cut = edit.strip_prefix(function).map_or(0.0, |rest| rest.trim().parse().unwrap());
    let (mut left, mut before) = (microseconds * (1.0 - cut / 100.0), Instant::now());
    let mut value = black_box(1u64);
    while left > 0.0 {
        for _ in 0..1500 {
            value = value.wrapping_mul(value).wrapping_add(12345);
        }
        let now = Instant::now();
        left -= f64::min((now - before).as_secs_f64() * 1e6, 8.0);
        (before, value) = (now, black_box(value));
    }
}

// Rust 1.63 has none in std::hint.
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}
