// A sandpile on a small, bounded grid is kept in a HashMap keyed by coordinates.
const SIDE: i32 = 128;

#[cfg(not(fixed))]
#[derive(Default)]
struct Pile(std::collections::HashMap<(i32, i32), u32>);

#[cfg(not(fixed))]
impl Pile {
    fn at(&mut self, x: i32, y: i32) -> &mut u32 {
        self.0.entry((x, y)).or_insert(0) // cure: change-container
    }
}

#[cfg(fixed)]
#[derive(Default)]
struct Pile(Vec<u32>);

#[cfg(fixed)]
impl Pile {
    fn at(&mut self, x: i32, y: i32) -> &mut u32 {
        self.0.resize((SIDE * SIDE) as usize, 0);
        &mut self.0[(y * SIDE + x) as usize]
    }
}

fn main() {
    let mut pile = Pile::default();
    let mut falling = Vec::new();
    let mut topplings = 0u64;
    for _ in 0..17_000 {
        falling.push((SIDE / 2, SIDE / 2));
        while let Some((x, y)) = falling.pop() {
            if !(0..SIDE).contains(&x) || !(0..SIDE).contains(&y) {
                continue;
            }
            let grains = pile.at(x, y); // cure: change-container
            *grains += 1;
            if *grains == 4 {
                *grains = 0;
                topplings += 1;
                falling.extend([(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]);
            }
        }
    }
    println!("{topplings} topplings");
}
