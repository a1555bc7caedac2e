// Small whole numbers are counted in a HashMap.
fn main() {
    #[cfg(fixed)]
    let mut counts = vec![0u32; 1024];
    #[cfg(not(fixed))]
    let mut counts = std::collections::HashMap::<usize, u32>::new();
    let mut state = 1u32;
    for _ in 0..20_000_000 {
        state = state.wrapping_mul(1664525).wrapping_add(1013904223);
        let key = (state >> 22) as usize;
        #[cfg(fixed)]
        let count = &mut counts[key];
        #[cfg(not(fixed))]
        let count = counts.entry(key).or_default(); // cure: change-container, cheaper-call
        *count += 1;
    }
    println!("{}", black_box(&counts).len());
}

// Rust 1.63 has none in std::hint.
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}
