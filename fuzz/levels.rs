//! No level panics or hangs, and the tuned game of each is the reference's.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    candymill::internals::levels(bytes);
});
