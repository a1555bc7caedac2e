// Standard output is flushed by each println!.
use std::io::Write;

fn main() {
    #[cfg(fixed)]
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    for i in 0..300_000 {
        #[cfg(fixed)]
        writeln!(out, "{i}").unwrap();
        #[cfg(not(fixed))]
        println!("{i}"); // cure: batch-calls
    }
}
