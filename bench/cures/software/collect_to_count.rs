// Words are collected into a new vector for each line.
fn main() {
    let line = "one two three four five six seven eight nine ten eleven twelve".as_bytes();
    let mut total = 0;
    #[cfg(fixed)]
    let mut words = Vec::new();
    for _ in 0..2_000_000 {
        #[cfg(fixed)]
        words.clear();
        #[cfg(not(fixed))]
        let mut words = Vec::new();
        for word in std::hint::black_box(line).chunks(3) {
            words.push(word); // cure: reuse-allocation
        }
        total += std::hint::black_box(&words).len();
    }
    println!("{total}");
}
