//! The colours of candies.

#[derive(Clone, Copy)]
pub struct Paint {
    pub rgb: u32,
    pub xterm: u8,
    /// Text on it should be white.
    pub is_dark: bool,
}

/// Okabe and Ito's colours, which people with the common kinds of colour blindness tell apart,
/// and a grey. With more than eight candies they repeat, and the numbers decide.
pub const PALETTE: [Paint; 8] = [
    Paint { rgb: 0xe69f00, xterm: 214, is_dark: false },
    Paint { rgb: 0x56b4e9, xterm: 117, is_dark: false },
    Paint { rgb: 0x009e73, xterm: 36, is_dark: false },
    Paint { rgb: 0xf0e442, xterm: 227, is_dark: false },
    Paint { rgb: 0x0072b2, xterm: 25, is_dark: true },
    Paint { rgb: 0xd55e00, xterm: 166, is_dark: false },
    Paint { rgb: 0xcc79a7, xterm: 175, is_dark: false },
    Paint { rgb: 0x555555, xterm: 240, is_dark: true },
];
