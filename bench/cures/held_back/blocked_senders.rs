// Each message's sender is looked for in a long vector of blocked addresses.
#[cfg(fixed)]
type Blocked = std::collections::HashSet<String>;
#[cfg(not(fixed))]
type Blocked = Vec<String>; // cure: change-container

fn address(number: u64) -> String {
    format!("user{:05}@example.org", number * 7919 % 20_000)
}

#[inline(never)]
fn accepted(senders: &[String], blocked: &Blocked) -> usize {
    let mut count = 0;
    for sender in senders {
        let refused = blocked.contains(sender); // cure: change-container
        count += usize::from(!refused);
    }
    count
}

fn main() {
    let blocked: Blocked = (0..1200).map(|i| address(i * 3)).collect();
    let mut total = 0;
    for day in 0..30 {
        let senders: Vec<String> = (0..5000).map(|i| address(day * 5000 + i)).collect();
        total += accepted(&senders, &blocked);
    }
    println!("{total}");
}
