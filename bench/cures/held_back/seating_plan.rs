// An annealer clones the whole seating plan to try one swap, where it could undo the swap.
#[derive(Clone)]
struct Plan {
    seats: Vec<u32>, // cure: avoid-copy
}

impl Plan {
    fn friction_at(&self, seat: usize) -> u32 {
        let guest = self.seats[seat];
        guest.abs_diff(self.seats[seat - 1]) + guest.abs_diff(self.seats[seat + 1])
    }
}

fn main() {
    const GUESTS: usize = 6000;
    let mut plan = Plan {
        seats: (0..GUESTS as u32).map(|i| i * 2741 % 6007).collect(),
    };
    let mut state = 88172645463325252u64;
    let mut pick = || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        1 + state as usize % (GUESTS - 2)
    };
    let mut accepted = 0;
    for step in (0..1_200_000).rev() {
        let (a, b) = (pick(), pick());
        let limit = plan.friction_at(a) + plan.friction_at(b) + step / 4000;
        #[cfg(not(fixed))]
        {
            let mut trial = plan.clone(); // cure: avoid-copy
            trial.seats.swap(a, b);
            if trial.friction_at(a) + trial.friction_at(b) < limit {
                plan = trial;
                accepted += 1;
            }
        }
        #[cfg(fixed)]
        {
            plan.seats.swap(a, b);
            if plan.friction_at(a) + plan.friction_at(b) < limit {
                accepted += 1;
            } else {
                plan.seats.swap(a, b);
            }
        }
    }
    println!("{accepted} swaps, guest {} in the middle", plan.seats[3000]);
}
