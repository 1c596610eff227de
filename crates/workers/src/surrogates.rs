//! Mends the JSON that agent programs write when they cut a string in the middle of an emoji.

const ESCAPE_BYTES: usize = br"\ud83d".len();

/// Replaces each escape of half a UTF-16 surrogate pair with one of U+FFFD. JavaScript writes such
/// halves, and `serde_json` would refuse the whole message.
pub fn mend_lone_surrogates(json: &mut [u8]) {
    let mut at = 0;
    while at < json.len() {
        at += match (escaped_unit(json, at), escaped_unit(json, at + ESCAPE_BYTES)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 2 * ESCAPE_BYTES,
            (Some(0xD800..=0xDFFF), _) => {
                json[at..at + ESCAPE_BYTES].copy_from_slice(br"\ufffd");
                ESCAPE_BYTES
            }
            // What follows a backslash starts no escape, even if it is a backslash.
            _ if json[at] == b'\\' => 2,
            _ => 1,
        };
    }
}

/// The number in the `\uXXXX` that starts at `at`.
fn escaped_unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE_BYTES)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_lone_halves_are_replaced() {
        for (json, text) in [
            (r#""cut \ud83d""#, "cut \u{fffd}"),
            (r#""\uDE00\uD83D\ud83d\ude00\u00e9""#, "\u{fffd}\u{fffd}😀é"),
            (r#""\\ud83d \\\ud83d\n""#, "\\ud83d \\\u{fffd}\n"),
        ] {
            let mut json = json.as_bytes().to_vec();
            super::mend_lone_surrogates(&mut json);
            assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), text);
        }
    }
}
