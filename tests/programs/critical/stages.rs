//! Three threads joined by small channels. The middle one, in needed(), sets the pace.
use std::sync::mpsc::sync_channel;
use std::thread;

#[inline(never)]
fn needed(value: u64) -> u64 {
    (0..black_box(1_500_000)).fold(value, |v: u64, _: u32| v.wrapping_mul(v).wrapping_add(3))
}

#[inline(never)]
fn spare(value: u64) -> u64 {
    (0..black_box(300_000)).fold(value, |v: u64, _: u32| v.wrapping_mul(v).wrapping_add(5))
}

fn main() {
    let (to_middle, from_source) = sync_channel(4);
    let (to_sink, from_middle) = sync_channel(4);
    thread::spawn(move || (0..150).for_each(|item| to_middle.send(spare(item)).unwrap()));
    thread::spawn(move || from_source.iter().for_each(|item| to_sink.send(needed(item)).unwrap()));
    black_box(from_middle.iter().map(spare).fold(0, u64::wrapping_add));
}

// Rust 1.63 has none in std::hint.
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}
