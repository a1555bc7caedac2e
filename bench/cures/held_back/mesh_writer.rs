// Saves a terrain as an OBJ file. Slow: the file has no buffer, so every piece is a system call.
use std::fs::{self, File};
use std::io::{self, Write};

const POINTS: u32 = 90000;

fn height(x: u32, y: u32) -> u32 {
    (x * 7 + y * 13 + x * y) % 251
}

#[inline(never)]
fn save(out: &mut impl Write) -> io::Result<()> {
    for point in 0..POINTS {
        let (x, y) = (point % 300, point / 300);
        writeln!(out, "v {} {} {}", x, y, height(x, y))?; // cure: batch-calls
    }
    out.flush()
}

fn main() -> io::Result<()> {
    let path = std::env::temp_dir().join(format!("terrain-{}.obj", std::process::id()));
    let file = File::create(&path)?;
    fs::remove_file(&path)?;
    #[cfg(fixed)]
    let mut out = io::BufWriter::new(&file);
    #[cfg(not(fixed))]
    let mut out = &file;
    save(&mut out)?;
    println!("{} bytes", file.metadata()?.len());
    Ok(())
}
