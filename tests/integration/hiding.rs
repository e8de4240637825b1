//! No command shows anything of a hidden case.
