//! Fuzzes the framing: any bytes must be split into the same records, however they are cut into
//! reads.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The settings come from the input's length, so that the seeds can be ordinary files.
    let read_bytes = 1 + bytes.len() % 7;
    let limit = [5, 20, 1 << 20][bytes.len() % 3];
    candymill::internals::framing(bytes, read_bytes, limit);
});
