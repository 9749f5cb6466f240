//! Fuzzes the reading of one record. The JSON parser and the fast paths that decode boards must
//! agree with serde_json on any line, and stabilizing boards in bit-sliced batches must change no
//! result.

#![no_main]

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    candymill::internals::validator(line);
    candymill::internals::decoders(line);
    candymill::internals::bitsliced_batches(line);
    let (before, after) = line.split_at(line.len() / 2);
    candymill::internals::key_templates(before, after);
});
