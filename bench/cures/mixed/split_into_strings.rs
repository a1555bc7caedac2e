// Each field of a line becomes a String.
fn main() {
    let line = "2024-01-05,alpha,17,beta,250,gamma,3";
    let mut total = 0u64;
    for _ in 0..1_500_000 {
        let fields = std::hint::black_box(line).split(',');
        #[cfg(not(fixed))]
        let fields: Vec<String> = fields.map(|field| field.to_string()).collect(); // cure: avoid-copy, reuse-allocation
        for field in fields {
            total += field.len() as u64;
        }
    }
    println!("{total}");
}
