// A tiny step is called through dyn Fn.
#[inline(never)]
fn apply(values: &mut [u32], #[cfg(fixed)] step: &impl Fn(u32) -> u32, #[cfg(not(fixed))] step: &dyn Fn(u32) -> u32) {
    for value in values {
        *value = step(*value); // cure: inline
    }
}

fn main() {
    let mut values = vec![1; 1000];
    for round in 0..200_000u32 {
        apply(&mut values, std::hint::black_box(&move |value| value ^ round));
    }
    println!("{}", values[1]);
}
