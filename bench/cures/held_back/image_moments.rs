// An image is summed column by column.
const SIDE: usize = 4096;

fn main() {
    let image: Vec<u32> = (0..SIDE * SIDE).map(|i| i as u32 % 251).collect();
    let mut moment = 0u64;
    for _ in 0..4 {
        let image = std::hint::black_box(&image);
        for outer in 0..SIDE {
            for inner in 0..SIDE {
                let (x, y) = if cfg!(fixed) { (inner, outer) } else { (outer, inner) };
                moment += image[y * SIDE + x] as u64 * x as u64; // cure: reorder-loops
            }
        }
    }
    println!("{moment}");
}
