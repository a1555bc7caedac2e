// Counts the flushes among dealt hands. Slow: four new vectors are allocated for each hand.
const HANDS: u32 = 6000000;

fn deal(state: &mut u64) -> [u8; 7] {
    let mut hand = [0; 7];
    for card in &mut hand {
        *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        *card = ((*state >> 32) * 52 >> 32) as u8;
    }
    hand
}

#[inline(never)]
fn flush_rank(hand: &[u8], suits: &mut [Vec<u8>]) -> Option<u8> {
    for &card in hand {
        suits[card as usize % 4].push(card / 4); // cure: reuse-allocation, change-container
    }
    suits.iter().find(|suit| suit.len() >= 5)?.iter().copied().max()
}

fn main() {
    let (mut state, mut flushes, mut ace_high) = (1, 0, 0);
    #[cfg(fixed)]
    let mut suits = vec![Vec::new(); 4];
    for _ in 0..HANDS {
        let hand = deal(&mut state);
        #[cfg(fixed)]
        suits.iter_mut().for_each(Vec::clear);
        #[cfg(not(fixed))]
        let mut suits = vec![Vec::new(); 4]; // cure: reuse-allocation, change-container, hoist
        let flush = flush_rank(&hand, &mut suits); // cure: reuse-allocation, change-container
        if let Some(rank) = flush {
            flushes += 1;
            ace_high += (rank == 12) as u32;
        }
    } // cure: reuse-allocation, change-container
    println!("{} flushes, {} ace high", flushes, ace_high);
}
