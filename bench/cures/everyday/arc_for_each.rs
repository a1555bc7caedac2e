// An Arc is cloned for each call.
use std::sync::Arc;

#[inline(never)]
fn weigh(table: &Arc<Vec<u64>>, i: usize) -> u64 {
    table[i % 64]
}

fn main() {
    let table = Arc::new(vec![3; 64]);
    let mut total = 0;
    for i in 0..60_000_000 {
        #[cfg(not(fixed))]
        let table = Arc::clone(&table); // cure: avoid-copy
        total += weigh(&table, i);
    }
    println!("{total}");
}
