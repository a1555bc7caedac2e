// Two threads count in neighbouring words.
use std::sync::atomic::{AtomicU64, Ordering};

#[cfg_attr(fixed, repr(align(128)))]
#[derive(Default)]
struct Counter(AtomicU64);

#[repr(align(128))]
#[derive(Default)]
struct Counters([Counter; 2]);

fn main() {
    let counters = Counters::default();
    std::thread::scope(|scope| {
        for counter in &counters.0 {
            scope.spawn(move || {
                for hit in 0..30_000_000 {
                    counter.0.fetch_add(hit & 3, Ordering::Relaxed); // cure: pad-shared
                }
            });
        }
    });
    println!("{}", counters.0[1].0.load(Ordering::Relaxed));
}
