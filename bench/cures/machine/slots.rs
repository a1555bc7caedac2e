// Two threads count in neighbouring slots of one array.
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[cfg_attr(fixed, repr(align(128)))]
struct Slot(AtomicU64);

#[repr(align(128))]
struct Slots([Slot; 2]);

static SLOTS: Slots = Slots([Slot(AtomicU64::new(0)), Slot(AtomicU64::new(0))]);

#[inline(never)]
fn count(slot: &Slot) {
    let mut state = 1u64;
    for _ in 0..30_000_000 {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        slot.0.fetch_add(state >> 62, Relaxed); // cure: pad-shared
    }
}

fn main() {
    let other = std::thread::spawn(|| count(&SLOTS.0[1]));
    count(&SLOTS.0[0]);
    other.join().unwrap();
    println!("{}", SLOTS.0[0].0.load(Relaxed));
}
