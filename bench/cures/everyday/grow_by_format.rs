// A text is made anew for each line that is added to it.
fn main() {
    let mut text = String::new();
    for i in 0..30_000 {
        if cfg!(fixed) {
            text += &format!("line {i}\n");
        } else {
            text = format!("{text}line {i}\n"); // cure: avoid-copy, reuse-allocation
        }
    }
    println!("{}", text.len());
}
