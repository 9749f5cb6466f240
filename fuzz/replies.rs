//! Any reply is read without a panic, and nothing that is said after an answer leaves it standing.

#![no_main]

libfuzzer_sys::fuzz_target!(|reply: &[u8]| candymill::internals::replies(reply));
