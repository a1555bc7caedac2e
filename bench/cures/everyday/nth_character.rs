// A text is indexed by counting characters from its start.
fn main() {
    let text = "grüße ".repeat(15_000);
    let mut spaces = 0;
    #[cfg(fixed)]
    let all: Vec<char> = text.chars().collect();
    for i in 0..90_000 {
        #[cfg(fixed)]
        let letter = all[i];
        #[cfg(not(fixed))]
        let letter = text.chars().nth(i).unwrap(); // cure: hoist, change-container
        spaces += usize::from(letter == ' ');
    }
    println!("{spaces}");
}
