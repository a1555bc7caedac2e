// Spends its time in a trait's method, on a thread of its own.
mod numbers {
    pub trait Churn {
        fn churn(&self, rounds: u64) -> u64;
    }

    impl Churn for [u8; 4] {
        #[inline(never)]
        fn churn(&self, rounds: u64) -> u64 {
            (0..rounds).fold(self[0] as u64, |state, round| mix(state ^ round))
        }
    }

    #[inline(always)]
    fn mix(state: u64) -> u64 {
        (state ^ state >> 29).wrapping_mul(6364136223846793005)
    }
}

fn main() {
    use numbers::Churn;
    let seed = std::env::args().count() as u8;
    let worker = std::thread::spawn(move || [seed; 4].churn(150_000_000));
    println!("{}", worker.join().unwrap() != 0);
}
