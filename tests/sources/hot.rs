mod billing {
    #[inline(never)]
    pub fn settle(mut sum: u64) -> u64 {
        for i in 0..100_000 {
            sum = sum.wrapping_mul(31) ^ i;
        }
        sum
    }
}

fn main() {
    let (start, mut sum) = (std::time::Instant::now(), 1);
    while start.elapsed().as_millis() < 400 {
        sum = billing::settle(sum);
    }
    eprintln!("{}", sum);
}
