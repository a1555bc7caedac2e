// Counts of small numbers are kept in a BTreeMap.
fn main() {
    #[cfg(fixed)]
    let mut counts = vec![0u32; 8192];
    #[cfg(not(fixed))]
    let mut counts = std::collections::BTreeMap::new();
    let mut state = 1u64;
    for _ in 0..6_000_000 {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        let key = (state >> 51) as usize;
        #[cfg(fixed)]
        { counts[key] += 1; }
        #[cfg(not(fixed))]
        { *counts.entry(key).or_insert(0u32) += 1; } // cure: change-container
    }
    println!("{}", std::hint::black_box(counts).len());
}
