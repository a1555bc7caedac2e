// Lines are written to a File with no buffer.
use std::io::Write;

fn main() -> std::io::Result<()> {
    let mut file = std::fs::File::create("lines.txt")?;
    #[cfg(fixed)]
    let mut file = std::io::BufWriter::new(file);
    for i in 0..150_000 {
        writeln!(file, "line {i}")?; // cure: batch-calls
    }
    std::fs::remove_file("lines.txt")
}
