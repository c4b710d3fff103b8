//! Results go to standard output, and all else to standard error. `anstream` strips colour where it is unwanted.

use std::fmt::Display;
use std::io::{self, Write};

use crate::error::{Context, Error, Exit, Result};
use crate::text::pretty;

/// Writes a result.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // The buffer lies beneath the stripping of colour, which would otherwise write each span on its own.
    let buffer: Box<dyn Write> = Box::new(io::BufWriter::with_capacity(1 << 16, io::stdout().lock()));
    let mut out = anstream::AutoStream::new(buffer, anstream::AutoStream::choice(&io::stdout()));
    printed(write(&mut out).and_then(|()| out.flush()))
}

pub fn print_line(line: impl Display) -> Result<()> {
    print(|out| writeln!(out, "{line}"))
}

pub fn print_pretty(value: &impl serde::Serialize) -> Result<()> {
    print_as_is(pretty(value))
}

/// Writes a result from which nothing may be stripped, such as the user's own text.
pub fn print_as_is(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    printed(out.write_all(bytes.as_ref()).and_then(|()| out.flush()))
}

/// A reader that has stopped listening is no error.
fn printed(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.or_failed(|| "cannot write to standard output"),
    }
}

/// Writes to standard error in one piece. That nobody is listening stops no build.
pub fn tell(text: impl Display) {
    _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

pub fn note(sentence: impl Display) {
    tell(format_args!("note: {sentence}\n"));
}

pub fn warn(sentence: impl Display) {
    tell(format_args!("warning: {sentence}\n"));
}

/// Shows an error, and gives the exit that it earns.
pub fn complain(error: &Error) -> Exit {
    tell(render(error));
    error.exit()
}

/// An error with its place and remedy, coloured.
pub fn render(error: &Error) -> String {
    let mut text = String::new();
    let handler = miette::GraphicalReportHandler::new_themed(miette::GraphicalTheme::unicode());
    handler.with_wrap_lines(false).render_report(&mut text, error).expect("writing to a string succeeds");
    text
}
