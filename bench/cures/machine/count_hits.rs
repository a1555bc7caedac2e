// Updates one of two tallies, as each random reading says.
#[inline(never)]
fn split(readings: &[f32], high: &mut [f32], low: &mut [f32]) -> usize {
    let (mut highs, mut lows) = (0, 0);
    for &reading in readings {
        if cfg!(fixed) {
            high[highs] = reading;
            low[lows] = reading;
            highs += usize::from(reading > 0.5);
            lows += usize::from(!(reading > 0.5));
        } else if reading > 0.5 { // cure: remove-branch
            high[highs] = reading;
            highs += 1;
        } else {
            low[lows] = reading;
            lows += 1;
        }
    }
    highs + 2 * lows
}

fn main() {
    let mut state = 1u64;
    let mut next = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 40) as f32 / (1 << 24) as f32
    };
    let readings: Vec<f32> = (0..100_000).map(|_| next()).collect();
    let (mut high, mut low) = (readings.clone(), readings.clone());
    let total: usize = (0..1200).map(|_| split(&readings, &mut high, &mut low)).sum();
    println!("{total}");
}
