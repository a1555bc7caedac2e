// Two stages and a bounded channel.
// edits: checksum 70, tokenise 100
use std::{env, hint::black_box, sync::mpsc, thread};

#[inline(always)]
fn compute(function: &str, units: f64) {
    let edit = env::var("FASTER").unwrap_or_default();
    let cut = edit.strip_prefix(function).map_or(0.0, |rest| rest.trim().parse().unwrap());
    let mut value = black_box(1u64);
    for _ in 0..(units * (100.0 - cut) * 7.0) as u64 {
        value = value.wrapping_mul(value).wrapping_add(12345);
    }
    black_box(value);
}

#[inline(never)]
fn tokenise() {
    compute("tokenise", 1500.0)
}

#[inline(never)]
fn checksum() {
    compute("checksum", 2600.0)
}

fn main() {
    let (sender, receiver) = mpsc::sync_channel(8);
    let consumer = thread::spawn(move || receiver.iter().for_each(|()| checksum()));
    for _ in 0..150 {
        tokenise();
        sender.send(()).unwrap();
    }
    drop(sender);
    consumer.join().unwrap();
}
