// The numbers of a binary mesh are read from an unbuffered file, four bytes at a time.
use std::fs::{self, File};
use std::io::{self, Read};

fn read_f32(input: &mut impl Read) -> io::Result<f32> {
    let mut bytes = [0; 4];
    input.read_exact(&mut bytes)?; // cure: batch-calls
    Ok(f32::from_le_bytes(bytes))
}

fn bounds(mut input: impl Read, vertices: usize) -> io::Result<[(f32, f32); 3]> {
    let mut ranges = [(f32::MAX, f32::MIN); 3];
    for _ in 0..vertices {
        for (low, high) in &mut ranges {
            let value = read_f32(&mut input)?; // cure: batch-calls
            *low = low.min(value);
            *high = high.max(value);
        }
    }
    Ok(ranges)
}

fn main() -> io::Result<()> {
    let vertices = 500_000;
    let path = std::env::temp_dir().join(format!("mesh-{}.bin", std::process::id()));
    let data: Vec<u8> = (0..3 * vertices)
        .flat_map(|i| ((i * 37 % 10_007) as f32 / 8.0).to_le_bytes())
        .collect();
    fs::write(&path, data)?;
    let file = File::open(&path)?;
    fs::remove_file(&path)?;
    #[cfg(fixed)]
    let file = io::BufReader::new(file);
    println!("{:?}", bounds(file, vertices)?);
    Ok(())
}
