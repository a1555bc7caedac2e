// The error between two signals is summed into one accumulator, so each addition waits for the last.
#[cfg(not(fixed))]
#[inline(never)]
fn squared_error(a: &[f64], b: &[f64]) -> f64 {
    let mut sum = 0.0;
    for (x, y) in a.iter().zip(b) {
        sum += (x - y) * (x - y); // cure: break-chain, vectorise
    }
    sum
}

#[cfg(fixed)]
#[inline(never)]
fn squared_error(a: &[f64], b: &[f64]) -> f64 {
    let mut sums = [0.0; 4];
    for (x, y) in a.chunks_exact(4).zip(b.chunks_exact(4)) {
        for lane in 0..4 {
            sums[lane] += (x[lane] - y[lane]) * (x[lane] - y[lane]);
        }
    }
    sums.iter().sum()
}

fn main() {
    let heard: Vec<f64> = (0..3000).map(|i| f64::from(i * 37 % 211)).collect();
    let mut total = 0;
    for call in 0..300 {
        let pattern: Vec<f64> = (0..1024)
            .map(|i| f64::from((i * 37 + call) % 211))
            .collect();
        let errors = (0..1900).map(|lag| squared_error(&heard[lag..lag + 1024], &pattern));
        total += errors
            .enumerate()
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap()
            .0;
    }
    println!("{total}");
}
