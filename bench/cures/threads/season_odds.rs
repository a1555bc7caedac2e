// Seasons of a league that do not depend on each other are all played by one thread.
fn next(state: &mut u64) -> u64 {
    *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    *state >> 33
}

#[inline(never)]
fn champion(mut seed: u64) -> usize {
    let mut points = [0u32; 20];
    for home in 0..20 { // cure: parallelise
        for away in (0..20).filter(|&away| away != home) { // cure: parallelise
            let mut lead = 0;
            for _minute in 0..90 { // cure: parallelise
                let luck = next(&mut seed) as usize; // cure: parallelise
                lead += (luck & 4095 < 50 + home) as i32; // cure: parallelise
                lead -= (luck >> 12 & 4095 < 40 + away) as i32; // cure: parallelise
            }
            points[home] += 2 * (lead > 0) as u32 + (lead >= 0) as u32;
            points[away] += 2 * (lead < 0) as u32 + (lead <= 0) as u32;
        }
    }
    (0..20).max_by_key(|&team| points[team]).unwrap()
}

fn titles(seasons: std::ops::Range<u64>) -> usize {
    seasons.filter(|&season| champion(season) == 19).count() // cure: parallelise
}

fn main() {
    #[cfg(not(fixed))]
    let won = titles(0..8000); // cure: parallelise
    #[cfg(fixed)]
    let won = {
        let other = std::thread::spawn(|| titles(4000..8000));
        titles(0..4000) + other.join().unwrap()
    };
    println!("{}", won);
}
