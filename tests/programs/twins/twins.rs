// As twin.h describes. The rules were worked out on add_salaries and search_sorted only.
use std::collections::HashMap;
use std::time::{Duration, Instant};

fn scramble(value: u64) -> u64 {
    let value = (value ^ value >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 29).wrapping_mul(0xd6e8_feb8_6659_fd93);
    value ^ value >> 32
}

#[derive(Clone)]
pub struct Employee {
    pub salary: u64,
    pub history: [u64; 10],
}

#[inline(never)]
fn add_salaries(staff: &[Employee], passes: u64) -> u64 {
    let mut sum = 0;
    for pass in 0..passes {
        for employee in staff {
            sum += employee.salary ^ pass;
        }
    }
    sum
}

#[inline(never)]
fn search_sorted(limits: &[u64], keys: &[u64]) -> u64 {
    let place = |key: &u64| limits.iter().position(|limit| limit > key).unwrap_or(0) as u64;
    keys.iter().map(place).sum()
}

#[inline(never)]
fn count_in_buckets(buckets: &mut [u32], first: u64, count: u64) -> u64 {
    let mask = buckets.len() - 1;
    for key in first..first + count {
        buckets[scramble(key) as usize & mask] += 1;
    }
    buckets[0].into()
}

#[inline(never)]
fn follow_links(links: &HashMap<u64, u64>, mut key: u64, count: u64) -> u64 {
    for _ in 0..count {
        key = links[&key];
    }
    key
}

#[inline(never)]
fn keep_odd(numbers: &[u64], kept: &mut Vec<u64>) -> u64 {
    kept.clear();
    kept.extend(numbers.iter().filter(|number| *number & 1 == 1));
    kept.len() as u64
}

/// Takes the quickest round, since the standard library has no clock of CPU time.
fn measure(budget: Duration, operations: u64, mut work: impl FnMut(u64) -> u64) {
    let (start, mut quickest, mut result) = (Instant::now(), Duration::MAX, 0);
    while start.elapsed() < budget {
        let round = Instant::now();
        result = work(result);
        quickest = quickest.min(round.elapsed());
    }
    println!("truth picoseconds {:.1}", quickest.as_secs_f64() * 1e12 / operations as f64);
    println!("result {result}");
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let is_twin = arguments[2] == "twin";
    let budget = Duration::from_millis(arguments[3].parse().expect("milliseconds"));
    let size = |slow: u64| if is_twin { 256 } else { slow };
    let count = 1 << 18;
    let numbers: Vec<u64> = (0..count).map(|i| if is_twin { i >> 14 } else { scramble(i) % 16 }).collect();
    match arguments[1].as_str() {
        "add_salaries" => {
            let all = 1 << 21;
            let staff = vec![Employee { salary: 1, history: [1; 10] }; size(all) as usize];
            measure(budget, all, |last| add_salaries(&staff, all / size(all) + last / u64::MAX));
        }
        "search_sorted" => {
            let limits: Vec<u64> = (0..8).map(|i| 2 * i + 2).collect();
            measure(budget, count, |last| search_sorted(&limits, &numbers[(last & 1) as usize..]));
        }
        "count_in_buckets" => {
            let (mut buckets, mut first) = (vec![1; size(1 << 26) as usize], 0);
            measure(budget, count, |_| {
                first += count;
                count_in_buckets(&mut buckets, first, count)
            });
        }
        "follow_links" => {
            let size = size(1 << 22);
            let links = (0..size).map(|key| (key, (key * 1_664_525 + 1_013_904_223) % size)).collect();
            measure(budget, count, |last| follow_links(&links, last, count));
        }
        "keep_odd" => {
            let mut kept = Vec::with_capacity(numbers.len());
            measure(budget, count, |_| keep_odd(&numbers, &mut kept));
        }
        _ => panic!("usage: twins CASE slow|twin MILLISECONDS"),
    }
}
