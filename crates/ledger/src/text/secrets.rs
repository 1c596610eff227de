//! Recognises text that is plainly a credential. A log is shared and only grows, so such text is
//! refused before it gets in.

use planlog_workflow::{Code, Refusal};

/// A prefix, the fewest token characters that follow it, and whose it is.
const TOKENS: [(&str, usize, &str); 22] = [
    ("ghp_", 30, "a GitHub token"),
    ("gho_", 30, "a GitHub token"),
    ("ghu_", 30, "a GitHub token"),
    ("ghs_", 30, "a GitHub token"),
    ("ghr_", 30, "a GitHub token"),
    ("github_pat_", 30, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("AKIA", 16, "an AWS access key"),
    ("ASIA", 16, "an AWS access key"),
    ("AIza", 35, "a Google API key"),
    ("sk-", 20, "an API key"),
    ("sk_live_", 16, "a Stripe key"),
    ("rk_live_", 16, "a Stripe key"),
    ("xoxb-", 20, "a Slack token"),
    ("xoxp-", 20, "a Slack token"),
    ("xoxa-", 20, "a Slack token"),
    ("xoxr-", 20, "a Slack token"),
    ("xoxs-", 20, "a Slack token"),
    ("npm_", 36, "an npm token"),
    ("pypi-AgE", 50, "a PyPI token"),
    ("hf_", 34, "a Hugging Face token"),
    ("eyJ", 10, "a signed web token"),
];
/// A token has an unbroken run of letters and digits this long; a hyphenated phrase does not.
const RANDOM_RUN: usize = 16;

/// Refuses `text` if it holds a credential that `accepted` does not. `place` names the text.
pub(crate) fn check(text: &str, accepted: &[&str], place: &str) -> Result<(), Refusal> {
    let mut found = credentials(text);
    let Some((start, _, kind)) =
        found.find(|(_, token, _)| !accepted.iter().any(|t| t.contains(token)))
    else {
        return Ok(());
    };
    let line = text[..start].matches('\n').count() + 1;
    let line = if text.contains('\n') { format!(", line {line},") } else { String::new() };
    let hint = "Take it out and run the command again. If it is no secret, add `--not-a-secret`.";
    Err(Code::Credential.because(format!("{place}{line} holds what looks like {kind}"), hint))
}

/// `text` with each credential in it replaced, for callers that may not refuse.
pub(crate) fn mask(text: &str) -> String {
    let (mut masked, mut done) = (String::new(), 0);
    for (start, token, _) in credentials(text) {
        let rest = &text[start..];
        // Only the header of a key is recognised, so all of it up to its footer goes.
        let key = || rest.find("-----END").or(rest.find('"')).unwrap_or(rest.len());
        if start >= done {
            masked.extend([&text[done..start], "[masked]"]);
            done = start + if token.starts_with("BEGIN ") { key() } else { token.len() };
        }
    }
    masked + &text[done..]
}

/// Where each credential starts, its text, and its kind.
fn credentials(text: &str) -> impl Iterator<Item = (usize, &str, &'static str)> {
    let bytes = text.as_bytes();
    // In an event, a token at the start of a line follows the letter of an escape such as `\n`.
    let starts_word = move |&index: &usize| match &bytes[..index] {
        [.., b'\\', b'n' | b't' | b'r'] => true,
        before => before.last().is_none_or(|byte| !byte.is_ascii_alphanumeric()),
    };
    let starts = (0..bytes.len()).filter(|&i| bytes[i].is_ascii_alphabetic()).filter(starts_word);
    starts.filter_map(|start| {
        let (length, kind) = token(&text[start..]).or_else(|| private_key(&text[start..]))?;
        Some((start, &text[start..start + length], kind))
    })
}

fn token(text: &str) -> Option<(usize, &'static str)> {
    let starts =
        |prefix: &str| text.bytes().next() == prefix.bytes().next() && text.starts_with(prefix);
    let &(prefix, least, kind) = TOKENS.iter().find(|(prefix, ..)| starts(prefix))?;
    let is_web_token = prefix == "eyJ";
    let belongs =
        |c: &u8| c.is_ascii_alphanumeric() || b"-_".contains(c) || (is_web_token && *c == b'.');
    let body = &text[prefix.len()..];
    let body = &body[..body.bytes().take(4096).take_while(belongs).count()];
    let is_random = body.split(['-', '_', '.']).any(|run| run.len() >= RANDOM_RUN);
    let has_shape = match prefix {
        "eyJ" => {
            matches!(body.split('.').collect::<Vec<_>>()[..], [_, claims, sign, ..] if claims.starts_with("eyJ") && !sign.is_empty())
        }
        "AKIA" | "ASIA" => !body.contains(char::is_lowercase),
        _ => true,
    };
    let is_random =
        is_random || prefix.starts_with("xox") && body.contains(|c: char| c.is_ascii_digit());
    (body.len() >= least && is_random && has_shape).then_some((prefix.len() + body.len(), kind))
}

/// The header of a key, unless it is only being named in a code span.
fn private_key(text: &str) -> Option<(usize, &'static str)> {
    let rest = text.strip_prefix("BEGIN ")?;
    let label = rest.bytes().take(40).take_while(|c| c.is_ascii_uppercase() || *c == b' ').count();
    let after = rest[label..].strip_prefix("-----").filter(|after| !after.starts_with('`'))?;
    let length = text.len() - after.len() + after.floor_char_boundary(64);
    rest[..label].contains("PRIVATE KEY").then_some((length, "a private key"))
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
