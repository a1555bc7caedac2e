// A recording of heartbeats is read from a file without a buffer, one sample at a time.
use std::fs::{self, File};
use std::io::Read;

const SAMPLES: usize = 1_200_000;

fn main() -> std::io::Result<()> {
    let path = std::env::temp_dir().join(format!("ecg-{}.raw", std::process::id()));
    let wave = |i: usize| if i % 300 < 12 { 900 } else { (i * 37 % 64) as i16 };
    fs::write(&path, (0..SAMPLES).flat_map(|i| wave(i).to_le_bytes()).collect::<Vec<u8>>())?;
    let mut file = File::open(&path)?; // cure: batch-calls
    fs::remove_file(&path)?;
    #[cfg(fixed)]
    let mut file = std::io::BufReader::new(file);

    let mut samples = Vec::with_capacity(SAMPLES);
    let mut bytes = [0; 2];
    while file.read_exact(&mut bytes).is_ok() { // cure: batch-calls
        samples.push(i16::from_le_bytes(bytes) as i64);
    }
    let energy: Vec<i64> = samples.windows(64).map(|w| w.iter().map(|v| v * v).sum()).collect();
    let beats = energy.windows(2).filter(|pair| pair[0] < 4_000_000 && pair[1] >= 4_000_000);
    println!("{}", beats.count());
    Ok(())
}
