//! `--verbose`: prints the library's `tracing` events on standard error.

use std::fmt;
use std::io::{self, Write};
use std::time::Instant;

use tracing::Level;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::FormatTime;

use super::console;
use crate::checkers::visible::escape_block;

/// Starts to print events. Each line begins with the time since now, and the build or job that it belongs to.
pub(super) fn enable() {
    tracing_subscriber::fmt()
        .with_max_level(Level::DEBUG)
        .with_timer(Elapsed(Instant::now()))
        .with_level(false)
        .with_target(false)
        .with_writer(|| Console)
        .init();
}

/// Prints the seconds since an instant, to the millisecond.
struct Elapsed(Instant);

impl FormatTime for Elapsed {
    fn format_time(&self, writer: &mut Writer) -> fmt::Result {
        write!(writer, "{:7.3}", self.0.elapsed().as_secs_f64())
    }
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
