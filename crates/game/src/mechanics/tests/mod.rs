mod combinations;
mod drawing;
mod games;
mod properties;
mod rounds;
mod settling;

pub use properties::any_level;
