// Staff of four kinds lie in a random order, so the target of each dynamic call is a surprise.
trait Paid {
    fn pay(&self, hours: u64) -> u64;
}

struct Salaried(u64);
struct Hourly(u64);
struct Commissioned(u64);
struct Apprentice(u64);

impl Paid for Salaried {
    fn pay(&self, _: u64) -> u64 {
        self.0 * 160
    }
}

impl Paid for Hourly {
    fn pay(&self, hours: u64) -> u64 {
        self.0 * hours
    }
}

impl Paid for Commissioned {
    fn pay(&self, hours: u64) -> u64 {
        900 + self.0 * hours / 4
    }
}

impl Paid for Apprentice {
    fn pay(&self, hours: u64) -> u64 {
        self.0 / 2 * hours.min(120)
    }
}

#[inline(never)]
fn payroll(staff: &[Box<dyn Paid>], hours: u64) -> u64 {
    staff.iter().map(|one| one.pay(hours)).sum() // cure: group-by-kind
}

fn main() {
    let mut state = 88172645463325252u64;
    let mut contracts = Vec::new();
    for _ in 0..30_000 {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        contracts.push((state >> 62, 10 + state % 40));
    }
    #[cfg(fixed)]
    contracts.sort_by_key(|contract| contract.0);
    let staff: Vec<Box<dyn Paid>> = contracts
        .iter()
        .map(|&(kind, rate)| -> Box<dyn Paid> {
            match kind {
                0 => Box::new(Salaried(rate)),
                1 => Box::new(Hourly(rate)),
                2 => Box::new(Commissioned(rate)),
                _ => Box::new(Apprentice(rate)),
            }
        })
        .collect();
    let total: u64 = (0..2000)
        .map(|month| payroll(&staff, 100 + month % 80))
        .sum();
    println!("{total}");
}
