//! Fuzzes the reading of a model's reply. No reply may cause a panic, and an answer must not count
//! if the reply goes on to say something after it.

#![no_main]

libfuzzer_sys::fuzz_target!(|reply: &[u8]| candymill::internals::replies(reply));
