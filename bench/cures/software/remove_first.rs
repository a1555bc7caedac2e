// A queue is a Vec whose first item is removed.
fn main() {
    #[cfg(fixed)]
    let mut queue: std::collections::VecDeque<u64> = (0..20_000).collect();
    #[cfg(not(fixed))]
    let mut queue: Vec<u64> = (0..20_000).collect();
    for _ in 0..100_000 {
        #[cfg(fixed)]
        let first = queue.pop_front().unwrap();
        #[cfg(not(fixed))]
        let first = queue.remove(0); // cure: change-container
        queue.extend([first + 1]);
    }
    println!("{}", queue[0]);
}
