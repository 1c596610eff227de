//! The client's lines, on their way to rmcp, which passes in silence over any that it cannot parse.
//! The client would then wait for ever.

use std::io::{self, Write};

use planlog_workers::mend_lone_surrogates;
use rmcp::ErrorData;
use rmcp::transport::async_rw::DEFAULT_MAX_LINE_LENGTH;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};

const BUFFER_BYTES: usize = 64 << 10;

/// Standard input, with half emoji mended. A line that is not JSON is answered and left out. This
/// must be called inside a runtime.
pub fn from_stdin() -> DuplexStream {
    let (writer, reader) = tokio::io::duplex(BUFFER_BYTES);
    tokio::spawn(forward(writer));
    reader
}

async fn forward(mut server: DuplexStream) -> io::Result<()> {
    let mut stdin = BufReader::new(tokio::io::stdin());
    let mut starts_line = true;
    loop {
        let mut piece = Vec::new();
        let mut limited = (&mut stdin).take(DEFAULT_MAX_LINE_LENGTH as u64);
        if limited.read_until(b'\n', &mut piece).await? == 0 {
            return Ok(());
        }
        // A line that is too long goes on in pieces, and rmcp refuses it.
        let ends_line = piece.ends_with(b"\n");
        let is_whole_line = starts_line && ends_line;
        starts_line = ends_line;
        if is_whole_line {
            mend_lone_surrogates(&mut piece);
            let line = piece.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&piece).trim_ascii();
            if !line.is_empty()
                && let Err(error) = serde_json::from_slice::<Value>(line)
            {
                report(&error)?;
                continue;
            }
        }
        server.write_all(&piece).await?;
    }
}

/// Writes the whole line under the lock of standard output, as rmcp does with its own.
fn report(error: &serde_json::Error) -> io::Result<()> {
    let error = ErrorData::parse_error(format!("the line is not JSON: {error}"), None);
    let line = format!("{}\n", json!({ "jsonrpc": "2.0", "id": null, "error": error }));
    io::stdout().write_all(line.as_bytes())
}
