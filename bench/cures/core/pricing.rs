// Calls through trait objects of three types, in no order.
trait Rule {
    fn price(&self, base: f64) -> f64;
}
struct Flat(f64);
struct Share(f64);
struct Capped(f64, f64);
impl Rule for Flat {
    fn price(&self, base: f64) -> f64 { base + self.0 }
}
impl Rule for Share {
    fn price(&self, base: f64) -> f64 { base * self.0 + 1.0 }
}
impl Rule for Capped {
    fn price(&self, base: f64) -> f64 { (base * self.0 + 2.0).min(self.1) * 0.5 + self.0 }
}

#[inline(never)]
fn total(rules: &[Box<dyn Rule>], base: f64) -> f64 {
    let mut sum = 0.0;
    for rule in rules {
        sum += rule.price(base); // cure: group-by-kind
    }
    sum
}

fn main() {
    let mut kinds: Vec<u64> = (0..50_000u64).map(|i| (i.wrapping_mul(i).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) % 3).collect();
    if cfg!(fixed) {
        kinds.sort();
    }
    let make = |kind: &u64| -> Box<dyn Rule> {
        match kind {
            0 => Box::new(Flat(2.0)),
            1 => Box::new(Share(0.5)),
            _ => Box::new(Capped(2.0, 64.0)),
        }
    };
    let rules: Vec<_> = kinds.iter().map(make).collect();
    println!("{:.0}", (0..1200).map(|round| total(&rules, round as f64)).sum::<f64>());
}
