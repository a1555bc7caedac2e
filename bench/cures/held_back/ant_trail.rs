// Follows an ant over a board. Slow: the squares' counts are in a hash map with the default hasher.
const STEPS: u64 = 20000000;
const SIDE: u32 = 128;

#[derive(Default)]
struct Board {
    #[cfg(fixed)]
    visits: Vec<u32>,
    #[cfg(not(fixed))]
    visits: std::collections::HashMap<(u32, u32), u32>,
}

impl Board {
    #[cfg(fixed)]
    fn square(&mut self, x: u32, y: u32) -> &mut u32 {
        self.visits.resize((SIDE * SIDE) as usize, 0);
        &mut self.visits[(y * SIDE + x) as usize]
    }

    #[cfg(not(fixed))]
    fn square(&mut self, x: u32, y: u32) -> &mut u32 {
        self.visits.entry((x, y)).or_insert(0) // cure: change-container
    }
}

fn main() {
    let mut board = Board::default();
    let (mut x, mut y, mut heading, mut most) = (0, 0, 0, 0);
    for _ in 0..STEPS {
        let visits = board.square(x, y); // cure: change-container
        *visits += 1;
        most = most.max(*visits);
        heading = (heading + 1 + 2 * (*visits as usize & 1)) % 4;
        x = (x + [0, 1, 0, SIDE - 1][heading]) % SIDE;
        y = (y + [1, 0, SIDE - 1, 0][heading]) % SIDE;
    }
    println!("at {},{}; most visits {}", x, y, most);
}
