// Two texts are joined by format!.
fn main() {
    let (mut total, mut path) = (0, String::new());
    for _ in 0..6_000_000 {
        let (folder, file) = std::hint::black_box(("some/folder", "a_file.txt"));
        if cfg!(fixed) {
            path.clear();
            path.extend([folder, "/", file]);
        } else {
            path = format!("{folder}/{file}"); // cure: cheaper-call, reuse-allocation
        }
        total += std::hint::black_box(&path).len();
    }
    println!("{total}");
}
