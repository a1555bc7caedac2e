// A scanner fetches each character with chars().nth(), which decodes the text from its start.
struct Scanner<'a> {
    text: &'a str,
    position: usize,
}

impl Scanner<'_> {
    #[cfg(not(fixed))]
    fn advance(&mut self) -> Option<char> {
        let c = self.text.chars().nth(self.position)?; // cure: hoist, change-container
        self.position += 1;
        Some(c)
    }

    #[cfg(fixed)]
    fn advance(&mut self) -> Option<char> {
        let c = self.text[self.position..].chars().next()?;
        self.position += c.len_utf8();
        Some(c)
    }
}

fn main() {
    let mut source = String::new();
    for i in 0..1200 {
        source += &format!("(define größe-{i} (* π (+ r {})))\n", i % 17);
    }
    let mut scanner = Scanner {
        text: &source,
        position: 0,
    };
    let (mut depth, mut deepest, mut forms) = (0, 0, 0);
    loop {
        let next = scanner.advance(); // cure: hoist, change-container
        match next {
            Some('(') => depth += 1,
            Some(')') => {
                depth -= 1;
                forms += (depth == 0) as u32;
            }
            Some(_) => {}
            None => break,
        }
        deepest = deepest.max(depth);
    }
    println!("{forms} forms, {deepest} deep");
}
