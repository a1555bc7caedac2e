// Matches payments to orders. Slow: the list of orders is searched from its start for each payment.
const ORDERS: u64 = 60000;

struct Order {
    number: u64,
    cents: u64,
}

#[inline(never)]
fn unpaid(orders: &[Order], payments: &[(u64, u64)]) -> u64 {
    #[cfg(fixed)]
    let index: std::collections::HashMap<_, _> = orders.iter().map(|o| (o.number, o)).collect();
    let mut owed = 0;
    for &(number, paid) in payments {
        #[cfg(fixed)]
        let order = index.get(&number);
        #[cfg(not(fixed))]
        let order = orders
            .iter() // cure: change-container, vectorise, parallelise
            .find(|o| o.number == number); // cure: change-container, vectorise, parallelise
        if let Some(order) = order {
            owed += order.cents.saturating_sub(paid);
        }
    }
    owed
}

fn main() {
    let reference = |i: u64| i.wrapping_mul(0x9e3779b97f4a7c15) >> 20;
    let orders: Vec<Order> =
        (0..ORDERS).map(|i| Order { number: reference(i), cents: 500 + i * 31 % 9000 }).collect();
    let payments: Vec<(u64, u64)> =
        (0..ORDERS).map(|i| (reference(i * 7919 % (ORDERS + 500)), 400 + i % 9000)).collect();
    println!("{} cents owed", unpaid(&orders, &payments));
}
