// The median of an unchanging baseline is found again, by sorting, for each sensor.
#[inline(never)]
fn median(values: &[u32]) -> u32 {
    let mut sorted = values.to_vec();
    sorted.sort(); // cure: hoist
    sorted[sorted.len() / 2]
}

fn reading(index: u64) -> u32 {
    let mixed = index.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 48) as u32
}

#[inline(never)]
fn smoothed(sensor: u64) -> f64 {
    (0..9000).fold(0.0, |level, i| {
        0.9 * level + 0.1 * f64::from(reading(sensor * 9000 + i))
    })
}

fn main() {
    let baseline: Vec<u32> = (0..1500).map(reading).collect();
    let mut outliers = 0;
    #[cfg(fixed)]
    let usual = median(&baseline);
    for sensor in 0..15_000 {
        #[cfg(not(fixed))]
        let usual = median(&baseline); // cure: hoist
        if smoothed(sensor) > 1.2 * f64::from(usual) {
            outliers += 1;
        }
    }
    println!("{outliers}");
}
