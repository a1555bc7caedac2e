// Scoped workers take files from a list, and add what they find to one table under a mutex.
// edits: tokenise 50, merge 100
use std::sync::Mutex;

#[path = "../work.rs"]
mod work;
use work::compute;

#[inline(never)]
fn tokenise(units: f64) {
    compute("tokenise", units)
}

#[inline(never)]
fn merge(units: f64) {
    compute("merge", units)
}

#[inline(never)]
fn print_table(units: f64) {
    compute("print_table", units)
}

fn main() {
    let files = Mutex::new(0..60);
    let table = Mutex::new(0);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| loop {
                let file = match files.lock().unwrap().next() { Some(file) => file, _ => break };
                tokenise(3000.0 + 900.0 * f64::from(file * 5 % 7));
                let mut total = table.lock().unwrap();
                merge(3500.0);
                *total += 1;
            });
        }
    });
    print_table(50e3);
}
