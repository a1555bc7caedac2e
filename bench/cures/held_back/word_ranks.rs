// A dictionary is cloned for each query.
use std::collections::HashMap;

#[cfg(not(fixed))]
#[inline(never)]
fn rank(words: HashMap<String, usize>, word: &str) -> usize {
    words[word]
}

fn main() {
    let words: HashMap<String, usize> = (0..200).map(|i| (format!("word{i}"), i)).collect();
    let queries: Vec<String> = words.keys().cloned().collect();
    let mut total = 0;
    for query in queries.iter().cycle().take(60_000) {
        #[cfg(fixed)]
        let found = words[query];
        #[cfg(not(fixed))]
        let found = rank(words.clone(), query); // cure: avoid-copy
        total += found;
    }
    println!("{total}");
}
