// Polynomials are multiplied with a remainder after every product, where one for each sum would do.
fn next(state: &mut u64) -> u64 {
    *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    *state >> 33
}

const DEGREE: usize = 256;

#[inline(never)]
fn multiply(a: &[u64], b: &[u64], modulus: u64) -> Vec<u64> {
    let mut product = vec![0; DEGREE];
    for (k, term) in product.iter_mut().enumerate() {
        let mut sum = 0;
        for i in 0..DEGREE {
            sum += a[i] * b[(k + DEGREE - i) % DEGREE];
            #[cfg(not(fixed))]
            {
                sum %= modulus; // cure: avoid-division
            }
        }
        *term = sum % modulus;
    }
    product
}

fn main() {
    let modulus = std::env::var("MODULUS").map_or(8_380_417, |text| text.parse().unwrap());
    let mut seed = 11;
    let mut secret: Vec<u64> = (0..DEGREE).map(|_| next(&mut seed) % modulus).collect();
    for _ in 0..1200 {
        let challenge: Vec<u64> = (0..DEGREE).map(|_| next(&mut seed) % modulus).collect();
        secret = multiply(&secret, &challenge, modulus);
    }
    println!("{}", secret[0]);
}
