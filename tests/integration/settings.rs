//! A settings file that applies is read or refused, and never ignored.
