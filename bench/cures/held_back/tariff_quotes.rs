// The table of tariffs is cloned for each parcel that is priced.
use std::collections::HashMap;

#[inline(never)]
fn quote(tariffs: &HashMap<u32, Vec<u32>>, zone: u32, grams: u32) -> u32 {
    let bands = &tariffs[&zone];
    bands[(grams as usize / 500).min(bands.len() - 1)]
}

#[inline(never)]
fn route_length(parcel: u32) -> f64 {
    let mut length = 0.0;
    for stop in 0..40 {
        let angle = f64::from(parcel % 360 + stop) * 0.01;
        length += angle.sin().abs() * 6371.0;
    }
    length
}

fn main() {
    let tariffs: HashMap<u32, Vec<u32>> = (0..16)
        .map(|zone| (zone, (1..9).map(|band| 300 + zone * band).collect()))
        .collect();
    let (mut cents, mut distance) = (0u64, 0.0);
    for parcel in 0..600_000 {
        #[cfg(fixed)]
        let table = &tariffs;
        #[cfg(not(fixed))]
        let table = tariffs.clone(); // cure: avoid-copy, hoist
        cents += u64::from(quote(&table, parcel % 16, parcel % 4100));
        distance += route_length(parcel);
    }
    println!("{cents} {distance:.0}");
}
