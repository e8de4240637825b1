//! Ways of judging that must give the same results, as seeded properties.
