//! Handles Ctrl-C and SIGTERM. The first signal cancels the work, which then writes its partial report. A second
//! Ctrl-C ends the process at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{io, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, iterator, low_level};

use crate::cancel::Cancel;
use crate::error::{Error, Result};

/// Tools such as `timeout` send a signal both to their child and to its process group. Two that come closer together
/// than this are therefore one request.
const SAME_REQUEST: Duration = Duration::from_millis(50);

/// The cancel token of the command, and the signal that cancelled it.
#[derive(Default)]
pub(super) struct Signals {
    pub(super) cancel: Cancel,
    received: Arc<AtomicUsize>,
}

impl Signals {
    /// Starts to handle the signals. Until this is called, either of them ends the process at once.
    pub(super) fn listen(&self) -> Result<()> {
        self.register().map_err(|error| Error::setup(format!("cannot listen for Ctrl-C: {error}")))
    }

    fn register(&self) -> io::Result<()> {
        for signal in [SIGINT, SIGTERM] {
            flag::register_usize(signal, Arc::clone(&self.received), signal as usize)?;
            flag::register(signal, self.cancel.flag())?;
        }
        let mut interrupts = iterator::Signals::new([SIGINT])?;
        thread::Builder::new().spawn(move || {
            let mut times = interrupts.forever().map(|_| Instant::now());
            if let Some(first) = times.next()
                && times.any(|time| time - first > SAME_REQUEST)
            {
                // The supervisors notice that we are gone, and kill their programs.
                low_level::exit(128 + SIGINT);
            }
        })?;
        Ok(())
    }

    /// The number of the signal that was received last, if there was one.
    pub(super) fn received(&self) -> Option<u8> {
        match self.received.load(Ordering::Relaxed) {
            0 => None,
            signal => Some(signal as u8),
        }
    }
}
