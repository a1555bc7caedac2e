// Visits the nodes that a list of random edges names, and branches on each.
#[inline(never)]
fn relax(distances: &mut [u64], edges: &[u32], round: u64) -> u64 {
    let mut changed = 0;
    for i in 0..edges.len() - 16 {
        #[cfg(fixed)]
        unsafe {
            std::arch::x86_64::_mm_prefetch::<3>(distances.as_ptr().add(edges[i + 16] as usize).cast());
        }
        let distance = &mut distances[edges[i] as usize];
        if (*distance >> 20 ^ round) % 8 == 0 { // cure: prefetch
            *distance = distance.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
            changed += 1;
        }
    }
    changed
}

fn main() {
    let mix = |i: u64| (i.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 17).wrapping_mul(i | 0xd6e8_feb8_6659_fd93);
    let mut distances: Vec<u64> = (0..1 << 23).map(mix).collect();
    let edges: Vec<u32> = (0..1 << 20).map(|i| (mix(i) >> 41) as u32).collect();
    println!("{}", (0..20).map(|round| relax(&mut distances, &edges, round)).sum::<u64>());
}
