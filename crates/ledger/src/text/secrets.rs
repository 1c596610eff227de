//! Recognises text that is plainly a credential. A log is shared and only grows, so such text is
//! refused before it gets in.

use std::ops::Range;

use planlog_workflow::{Code, Refusal};

/// The kinds of token that are recognised by their prefix.
const TOKEN_FORMS: [TokenForm; 22] = [
    TokenForm::new("ghp_", 30, "a GitHub token"),
    TokenForm::new("gho_", 30, "a GitHub token"),
    TokenForm::new("ghu_", 30, "a GitHub token"),
    TokenForm::new("ghs_", 30, "a GitHub token"),
    TokenForm::new("ghr_", 30, "a GitHub token"),
    TokenForm::new("github_pat_", 30, "a GitHub token"),
    TokenForm::new("glpat-", 20, "a GitLab token"),
    TokenForm::new("AKIA", 16, "an AWS access key"),
    TokenForm::new("ASIA", 16, "an AWS access key"),
    TokenForm::new("AIza", 35, "a Google API key"),
    TokenForm::new("sk-", 20, "an API key"),
    TokenForm::new("sk_live_", 16, "a Stripe key"),
    TokenForm::new("rk_live_", 16, "a Stripe key"),
    TokenForm::new("xoxb-", 20, "a Slack token"),
    TokenForm::new("xoxp-", 20, "a Slack token"),
    TokenForm::new("xoxa-", 20, "a Slack token"),
    TokenForm::new("xoxr-", 20, "a Slack token"),
    TokenForm::new("xoxs-", 20, "a Slack token"),
    TokenForm::new("npm_", 36, "an npm token"),
    TokenForm::new("pypi-AgE", 50, "a PyPI token"),
    TokenForm::new("hf_", 34, "a Hugging Face token"),
    TokenForm::new(WEB_TOKEN_PREFIX, 10, "a signed web token"),
];
/// How a JSON object begins in base64, and so how a web token's header and claims begin.
const WEB_TOKEN_PREFIX: &str = "eyJ";
/// A token has an unbroken run of letters and digits this long; a hyphenated phrase does not.
const RANDOM_RUN: usize = 16;
/// The most bytes after a prefix that are taken to be part of its token.
const MAX_BODY_BYTES: usize = 4096;

/// What stands in place of a credential that was left out.
pub(crate) const MASK: &str = "[masked]";
/// How the name of a setting ends whose value is a secret, in lower case and without `_` or `-`.
const SECRET_NAMES: [&str; 7] =
    ["password", "passwd", "secret", "token", "apikey", "secretkey", "accesskey"];
/// What a message calls a password.
const PASSWORD: &str = "a password";
/// A shorter value is more likely a word of the text than a password.
const MIN_PASSWORD_BYTES: usize = 6;

/// How the header of a key begins, after its dashes.
const KEY_HEADER: &str = "BEGIN ";
/// The most bytes in a header's label, such as `RSA PRIVATE KEY`.
const MAX_LABEL_BYTES: usize = 40;
/// How many bytes after a key's header are taken with it, to tell one key from another.
const KEY_SAMPLE_BYTES: usize = 64;

struct TokenForm {
    prefix: &'static str,
    /// The fewest bytes that follow the prefix in a real token.
    min_body_bytes: usize,
    /// What a message calls such a token.
    kind: &'static str,
}

/// Something in a text that looks like a credential.
struct Credential<'t> {
    /// The byte offset at which it starts.
    start: usize,
    /// A whole token, or the header and first bytes of a key.
    text: &'t str,
    /// What a message calls it.
    kind: &'static str,
}

/// Refuses `text` if it holds a credential that none of the `accepted` texts holds. `place` names
/// `text` in the refusal, which never quotes the credential.
pub(crate) fn check(text: &str, accepted: &[&str], place: &str) -> Result<(), Refusal> {
    refuse_new(credentials(text), text, accepted, place)
}

/// As [`check`], for text that is recorded with nobody looking. It also refuses [`passwords`].
pub(crate) fn check_with_passwords(
    text: &str,
    accepted: &[&str],
    place: &str,
) -> Result<(), Refusal> {
    refuse_new(credentials(text).chain(passwords(text)), text, accepted, place)
}

fn refuse_new<'t>(
    mut all: impl Iterator<Item = Credential<'t>>,
    text: &str,
    accepted: &[&str],
    place: &str,
) -> Result<(), Refusal> {
    let is_accepted = |found: &Credential| accepted.iter().any(|known| known.contains(found.text));
    let Some(found) = all.find(|found| !is_accepted(found)) else { return Ok(()) };
    let mut place = place.to_owned();
    if text.contains('\n') {
        let line = text[..found.start].matches('\n').count() + 1;
        place += &format!(", line {line},");
    }
    let hint = if found.kind == PASSWORD {
        "Take it out. If it is no secret, `planlog save` records it."
    } else {
        "Take it out and run the command again. If it is no secret, add `--not-a-secret`."
    };
    Err(Code::Credential.because(format!("{place} holds what looks like {}", found.kind), hint))
}

/// `text` with each credential in it replaced, for callers that may not refuse.
pub(crate) fn mask(text: &str) -> String {
    let mut masked = String::new();
    let mut copied_up_to = 0;
    for found in credentials(text) {
        // This one lies inside a credential that is masked already.
        if found.start < copied_up_to {
            continue;
        }
        masked += &text[copied_up_to..found.start];
        masked += MASK;
        let length = if found.text.starts_with(KEY_HEADER) {
            whole_key_length(&text[found.start..])
        } else {
            found.text.len()
        };
        copied_up_to = found.start + length;
    }
    masked + &text[copied_up_to..]
}

/// As [`mask`], for text that is recorded with nobody looking. It also replaces [`passwords`].
pub(crate) fn mask_with_passwords(text: &str) -> String {
    let text = mask(text);
    let mut masked = String::new();
    let mut copied_up_to = 0;
    for found in passwords(&text) {
        masked += &text[copied_up_to..found.start];
        masked += MASK;
        copied_up_to = found.start + found.text.len();
    }
    masked + &text[copied_up_to..]
}

/// What is a password only by its place: in an address, after `Bearer`, or as the value of a name
/// like `DB_PASSWORD`. They are in order, and none overlap.
fn passwords(text: &str) -> Vec<Credential<'_>> {
    let mut found = Vec::new();
    let mut searched_up_to = 0;
    for (index, sign) in text.match_indices([':', '=', ' ']) {
        if index < searched_up_to {
            continue;
        }
        let (before, after) = (&text[..index], &text[index + 1..]);
        let password = match sign {
            ":" if after.starts_with("//") => password_in_address(after),
            " " if before.ends_with("Bearer") => literal_value(after),
            ":" | "=" if ends_in_secret_name(before) => literal_value(after),
            _ => None,
        };
        if let Some(password) = password {
            let start = index + 1 + password.start;
            searched_up_to = index + 1 + password.end;
            found.push(Credential { start, text: &after[password], kind: PASSWORD });
        }
    }
    found
}

/// Where the password is in an `address` that begins `//user:password@host`.
fn password_in_address(address: &str) -> Option<Range<usize>> {
    let authority = address[2..].split(|c: char| c == '/' || c.is_whitespace()).next()?;
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    let start = "//".len() + user.len() + 1;
    let is_literal = !password.is_empty() && !password.starts_with(['$', '<', '{', '[']);
    is_literal.then_some(start..start + password.len())
}

fn ends_in_secret_name(text: &str) -> bool {
    let text = text.trim_end_matches([' ', '"', '\'', '`', '*']);
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let name = text.rsplit(|c| !is_in_name(c)).next().unwrap_or_default();
    let name = name.replace(['_', '-'], "").to_lowercase();
    SECRET_NAMES.iter().any(|ending| name.ends_with(ending))
}

/// Where the value at the start of `text` is, if it has a digit and is neither code nor a placeholder.
fn literal_value(text: &str) -> Option<Range<usize>> {
    let rest = text.trim_start_matches([' ', '"', '\'', '`', '*']);
    let value = rest.split(|c: char| c.is_whitespace() || "\"'`".contains(c)).next()?;
    let value = value.trim_end_matches([',', ';', '.', ')']);
    let is_literal = value.len() >= MIN_PASSWORD_BYTES
        && value.contains(|c: char| c.is_ascii_digit())
        && !value.starts_with(['$', '/', ':'])
        && !value.contains(['(', '<', '[', '{']);
    let start = text.len() - rest.len();
    is_literal.then_some(start..start + value.len())
}

/// How far the key reaches with which `text` begins: to its footer, or else to the end of the JSON
/// string that it is in, or else to the end of the text.
fn whole_key_length(text: &str) -> usize {
    text.find("-----END").or_else(|| text.find('"')).unwrap_or(text.len())
}

/// The credentials in `text`, in order. One may start inside another.
fn credentials(text: &str) -> impl Iterator<Item = Credential<'_>> {
    let starts = (0..text.len()).filter(|&index| starts_word(text.as_bytes(), index));
    starts.filter_map(|start| token_at(text, start).or_else(|| private_key_at(text, start)))
}

/// Whether the byte at `index` is the first letter of a word.
fn starts_word(bytes: &[u8], index: usize) -> bool {
    if !bytes[index].is_ascii_alphabetic() {
        return false;
    }
    match &bytes[..index] {
        // In an event, a token at the start of a line follows the letter of an escape such as `\n`.
        [] | [.., b'\\', b'n' | b't' | b'r'] => true,
        [.., previous] => !previous.is_ascii_alphanumeric(),
    }
}

fn token_at(text: &str, start: usize) -> Option<Credential<'_>> {
    let rest = &text[start..];
    // This runs for every word, and comparing one byte first rules out most prefixes cheaply.
    let first_byte = rest.as_bytes()[0];
    let form = TOKEN_FORMS
        .iter()
        .find(|form| form.prefix.as_bytes()[0] == first_byte && rest.starts_with(form.prefix))?;
    let body = form.body_at_start_of(&rest[form.prefix.len()..]);
    if body.len() < form.min_body_bytes || !form.looks_random(body) || !form.has_shape(body) {
        return None;
    }
    Some(Credential { start, text: &rest[..form.prefix.len() + body.len()], kind: form.kind })
}

impl TokenForm {
    const fn new(prefix: &'static str, min_body_bytes: usize, kind: &'static str) -> Self {
        Self { prefix, min_body_bytes, kind }
    }

    /// The characters at the start of `text` that such a token can have after its prefix.
    fn body_at_start_of<'t>(&self, text: &'t str) -> &'t str {
        let punctuation: &[u8] = if self.prefix == WEB_TOKEN_PREFIX { b"-_." } else { b"-_" };
        let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || punctuation.contains(byte);
        let length = text.bytes().take(MAX_BODY_BYTES).take_while(is_allowed).count();
        &text[..length]
    }

    fn looks_random(&self, body: &str) -> bool {
        // A Slack token may consist of short groups of digits.
        if self.prefix.starts_with("xox") && body.bytes().any(|byte| byte.is_ascii_digit()) {
            return true;
        }
        body.split(['-', '_', '.']).any(|run| run.len() >= RANDOM_RUN)
    }

    fn has_shape(&self, body: &str) -> bool {
        match self.prefix {
            WEB_TOKEN_PREFIX => {
                let parts: Vec<_> = body.split('.').collect();
                let [_header, claims, signature, ..] = parts[..] else { return false };
                claims.starts_with(WEB_TOKEN_PREFIX) && !signature.is_empty()
            }
            "AKIA" | "ASIA" => !body.contains(char::is_lowercase),
            _ => true,
        }
    }
}

fn private_key_at(text: &str, start: usize) -> Option<Credential<'_>> {
    let after_begin = text[start..].strip_prefix(KEY_HEADER)?;
    let is_in_label = |byte: &u8| byte.is_ascii_uppercase() || *byte == b' ';
    let label_length = after_begin.bytes().take(MAX_LABEL_BYTES).take_while(is_in_label).count();
    let (label, after_label) = after_begin.split_at(label_length);
    let key = after_label.strip_prefix("-----")?;
    // A header that ends a code span is only being talked about.
    if !label.contains("PRIVATE KEY") || key.starts_with('`') {
        return None;
    }
    let key_start = text.len() - key.len();
    let end = key_start + key.floor_char_boundary(KEY_SAMPLE_BYTES);
    Some(Credential { start, text: &text[start..end], kind: "a private key" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_found_wherever_they_stand() {
        let random = "a1B2".repeat(10);
        for text in [
            format!("token=ghp_{random}"),
            format!(r"first\nsk-ant-api03-{random}"),
            format!("日本語AKIA{}", "A1".repeat(8)),
            format!("Bearer eyJ{random}.eyJ{random}.{random}"),
            format!("-----BEGIN RSA {}-----\n{random}", "PRIVATE KEY"),
        ] {
            let refusal = check(&text, &[], "it").unwrap_err();
            assert!(refusal.code == Code::Credential && !refusal.message.contains(&random));
            assert_eq!(check(&text, &[&text], "it"), Ok(()));
        }
    }

    #[test]
    fn passwords_are_masked_by_their_place() {
        for (text, masked) in [
            ("postgres://app:p@ss@db:5432/x", "postgres://app:[masked]@db:5432/x"),
            ("Set `DB_PASSWORD=hunter22`.", "Set `DB_PASSWORD=[masked]`."),
            (r#"{"apiKey": "9f8e7d6c", "a": 1}"#, r#"{"apiKey": "[masked]", "a": 1}"#),
            ("**Secret:** süß-1234, then", "**Secret:** [masked], then"),
            ("Authorization: Bearer abc123def", "Authorization: Bearer [masked]"),
        ] {
            assert_eq!(mask_with_passwords(text), masked);
        }
        let harmless = "https://host:8080/a@b token: String, secret = sha256(key), \
                        PASSWORD=$PASS_1, Token::Utf8Text, password: Vec<u8>, ssh://git@host";
        assert_eq!(mask_with_passwords(harmless), harmless);
    }

    #[test]
    fn talk_of_credentials_is_not_one() {
        for text in [
            "task-1 and the risk-assessment-for-every-quarter-of-2027",
            "sk-learn-based-classifier-for-the-second-pipeline",
            "tokens start with ghp_ or AKIA, keys with `-----BEGIN PRIVATE KEY-----`",
            "npm_config_registry_for_the_second_mirror_of_packages, -----BEGIN CERTIFICATE-----",
        ] {
            assert_eq!(check(text, &[], "it"), Ok(()), "{text}");
        }
    }
}
