// slow flags: -Copt-level=0
fn main() {
    let mut values = vec![1u32; 1000];
    let mut total = 0u32;
    for round in 0..30_000 {
        for i in 0..values.len() { // cure: optimise-build
            values[i] ^= total.wrapping_add(round); // cure: optimise-build
            total = total.wrapping_add(values[i]); // cure: optimise-build
        }
    }
    println!("{total}");
}
