// Counting trigrams collects each one into a new String, only to look it up.
use std::collections::HashMap;

fn next(state: &mut u64) -> u64 {
    *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    *state >> 33
}

fn main() {
    let mut seed = 5;
    let alphabet: Vec<char> = "enisratdhu".chars().collect();
    let text: Vec<char> = (0..50_000).map(|_| alphabet[next(&mut seed) as usize % 10]).collect();
    let mut weights = HashMap::new();
    for window in text.windows(3) {
        *weights.entry(window.iter().collect::<String>()).or_insert(0u64) += 1;
    }
    let mut score = 0;
    #[cfg(fixed)]
    let mut trigram = String::new();
    for _document in 0..170 {
        for window in text.windows(3) {
            #[cfg(not(fixed))]
            let trigram: String = window.iter().collect(); // cure: reuse-allocation
            #[cfg(fixed)]
            {
                trigram.clear();
                trigram.extend(window);
            }
            score += weights.get(&trigram).unwrap_or(&0); // cure: change-container
        } // cure: reuse-allocation
    }
    println!("{}", score);
}
