// Allocates 300 vectors of 1,000 bytes, and keeps 100 of them.
#[inline(never)]
#[no_mangle]
fn by_vectors(kept: &mut Vec<Vec<u8>>) {
    for turn in 0..300 {
        let bytes = vec![turn as u8; 1000];
        if unsafe { std::ptr::read_volatile(bytes.as_ptr()) } == turn as u8 && turn % 3 == 0 {
            kept.push(bytes);
        }
    }
}

fn main() {
    let mut kept = Vec::with_capacity(100);
    by_vectors(&mut kept);
    println!("{}", kept.len());
    std::mem::forget(kept);
}
