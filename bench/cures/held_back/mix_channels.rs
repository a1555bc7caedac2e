// Two tiny helpers, kept out of line as if in another crate, are called for each sample.
#[cfg_attr(not(fixed), inline(never))]
fn attenuate(sample: i16, gain: i32) -> i32 {
    i32::from(sample) * gain >> 8 // cure: inline
}

#[cfg_attr(not(fixed), inline(never))]
fn clip(level: i32) -> i16 {
    level.clamp(-32768, 32767) as i16 // cure: inline
}

#[inline(never)]
fn mix(voice: &[i16], music: &[i16], output: &mut [i16], gain: i32) {
    for ((out, &a), &b) in output.iter_mut().zip(voice).zip(music) {
        *out = clip(attenuate(a, gain) + attenuate(b, 300 - gain)); // cure: inline
    }
}

fn main() {
    let voice: Vec<i16> = (0..4096).map(|i: i32| (i * 523) as i16).collect();
    let music: Vec<i16> = (0..4096).map(|i: i32| (i * 1201) as i16).collect();
    let mut output = vec![0; 4096];
    let mut total = 0i64;
    for block in 0..28_000 {
        mix(&voice, &music, &mut output, block % 256);
        total += i64::from(output[block as usize % 4096]);
    }
    println!("{total}");
}
