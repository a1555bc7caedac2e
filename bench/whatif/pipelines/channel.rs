// Two stages and a bounded channel.
// edits: checksum 70, tokenise 100
use std::{sync::mpsc, thread};

#[path = "../work.rs"]
mod work;
use work::compute;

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
