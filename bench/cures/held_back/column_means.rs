// The totals of a table's columns are taken one column at a time, across the rows in memory.
const ROWS: usize = 6000;
const COLUMNS: usize = 1000;

#[inline(never)]
fn column_totals(table: &[u32]) -> Vec<u64> {
    let mut totals = vec![0; COLUMNS];
    #[cfg(fixed)]
    for row in 0..ROWS {
        for column in 0..COLUMNS {
            totals[column] += u64::from(table[row * COLUMNS + column]);
        }
    }
    #[cfg(not(fixed))]
    for column in 0..COLUMNS {
        for row in 0..ROWS {
            totals[column] += u64::from(table[row * COLUMNS + column]); // cure: reorder-loops
        }
    }
    totals
}

#[inline(never)]
fn advance(table: &mut [u32]) {
    for cell in table {
        *cell = cell.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    }
}

fn main() {
    let mut table: Vec<u32> = (0..(ROWS * COLUMNS) as u32).collect();
    let mut peak = 0;
    for _ in 0..12 {
        advance(&mut table);
        peak += column_totals(&table).into_iter().max().unwrap();
    }
    println!("{peak}");
}
