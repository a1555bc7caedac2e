// Takes numbers apart in a base that the compiler does not know.
#[inline(never)]
fn add_digits(numbers: &[u32], base: u32) -> u64 {
    let base = if cfg!(fixed) { 10 } else { base };
    let mut sum = 0;
    for &number in numbers {
        let mut rest = number;
        for _ in 0..6 {
            sum += u64::from(rest % base); // cure: avoid-division
            rest /= base; // cure: avoid-division
        }
    }
    sum
}

fn main() {
    let base = 9 + std::env::args().count() as u32;
    let mut numbers: Vec<u32> = (0..4096u32).map(|i| i.wrapping_mul(2_654_435_761)).collect();
    let mut total = 0;
    for round in 0..10_000 {
        numbers[round % 4096] ^= 1;
        total += add_digits(&numbers, base);
    }
    println!("{total}");
}
