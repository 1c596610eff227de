//! Seeded mutation of sound inputs, which must cause no panic and keep each reader's promises.
//!
//! `PROPTEST_CASES` makes a run longer, and `PROPTEST_RNG_SEED` makes it another.

mod documents;
mod edits;
mod hooks;
mod journals;

use proptest::test_runner::{Config, RngSeed};

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
