// The median price of a district is worked out anew for every house in it.
fn next(state: &mut u64) -> u64 {
    *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    *state >> 33
}

#[inline(never)]
fn median(prices: &[u64]) -> u64 {
    let mut sorted = prices.to_vec(); // cure: hoist
    sorted.sort_unstable(); // cure: hoist
    sorted[sorted.len() / 2]
}

#[inline(never)]
fn months_to_repay(price: u64) -> u32 {
    let (mut owed, mut months) = (price as f64, 0);
    while owed > 0.0 {
        owed = owed * 1.003 - 2400.0;
        months += 1;
    }
    months
}

fn main() {
    let mut seed = 9;
    let (mut bargains, mut months) = (0, 0);
    for _district in 0..3600 {
        let prices: Vec<u64> = (0..100).map(|_| 150_000 + next(&mut seed) % 300_000).collect();
        #[cfg(fixed)]
        let typical = median(&prices);
        for &price in &prices {
            #[cfg(not(fixed))]
            let typical = median(&prices); // cure: hoist
            bargains += (price * 10 < typical * 8) as u32;
            months += months_to_repay(price);
        }
    }
    println!("{} {}", bargains, months);
}
