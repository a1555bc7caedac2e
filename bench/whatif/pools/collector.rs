// Two workers share one receiver, and the main thread takes their results.
// edits: fetch 50, index 100, index 30
use std::sync::{mpsc, Arc, Mutex};
use std::thread;

#[path = "../work.rs"]
mod work;
use work::compute;

#[inline(never)]
fn fetch() {
    compute("fetch", 5000.0)
}

#[inline(never)]
fn index() {
    compute("index", 1500.0)
}

fn main() {
    let (jobs, queue) = mpsc::channel();
    let (results, done) = mpsc::channel();
    let queue = Arc::new(Mutex::new(queue));
    for _ in 0..2 {
        let (queue, results) = (queue.clone(), results.clone());
        thread::spawn(move || loop {
            if queue.lock().unwrap().recv().is_err() {
                break;
            }
            fetch();
            results.send(()).unwrap();
        });
    }
    (0..130).for_each(|_| jobs.send(()).unwrap());
    drop((jobs, results));
    done.iter().for_each(|()| index());
}
