//! The walker and the fast decoders agree with serde_json on any line, and bundles change nothing.

#![no_main]

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    candymill::internals::walker(line);
    candymill::internals::decoders(line);
    candymill::internals::bundles(line);
    let (before, after) = line.split_at(line.len() / 2);
    candymill::internals::shapes(before, after);
});
