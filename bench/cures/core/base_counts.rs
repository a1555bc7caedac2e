// Bases are told apart by a chain of branches.
#[inline(never)]
fn count(genome: &[u8], counts: &mut [u64; 4]) {
    for &base in genome { // cure: remove-branch
        #[cfg(fixed)]
        { counts[(base as usize >> 1) & 3] += 1; }
        #[cfg(not(fixed))]
        if base == b'A' { // cure: remove-branch
            counts[0] += 1;
        } else if base == b'C' { // cure: remove-branch
            counts[1] += 1;
        } else if base == b'T' { // cure: remove-branch
            counts[2] += 1;
        } else if base == b'G' { // cure: remove-branch
            counts[3] += 1;
        }
    }
}

fn main() {
    let mut state = 1u64;
    let genome: Vec<u8> = (0..2_000_000).map(|_| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        b"ACGT"[(state >> 62) as usize]
    }).collect();
    let mut counts = [0; 4];
    for _ in 0..45 {
        count(&genome, &mut counts);
    }
    println!("{:?}", counts);
}
