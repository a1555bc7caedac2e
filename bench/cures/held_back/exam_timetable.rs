// A local search clones the whole timetable for each move, in case it has to take the move back.
fn next(state: &mut u64) -> u64 {
    *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    *state >> 33
}

const EXAMS: usize = 3000;

#[inline(never)]
fn clashes(slots: &[u32], rivals: &[usize], exam: usize) -> usize {
    rivals.iter().filter(|&&rival| slots[rival] == slots[exam]).count()
}

fn main() {
    let mut seed = 1;
    let rivals: Vec<Vec<usize>> =
        (0..EXAMS).map(|_| (0..48).map(|_| next(&mut seed) as usize % EXAMS).collect()).collect();
    let mut slots = vec![0u32; EXAMS];
    for _ in 0..1_700_000 {
        let exam = next(&mut seed) as usize % EXAMS;
        let before = clashes(&slots, &rivals[exam], exam);
        #[cfg(not(fixed))]
        let saved = slots.clone(); // cure: avoid-copy
        #[cfg(fixed)]
        let saved = slots[exam];
        slots[exam] = next(&mut seed) as u32 % 24;
        if clashes(&slots, &rivals[exam], exam) > before {
            #[cfg(not(fixed))]
            {
                slots = saved; // cure: avoid-copy
            }
            #[cfg(fixed)]
            {
                slots[exam] = saved;
            }
        }
    }
    println!("{}", (0..EXAMS).map(|exam| clashes(&slots, &rivals[exam], exam)).sum::<usize>());
}
