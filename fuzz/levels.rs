//! Fuzzes levels: none may panic or hang, and each must give the same games under the SIMD rules as
//! under the scalar reference.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    candymill::internals::levels(bytes);
});
