// Spells session tokens in hexadecimal. Slow: format! is called for every byte.
const TOKENS: u32 = 450000;

#[inline(never)]
fn hex(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len() * 2);
    for &b in bytes {
        #[cfg(fixed)]
        for digit in [b >> 4, b & 15] {
            text.push(b"0123456789abcdef"[digit as usize] as char);
        }
        #[cfg(not(fixed))]
        let pair = format!("{:02x}", b); // cure: cheaper-call, reuse-allocation, avoid-copy, hoist
        #[cfg(not(fixed))]
        text.push_str(&pair); // cure: cheaper-call, reuse-allocation, avoid-copy, hoist
    }
    text
}

fn main() {
    let mut state = 0x2545f4914f6cdd1d_u64;
    let mut shard_zero = 0;
    for _ in 0..TOKENS {
        let mut token = [0; 32];
        for part in token.chunks_mut(8) {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
            part.copy_from_slice(&state.to_le_bytes());
        }
        shard_zero += hex(&token).starts_with("00") as u32;
    }
    println!("{} tokens in shard 00", shard_zero);
}
