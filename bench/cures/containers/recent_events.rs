// The newest event is put at the front of a vector.
fn main() {
    #[cfg(fixed)]
    let mut recent = std::collections::VecDeque::new();
    #[cfg(not(fixed))]
    let mut recent = Vec::new();
    let mut total = 0u64;
    for event in 0..400_000u64 {
        #[cfg(fixed)]
        recent.push_front(event);
        #[cfg(not(fixed))]
        recent.insert(0, event); // cure: change-container
        recent.truncate(8000);
        total += recent[recent.len() / 2];
    }
    println!("{total}");
}
