// Searches recipes by cooking time. Slow: every match is cloned, with all its strings.
const SEARCHES: usize = 2000;

#[derive(Clone)]
struct Recipe {
    title: String,            // cure: avoid-copy
    ingredients: Vec<String>, // cure: avoid-copy
    minutes: usize,
}

#[cfg(fixed)]
#[inline(never)]
fn within(book: &[Recipe], limit: usize) -> Vec<&Recipe> {
    book.iter().filter(|r| r.minutes <= limit).collect()
}

#[cfg(not(fixed))]
#[inline(never)]
fn within(book: &[Recipe], limit: usize) -> Vec<Recipe> {
    book.iter().filter(|r| r.minutes <= limit).cloned().collect() // cure: avoid-copy
}

fn main() {
    let book: Vec<Recipe> = (0..2000)
        .map(|i| Recipe {
            title: format!("Recipe number {}", i),
            ingredients: (0..4 + i % 6).map(|k| format!("ingredient {}", i * k % 300)).collect(),
            minutes: 5 + i * 37 % 120,
        })
        .collect();
    let mut lines = 0;
    for search in 0..SEARCHES {
        let found = within(&book, 20 + search % 90); // cure: avoid-copy, hoist, parallelise
        for recipe in &found {
            lines += recipe.title.len() / 8 + recipe.ingredients.len();
        }
    } // cure: avoid-copy, hoist
    println!("{} lines", lines);
}
