// Scoped workers take files from a list, and add what they find to one table under a mutex.
// edits: tokenise 50, merge 100
use std::hint::black_box;
use std::sync::Mutex;

#[inline(always)]
fn compute(name: &str, units: f64) {
    let edit = std::env::var("FASTER").unwrap_or_default();
    let cut: f64 = edit.strip_prefix(name).map_or(0.0, |percent| percent.trim().parse().unwrap());
    let mut value = black_box(1u64);
    for _ in 0..(7.0 * units * (100.0 - cut)) as u64 {
        value = value.wrapping_mul(value).wrapping_add(12345);
    }
    black_box(value);
}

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
                let Some(file) = files.lock().unwrap().next() else { break };
                tokenise(3000.0 + 900.0 * f64::from(file * 5 % 7));
                let mut total = table.lock().unwrap();
                merge(3500.0);
                *total += 1;
            });
        }
    });
    print_table(50e3);
}
