//! Long replies, in pages that a host will show whole.

use planlog_ledger::workflow::Code;
use planlog_ledger::{Error, Result};

/// Hosts warn at about 10,000 tokens.
const PAGE_BYTES: usize = 20_000;

/// One page of what a read printed.
pub fn of_read(text: &str, wanted: &str) -> Result<String> {
    let pages = split(text);
    let total = pages.len();
    let Some(number) = wanted.parse().ok().filter(|number| (1..=total).contains(number)) else {
        let hint = format!("The pages are 1 to {total}.");
        return Err(Error::new(Code::NotFound, format!("there is no page {wanted}"), hint));
    };
    let page = pages[number - 1];
    let next = number + 1;
    Ok(if number == total {
        page.into()
    } else {
        format!("{page}\n[Page {number} of {total}. Call again with page {next} for more.]")
    })
}

/// The first page of what a write printed. A write is never run again for its next page.
pub fn of_write(text: &str) -> String {
    match split(text)[..] {
        [page, _, ..] => format!(
            "{page}\n[It was recorded. The rest of this reply is left out; `read` shows it.]"
        ),
        _ => text.into(),
    }
}

/// A page ends at a line end, unless that would leave the page less than half full.
fn split(mut text: &str) -> Vec<&str> {
    let mut pages = Vec::new();
    while text.len() > PAGE_BYTES {
        let longest = text.floor_char_boundary(PAGE_BYTES);
        let length = match text[..longest].rfind('\n') {
            Some(line_end) if line_end > PAGE_BYTES / 2 => line_end + 1,
            _ => longest,
        };
        let (page, rest) = text.split_at(length);
        pages.push(page);
        text = rest;
    }
    pages.push(text);
    pages
}
