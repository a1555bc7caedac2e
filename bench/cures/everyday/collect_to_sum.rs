// Values are collected only to be added up.
fn main() {
    let values: Vec<u64> = (0..24).collect();
    let mut total = 0u64;
    for round in 0..4_000_000 {
        let odd = std::hint::black_box(&values).iter().filter(|&&v| v % 2 == 1).map(|v| v * round);
        #[cfg(not(fixed))]
        let odd = std::hint::black_box(odd.collect::<Vec<_>>()).into_iter(); // cure: reuse-allocation
        total = total.wrapping_add(odd.sum());
    }
    println!("{total}");
}
