// Draws every random number from one generator.
fn next(state: &mut u64) -> u64 {
    *state ^= *state << 13; // cure: break-chain
    *state ^= *state >> 7; // cure: break-chain
    *state ^= *state << 17; // cure: break-chain
    *state
}

#[inline(never)]
fn count_sixes(count: u64) -> u64 {
    const GENERATORS: usize = if cfg!(fixed) { 4 } else { 1 };
    let (mut states, mut sixes) = ([0; GENERATORS], 0);
    for (i, state) in states.iter_mut().enumerate() {
        *state = 88_172_645_463_325_252 + i as u64;
    }
    for _ in 0..count / GENERATORS as u64 {
        for state in &mut states {
            sixes += next(state) >> 63; // cure: break-chain
        }
    }
    sixes
}

fn main() {
    println!("{}", (count_sixes(250_000_000 * std::env::args().len() as u64) + 500_000) / 1_000_000);
}
