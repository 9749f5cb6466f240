mod properties;

pub use properties::any_level;
