// A whole state is cloned to try each move.
#[derive(Clone)]
struct Board {
    cells: Vec<Vec<u8>>,
    name: String,
}

#[inline(never)]
fn score(board: &Board) -> u32 {
    board.cells.iter().map(|row| u32::from(row[3]) + u32::from(row[9])).sum::<u32>() + board.name.len() as u32
}

fn main() {
    let mut board = Board { cells: vec![vec![1; 16]; 16], name: "start".into() };
    let mut total = 0;
    for turn in 0..900_000 {
        #[cfg(fixed)]
        let trial = &mut board;
        #[cfg(not(fixed))]
        let trial = &mut board.clone(); // cure: avoid-copy
        trial.cells[turn % 16][3] += 1;
        total ^= score(trial);
        trial.cells[turn % 16][3] -= 1;
    }
    println!("{total}");
}
