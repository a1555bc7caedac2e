// A simulation takes callers from the front of a Vec, which moves all who wait behind them.
fn next(state: &mut u64) -> u64 {
    *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    *state >> 33
}

fn interval(seed: &mut u64, mean: f64) -> f64 {
    -mean * ((next(seed) + 1) as f64 / 2147483649.0).ln()
}

fn main() {
    let mut seed = 3;
    #[cfg(not(fixed))]
    let mut waiting = Vec::new(); // cure: change-container
    #[cfg(fixed)]
    let mut waiting = std::collections::VecDeque::new();
    let (mut arrival, mut now, mut waited) = (0.0, 0.0, 0.0);
    for _ in 0..4_000_000 {
        while waiting.len() < 1200 {
            arrival += interval(&mut seed, 1.0);
            #[cfg(not(fixed))]
            waiting.push(arrival);
            #[cfg(fixed)]
            waiting.push_back(arrival);
        }
        #[cfg(not(fixed))]
        let called: f64 = waiting.remove(0); // cure: change-container
        #[cfg(fixed)]
        let called: f64 = waiting.pop_front().unwrap();
        now = called.max(now);
        waited += now - called;
        now += interval(&mut seed, 0.98);
    }
    println!("{}", waited);
}
