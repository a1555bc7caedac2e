// Stock is sold oldest first, and each used lot is removed from the front of a Vec.
struct Lot {
    units: u32,
    cost: u64,
}

#[cfg(not(fixed))]
type Shelf = Vec<Lot>;
#[cfg(fixed)]
type Shelf = std::collections::VecDeque<Lot>;

fn sell(shelf: &mut Shelf, mut wanted: u32) -> u64 {
    let mut cost = 0;
    while wanted > 0 && !shelf.is_empty() {
        let taken = wanted.min(shelf[0].units);
        cost += taken as u64 * shelf[0].cost;
        shelf[0].units -= taken;
        wanted -= taken;
        if shelf[0].units == 0 {
            shelf.remove(0); // cure: change-container
        }
    }
    cost
}

fn main() {
    let delivery = |day: u32| Lot {
        units: 1 + day * 7 % 19,
        cost: 250 + (day % 91) as u64,
    };
    let mut shelf: Shelf = (0..15_000).map(delivery).collect();
    let mut total = 0;
    for day in 0..130_000 {
        shelf.extend([delivery(day)]);
        total += sell(&mut shelf, 1 + day % 19); // cure: change-container
    }
    println!("{total} spent, {} lots left", shelf.len());
}
