// Digests are turned into hexadecimal by one format! for each byte.
fn to_hex(digest: &[u8]) -> String {
    let mut text = String::with_capacity(2 * digest.len());
    for byte in digest {
        #[cfg(not(fixed))]
        text.push_str(&format!("{byte:02x}")); // cure: cheaper-call, reuse-allocation, hoist
        #[cfg(fixed)]
        for half in [byte >> 4, byte & 15] {
            text.push(b"0123456789abcdef"[half as usize] as char);
        }
    }
    text
}

fn main() {
    let mut state = 1u64;
    let mut vanity = 0;
    for _ in 0..400_000 {
        let mut digest = [0u8; 32];
        for part in digest.chunks_mut(8) {
            state = (state ^ state >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            part.copy_from_slice(&state.to_be_bytes());
        }
        let name = to_hex(&digest); // cure: cheaper-call
        if name.starts_with("ab") || name.ends_with("00") {
            vanity += 1;
        }
    }
    println!("{vanity}");
}
