// Each page is fetched, with a sleep for the server's delay, only after the last one is indexed.
use std::thread;
use std::time::Duration;

#[inline(never)]
fn fetch(page: u64) -> Vec<u64> {
    thread::sleep(Duration::from_millis(5)); // cure: overlap-wait
    (page * 1000..(page + 1) * 1000).collect()
}

#[inline(never)]
fn index(words: &[u64]) -> u64 {
    let mut state = 0u64;
    for seed in 0..2200 {
        for word in words {
            state = (state.rotate_left(5) ^ word ^ seed).wrapping_mul(0x517c_c1b7_2722_0a95);
        }
    }
    state >> 40
}

fn main() {
    #[cfg(fixed)]
    let pages = {
        let (sender, receiver) = std::sync::mpsc::sync_channel(2);
        thread::spawn(move || (0..60).for_each(|page| sender.send(fetch(page)).unwrap()));
        receiver.into_iter()
    };
    #[cfg(not(fixed))]
    let pages = (0..60).map(fetch); // cure: overlap-wait
    println!("{}", pages.map(|words| index(&words)).sum::<u64>());
}
