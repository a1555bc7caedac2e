// Two instances of one generic function.
use std::time::{Duration, Instant};

#[inline(never)]
fn spin<T: Copy>(value: T, milliseconds: u64) {
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(milliseconds) {
        for _ in 0..100000 {
            black_box(value);
        }
    }
}

fn main() {
    spin(1u8, 60);
    spin(1u64, 60);
}

// Rust 1.63 has none in std::hint.
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}
