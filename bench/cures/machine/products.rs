// Multiplies small matrices, with the inner loop down a column.
const N: usize = 600;

#[inline(never)]
fn multiply(a: &[f64], b: &[f64], c: &mut [f64], n: usize) {
    for i in 0..n {
        for j in 0..n {
            if cfg!(fixed) {
                let factor = a[i * n + j];
                for (to, from) in c[i * n..][..n].iter_mut().zip(&b[j * n..][..n]) {
                    *to += factor * from;
                }
                continue;
            }
            let mut sum = 0.0;
            for k in 0..n { // cure: reorder-loops
                sum += a[i * n + k] * b[k * n + j]; // cure: reorder-loops
            }
            c[i * n + j] += sum;
        }
    }
}

fn main() {
    let (a, b, mut c) = (vec![0.5; N * N], vec![1.5; N * N], vec![0.0; N * N]);
    for _ in 0..2 {
        multiply(&a, &b, &mut c, N - 1 + std::env::args().len());
    }
    println!("{}", c[77]);
}
