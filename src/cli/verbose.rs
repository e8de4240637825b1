//! `--verbose`: prints the library's `tracing` events on standard error.

use std::io::{self, Write};

use tracing::Level;

use super::console;
use crate::checkers::visible::escape_block;

/// Starts to print events. Each line begins with the time since now, and the build or job that it belongs to.
pub(super) fn enable() {
    tracing_subscriber::fmt()
        .with_max_level(Level::DEBUG)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_level(false)
        .with_target(false)
        .with_writer(|| Console)
        .init();
}

/// Passes each event to the console, escaped, since file names in it could otherwise control the terminal or a CI job.
struct Console;

impl Write for Console {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        console::status(&escape_block(event.trim_ascii_end(), usize::MAX));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
