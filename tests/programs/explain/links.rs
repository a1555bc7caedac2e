// Follows keys through a hash table that no cache holds.
use std::collections::HashMap;

#[inline(never)]
fn follow_links(links: &HashMap<u64, u64>, mut key: u64, count: u64) -> u64 {
    for _ in 0..count {
        key = links[&key];
    }
    key
}

fn main() {
    let size = 1 << 21;
    let links = (0..size).map(|key| (key, (key * 1_664_525 + 1_013_904_223) % size)).collect();
    println!("{}", follow_links(&links, 0, 4_000_000));
}
