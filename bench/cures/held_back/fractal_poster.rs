// Draws the Mandelbrot set. Slow: one thread draws every row while the other core is idle.
const WIDTH: usize = 1200;
const HEIGHT: usize = 800;
const LIMIT: u32 = 1000;

fn depth(cx: f64, cy: f64) -> u32 {
    let (mut x, mut y, mut n) = (0.0, 0.0, 0);
    while n < LIMIT && x * x + y * y <= 4.0 { // cure: parallelise, vectorise, break-chain
        let next = x * x - y * y + cx; // cure: parallelise, vectorise, break-chain
        y = 2.0 * x * y + cy; // cure: parallelise, vectorise, break-chain
        x = next;
        n += 1; // cure: parallelise, vectorise, break-chain
    }
    n
}

#[inline(never)]
fn draw(rows: &mut [u32], first: usize) {
    for (row, pixels) in rows.chunks_mut(WIDTH).enumerate() {
        let cy = 2.0 * (first + row) as f64 / HEIGHT as f64 - 1.0;
        for (column, pixel) in pixels.iter_mut().enumerate() {
            let cx = 3.0 * column as f64 / WIDTH as f64 - 2.0;
            *pixel = depth(cx, cy); // cure: parallelise, vectorise, break-chain
        }
    }
}

fn main() {
    let mut image = vec![0; WIDTH * HEIGHT];
    #[cfg(fixed)]
    std::thread::scope(|scope| {
        let (top, bottom) = image.split_at_mut(WIDTH * (HEIGHT / 2));
        scope.spawn(move || draw(top, 0));
        draw(bottom, HEIGHT / 2);
    });
    #[cfg(not(fixed))]
    draw(&mut image, 0); // cure: parallelise
    println!("{}", image.iter().map(|&n| n as u64).sum::<u64>());
}
