//! Notes Ctrl-C and SIGTERM, so that work stops at the next safe point.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::error::{Error, Result};

static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub(crate) fn listen() -> io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize)?;
    }
    Ok(())
}

/// The signal that was received, if any.
pub(crate) fn received() -> Option<u8> {
    Some(SIGNAL.load(Ordering::Relaxed) as u8).filter(|signal| *signal != 0)
}

pub(crate) fn check() -> Result<()> {
    received().map_or(Ok(()), |_| Err(Error::interrupted()))
}
