// Numbers that were seen are kept in a Vec.
fn main() {
    #[cfg(fixed)]
    let mut seen = std::collections::HashSet::new();
    #[cfg(not(fixed))]
    let mut seen = Vec::new();
    for i in 0..300_000u64 {
        let number = i * i % 20_011;
        if !seen.contains(&number) { // cure: change-container
            seen.extend([number]);
        }
    }
    println!("{}", seen.len());
}
