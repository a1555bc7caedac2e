// Moves particles whose records hold much besides.
#[derive(Clone)]
pub struct Particle {
    pub x: f64,
    pub speed: f64,
    #[cfg(not(fixed))]
    pub history: [f64; 10],
}

#[inline(never)]
fn advance(particles: &mut [Particle]) {
    for particle in particles { // cure: shrink-data
        particle.x += particle.speed; // cure: shrink-data
    }
}

fn main() {
    let first = Particle {
        x: 0.1,
        speed: 0.3,
        #[cfg(not(fixed))]
        history: [1.0; 10],
    };
    let mut particles = vec![first; 500_000];
    for _ in 0..180 {
        advance(&mut particles);
    }
    println!("{:.1}", particles[77].x);
}
