// One thread gets all the large numbers.
fn steps(number: u64) -> u64 {
    let mut state = number;
    for i in 0..number * number / 3000 {
        state = (state ^ state >> 7).wrapping_mul(31).wrapping_add(i); // cure: balance
    }
    state
}

fn work(worker: u64) -> u64 {
    (0..6000)
        .map(|i| if cfg!(fixed) { 2 * i + worker } else { worker * 6000 + i })
        .fold(0, |all, number| all ^ steps(number))
}

fn main() {
    let workers = [0, 1].map(|worker| std::thread::spawn(move || work(worker)));
    println!("{}", workers.into_iter().fold(0, |all, worker| all ^ worker.join().unwrap()));
}
