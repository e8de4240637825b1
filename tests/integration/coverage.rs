//! A run passes only if all that was asked for was judged.
