//! Nothing that is stored outlives a file or a setting that went into it.
