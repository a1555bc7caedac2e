// Each path gets a new vector.
fn follow(mut value: u64, path: &mut Vec<u64>) {
    for _ in 0..20 {
        path.push(value); // cure: reuse-allocation
        value = value / 2 + (value & 1) * (value + 1);
    }
}

fn main() {
    let mut total = 0;
    #[cfg(fixed)]
    let mut path = Vec::new();
    for start in 1..3_000_000 {
        #[cfg(not(fixed))]
        let mut path = Vec::new();
        path.clear();
        follow(start, &mut path);
        total += black_box(&path)[19];
    } // cure: reuse-allocation
    println!("{total}");
}

// Rust 1.63 has none in std::hint.
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}
