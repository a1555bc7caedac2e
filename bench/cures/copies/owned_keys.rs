// Each word is copied into a String to be counted.
use std::collections::HashMap;

fn main() {
    let text = "the quick brown fox jumps over the lazy dog ".repeat(500);
    let words: Vec<&str> = text.split(' ').collect();
    let mut counts = HashMap::new();
    for _ in 0..2000 {
        for &word in &words {
            #[cfg(not(fixed))]
            let word = word.to_string(); // cure: avoid-copy, reuse-allocation
            *counts.entry(word).or_insert(0) += 1;
        }
    }
    println!("{}", counts.len());
}
