// The cheapest path through a grid is found by a recursion that keeps no results.
fn cheapest(costs: &[Vec<u32>], row: usize, column: usize) -> u32 { // cure: hoist
    if row == 0 || column == 0 { // cure: hoist
        return costs[row][column];
    }
    let above = cheapest(costs, row - 1, column); // cure: hoist
    let beside = cheapest(costs, row, column - 1); // cure: hoist
    costs[row][column] + above.min(beside) // cure: hoist
}

fn main() {
    let n = 15 + std::env::args().count();
    let mut costs: Vec<Vec<u32>> = (0..n).map(|r| (0..n).map(|c| (r * 31 + c * 17) as u32 % 23).collect()).collect();
    #[cfg(fixed)]
    for r in 1..n {
        for c in 1..n {
            costs[r][c] += costs[r - 1][c].min(costs[r][c - 1]);
        }
    }
    println!("{}", if cfg!(fixed) { costs[n - 1][n - 1] } else { cheapest(&costs, n - 1, n - 1) });
}
