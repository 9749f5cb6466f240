//! Any reply is read without a panic, and a matrix at its end wins.

#![no_main]

libfuzzer_sys::fuzz_target!(|reply: &[u8]| candymill::internals::replies(reply));
