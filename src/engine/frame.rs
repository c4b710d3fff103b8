//! Frames: runs of bytes behind their length and checksum, so that a reader knows where a file was torn or damaged.

use std::io::{self, Write};

pub type Header = [u8; 16];

pub fn header(payload: &[u8]) -> Header {
    let mut header = [0; 16];
    header[..8].copy_from_slice(&(payload.len() as u64).to_le_bytes());
    header[8..].copy_from_slice(&blake3::hash(payload).as_bytes()[..8]);
    header
}

/// Of the payload.
pub fn length(header: &Header) -> u64 {
    u64::from_le_bytes(*header.first_chunk().expect("a header is longer"))
}

pub fn write(to: &mut dyn Write, payload: &[u8]) -> io::Result<()> {
    to.write_all(&header(payload)).and_then(|()| to.write_all(payload))
}

/// Takes the next frame, if it is whole.
pub fn take<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (expected, rest) = bytes.split_first_chunk()?;
    let (payload, rest) = rest.split_at_checked(length(expected) as usize)?;
    (header(payload) == *expected).then(|| {
        *bytes = rest;
        payload
    })
}
