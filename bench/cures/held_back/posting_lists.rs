// Intersecting two sorted lists of documents branches on which of them is behind, a toss of a coin.
fn next(state: &mut u64) -> u64 {
    *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    *state >> 33
}

#[inline(never)]
fn in_common(a: &[u32], b: &[u32]) -> usize {
    let (mut i, mut j, mut count) = (0, 0, 0);
    while i < a.len() && j < b.len() { // cure: remove-branch
        #[cfg(not(fixed))]
        if a[i] < b[j] { // cure: remove-branch
            i += 1; // cure: remove-branch
        } else if a[i] > b[j] { // cure: remove-branch
            j += 1; // cure: remove-branch
        } else {
            count += 1; // cure: remove-branch
            i += 1; // cure: remove-branch
            j += 1; // cure: remove-branch
        }
        #[cfg(fixed)]
        {
            let (x, y) = (a[i], b[j]);
            count += (x == y) as usize;
            i += (x <= y) as usize;
            j += (y <= x) as usize;
        }
    }
    count
}

fn main() {
    let mut seed = 2;
    let index: Vec<Vec<u32>> =
        (0..160).map(|_| (0..8000).filter(|_| next(&mut seed) % 3 == 0).collect()).collect();
    let mut total = 0;
    for (term, a) in index.iter().enumerate() {
        for b in &index[..term] {
            total += in_common(a, b);
        }
    }
    println!("{}", total);
}
