// Every field of every line becomes an owned String, though only two are looked at.
fn main() {
    let regions = ["north", "south", "east", "west"];
    let mut table = String::new();
    for i in 0..20_000usize {
        let region = regions[i * 7 % 11 % 4];
        table += &format!("{i},2023-05,{region},kg,A,EUR,web,n,y,{}\n", i % 977);
    }

    let mut totals = [0u64; 4];
    for _report in 0..60 {
        for line in table.lines() {
            let parts = line.as_bytes().split(|&byte| byte == b',');
            #[cfg(not(fixed))]
            let fields: Vec<String> = parts // cure: avoid-copy, reuse-allocation
                .map(|part| text(part).to_owned()) // cure: avoid-copy, reuse-allocation
                .collect(); // cure: avoid-copy, reuse-allocation
            #[cfg(not(fixed))]
            let (region, amount) = (fields[2].as_str(), fields[9].as_str());
            #[cfg(fixed)]
            let (region, amount) = {
                let mut parts = parts;
                (text(parts.nth(2).unwrap()), text(parts.nth(6).unwrap()))
            };
            if let Some(index) = regions.iter().position(|&name| name == region) {
                totals[index] += amount.parse::<u64>().unwrap_or(0);
            }
        } // cure: avoid-copy, reuse-allocation
    }
    println!("{totals:?}");
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap_or("")
}
