// Each line is cleaned into a new string, which grows from nothing.
#[inline(never)]
fn strip(line: &str, plain: &mut String) {
    let mut inside = false;
    for letter in line.chars() {
        match letter {
            '<' => inside = true,
            '>' => inside = false,
            _ if !inside => plain.push(letter), // cure: reuse-allocation
            _ => {}
        }
    }
}

fn main() {
    let lines: Vec<String> = (0..1000)
        .map(|i| format!("<b>Part {i:04}</b> is in stock at depot {}", i % 7))
        .collect();
    let mut total = 0;
    #[cfg(fixed)]
    let mut plain = String::new();
    for _ in 0..3000 {
        for line in &lines {
            #[cfg(fixed)]
            plain.clear();
            #[cfg(not(fixed))]
            let mut plain = String::new(); // cure: reuse-allocation
            strip(line, &mut plain); // cure: reuse-allocation
            total += plain.len() + usize::from(plain.ends_with('3'));
        }
    }
    println!("{total}");
}
