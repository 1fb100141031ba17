//! How long to wait after a lost race.

use std::time::Duration;

/// The window stops growing at this many attempts' length, which leaves room for about as many rivals.
const WIDEST_WINDOW: u32 = 32;
const SHORTEST_ATTEMPT: Duration = Duration::from_millis(20);

/// The longest wait after so many `losses`; the real one is drawn evenly below it.
///
/// Two attempts collide when they overlap, so the unit is the last attempt's length. That suits a local path and a slow
/// forge alike, and grows when the server is overloaded. The window shrinks near the deadline to leave more tries.
pub fn window(losses: u32, last_attempt: Duration, time_left: Duration) -> Duration {
    let attempts = 4_u32.saturating_pow(losses).min(WIDEST_WINDOW);
    (last_attempt.max(SHORTEST_ATTEMPT) * attempts).min(time_left / 3)
}

pub fn wait(window: Duration) {
    std::thread::sleep(window.mul_f64(fastrand::f64()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_grows_with_losses_and_ends_before_the_deadline() {
        let seconds = |losses, left| window(losses, Duration::from_secs(1), Duration::from_secs(left)).as_secs();
        assert_eq!([1, 2, 3, 1000].map(|losses| seconds(losses, 600)), [4, 16, 32, 32]);
        assert_eq!(seconds(3, 9), 3);
    }
}
