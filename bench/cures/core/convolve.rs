// Bounds checks and a short inner loop keep a filter scalar.
#[inline(never)]
fn filter(signal: &[f32], taps: &[f32; 4], out: &mut [f32], count: usize) {
    if cfg!(fixed) {
        let (signal, out) = (&signal[..count + 3], &mut out[..count]);
        for (to, window) in out.iter_mut().zip(signal.windows(4)) {
            *to = window[0] * taps[0] + window[1] * taps[1] + window[2] * taps[2] + window[3] * taps[3];
        }
        return;
    }
    for i in 0..count { // cure: vectorise
        let sum = signal[i] * taps[0] + signal[i + 1] * taps[1]; // cure: vectorise
        out[i] = sum + signal[i + 2] * taps[2] + signal[i + 3] * taps[3]; // cure: vectorise
    }
}

fn main() {
    let signal: Vec<f32> = (0..5003).map(|i| (i % 13) as f32).collect();
    let mut out = vec![0.0; 5000];
    for round in 0..70_000 {
        filter(&signal, &[0.1, 0.4, 0.4, round as f32], &mut out, 4999 + std::env::args().len());
    }
    println!("{:.1}", out[77]);
}
