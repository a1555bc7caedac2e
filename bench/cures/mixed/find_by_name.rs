// Stock is found by a search through the list.
struct Stock {
    name: String,
    count: u64,
}

fn main() {
    let all: Vec<Stock> = (0..600).map(|i| Stock { name: format!("part-{i:04}"), count: i }).collect();
    let index: std::collections::HashMap<&str, &Stock> = all.iter().map(|s| (&*s.name, s)).collect();
    let mut total = 0;
    for i in 0..400_000 {
        let name = &all[i * 7 % 600].name;
        total += if cfg!(fixed) {
            index[&**name].count
        } else {
            all.iter().find(|stock| &stock.name == name).unwrap().count // cure: change-container
        };
    }
    println!("{total}");
}
