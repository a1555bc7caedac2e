// Two threads make each thumbnail while holding the lock of the list that it goes into.
use std::sync::Mutex;
use std::thread;

#[inline(never)]
fn thumbnail(picture: u32) -> f64 {
    (0..12_000)
        .map(|pixel| (f64::from((pixel + picture) % 256) / 255.0).powf(2.2))
        .sum()
}

fn main() {
    let store = Mutex::new(Vec::new());
    thread::scope(|scope| {
        for worker in 0..2 {
            let store = &store;
            scope.spawn(move || {
                for picture in worker * 1400..(worker + 1) * 1400 {
                    #[cfg(fixed)]
                    let small = thumbnail(picture);
                    let mut list = store.lock().unwrap(); // cure: shorten-lock
                    #[cfg(not(fixed))]
                    let small = thumbnail(picture); // cure: shorten-lock
                    list.push(small as u64);
                }
            });
        }
    });
    println!("{}", store.into_inner().unwrap().iter().sum::<u64>());
}
