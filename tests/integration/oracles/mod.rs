//! Slow, simple reimplementations of what the library does, to test it against. They share no code with it.

pub mod comparisons;
pub mod dice;
pub mod gentlebots;
pub mod properties;
pub mod rush_hour;
