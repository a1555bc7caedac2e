// A list of names is cloned for a function that only reads it.
#[inline(never)]
fn longest(names: &[String]) -> usize {
    names.iter().map(|name| name.len()).max().unwrap_or(0)
}

fn main() {
    let names: Vec<String> = (0..50).map(|i| format!("name number {i}")).collect();
    let mut total = 0;
    for _ in 0..250_000 {
        #[cfg(fixed)]
        let given = &names;
        #[cfg(not(fixed))]
        let given = names.clone(); // cure: avoid-copy
        total += longest(black_box(&given));
    }
    println!("{total}");
}

// Rust 1.63 has none in std::hint.
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}
