//! Detects the CPU's SIMD instruction sets at run time, and dispatches to code compiled for them.
//!
//! SIMD code is written once, generic over fearless_simd's `Simd` token. The
//! [`vectorized!`](crate::vectorized) macro compiles a block once for each instruction set, and
//! runs the copy that a [`Cpu`] names.

use std::sync::LazyLock;

use fearless_simd::Level;

#[cfg(target_endian = "big")]
compile_error!("the vector code reads text as little-endian lanes");

/// An instruction set that this machine is known to have.
#[derive(Clone, Copy, Debug)]
pub struct Cpu {
    /// The SIMD level, on which the dispatch macros match.
    pub level: Level,
    /// Whether to use x86's PEXT and PDEP instructions, which extract and deposit bits under a
    /// mask.
    pub use_pext: bool,
    name: &'static str,
}

impl Cpu {
    /// Returns the fastest instruction set of this machine.
    #[inline]
    pub fn best() -> Self {
        static BEST: LazyLock<Cpu> = LazyLock::new(|| Cpu::available()[0]);
        *BEST
    }

    /// Returns every instruction set that this machine can run, fastest first.
    #[cfg(target_arch = "x86_64")]
    pub fn available() -> Vec<Self> {
        let found = Level::new();
        let mut choices = Vec::new();
        // Every CPU with this level has a fast PEXT.
        if let Some(level) = found.as_avx512().map(Level::Avx512) {
            choices.push(Self { level, use_pext: true, name: "avx512" });
        }
        if let Some(level) = found.as_avx2().map(Level::Avx2) {
            // This level includes BMI2. Even a slow PEXT is listed, for tests to cover.
            let with_pext = Self { level, use_pext: true, name: "avx2+pext" };
            let without = Self { level, use_pext: false, name: "avx2" };
            choices.extend(if pext_is_fast() {
                [with_pext, without]
            } else {
                [without, with_pext]
            });
        }
        choices.push(Self { level: Level::baseline(), use_pext: false, name: "sse2" });
        choices
    }

    /// Returns every instruction set that this machine can run, fastest first.
    #[cfg(not(target_arch = "x86_64"))]
    pub fn available() -> Vec<Self> {
        let name = if cfg!(target_arch = "aarch64") { "neon" } else { "portable" };
        vec![Self { level: Level::new(), use_pext: false, name }]
    }

    /// Returns the usual name of the instruction set, such as `avx2` or `neon`.
    pub fn name(self) -> &'static str {
        self.name
    }
}

/// Whether this CPU runs PEXT quickly. AMD and Hygon CPUs before Zen 3 have the instruction, but
/// take hundreds of cycles over it.
#[cfg(target_arch = "x86_64")]
fn pext_is_fast() -> bool {
    use std::arch::x86_64::__cpuid;
    const ZEN_3: u32 = 0x19;
    let is_intel = &__cpuid(0).ebx.to_le_bytes() == b"Genu";
    let signature = __cpuid(1).eax;
    let family = ((signature >> 8) & 0xf) + ((signature >> 20) & 0xff);
    is_intel || family >= ZEN_3
}

/// Runs `$work` as compiled for a [`Cpu`], with `$simd` bound to its token. Every function that
/// `$work` calls must be `#[inline(always)]`, or that function is compiled for the baseline and
/// runs many times slower.
///
/// Each use compiles `$work` once for every instruction set: on x86-64, for AVX-512, AVX2 and SSE2.
#[macro_export]
macro_rules! vectorized {
    ($cpu:expr, $simd:pat => $work:expr) => {
        match $cpu.level {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx512(token) => $crate::with_token!(token, $simd => $work),
            _ => $crate::vectorized_up_to_avx2!($cpu, $simd => $work),
        }
    };
}

/// Like [`vectorized!`], for code that is too large to be worth a copy for AVX-512. A machine that
/// has AVX-512 runs the copy for AVX2.
#[macro_export]
macro_rules! vectorized_up_to_avx2 {
    ($cpu:expr, $simd:pat => $work:expr) => {
        match $cpu.level {
            #[cfg(target_arch = "x86_64")]
            level => match (level.as_avx2(), level.as_sse2()) {
                (Some(token), _) => $crate::with_token!(token, $simd => $work),
                (None, Some(token)) => $crate::with_token!(token, $simd => $work),
                (None, None) => unreachable!("every x86-64 processor has SSE2"),
            },
            #[cfg(not(target_arch = "x86_64"))]
            level => fearless_simd::dispatch!(level, $simd => $work),
        }
    };
}

/// Runs `$work` in a function that is compiled with the instruction set of `$token`.
#[doc(hidden)]
#[macro_export]
macro_rules! with_token {
    ($token:ident, $simd:pat => $work:expr) => {{
        let $simd = $token;
        fearless_simd::Simd::vectorize(
            $token,
            #[inline(always)]
            || $work,
        )
    }};
}

/// Asks the CPU to load `bytes` into its cache. Does nothing without AVX2.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn prefetch(cpu: Cpu, bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = cpu.level.as_avx2() {
        prefetch_lines(avx2, bytes);
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    fn prefetch_lines(avx2: Avx2, bytes: &[u8]) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        const CACHE_LINE: usize = 64;
        for line in bytes.chunks(CACHE_LINE) {
            _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast());
        }
    }
);
