//! Makes and judges SSH signatures as git does, with git's settings.

use std::path::PathBuf;
use std::process::Output;

use planlog_format::Timestamp;
use planlog_workflow::Code;
use tempfile::NamedTempFile;

use super::Env;
use super::git::Git;
use super::program::{self, scratch_file};
use crate::error::{Error, ErrorKind, Result};

/// Keeps a seal from passing for a signature of anything else, and the reverse.
const NAMESPACE: &str = "planlog";

/// Whose signatures count, and the program that makes and checks them.
pub(crate) struct Signers {
    /// `ssh-keygen`, or git's `gpg.ssh.program`.
    program: String,
    /// The contents of the allowed-signers file, if there is one.
    allowed: Option<Vec<u8>>,
    /// Git's `gpg.ssh.revocationFile`.
    revocations: Option<PathBuf>,
}

/// Why a seal's signature does not count.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Rejection {
    #[error("its seal is not a signature of the events before it")]
    Unsound,
    #[error("its seal was made with a key that is not an allowed signer's")]
    Unlisted,
    #[error("its seal was made outside its key's `valid-after` and `valid-before`")]
    OutOfTime,
    #[error(
        "its seal was made with a key whose `namespaces=` in the allowed signers lacks planlog"
    )]
    OtherNamespace,
    #[error("its seal was made with a key that git's gpg.ssh.revocationFile revokes")]
    Revoked,
}

impl Signers {
    pub fn new(env: &Env, allowed: Option<Vec<u8>>) -> Result<Self> {
        let mut signers = Self { program: "ssh-keygen".into(), allowed, revocations: None };
        if env.repo.tree.is_none() {
            return Ok(signers);
        }
        let checkout = &env.repo.checkout;
        let git = Git::at(checkout);
        if let Some(program) = git.setting("gpg.ssh.program")? {
            let is_path = program.contains(std::path::is_separator);
            signers.program =
                if is_path { checkout.join(program).display().to_string() } else { program };
        }
        if let Some(file) = git.setting("gpg.ssh.revocationFile")? {
            let path = checkout.join(&file);
            // `ssh-keygen` would take every key for revoked if it could not read the file.
            match std::fs::File::open(&path) {
                Ok(_) => signers.revocations = Some(path),
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => env.notice(format!(
                    "Warning: git's gpg.ssh.revocationFile, {file}, is missing, so no key counts as revoked."
                )),
                Err(error) => return Err(Error::io(&path)(error)),
            }
        }
        Ok(signers)
    }

    /// Signs `message`. As in git's setting, `key` is a file's path, or a public key whose private
    /// half is in the SSH agent.
    pub fn sign(&self, message: &str, key: &str) -> Result<String> {
        // Git gives the message as a file, so other signing programs may take it in no other way.
        let folder = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
        let message_path = folder.path().join("seal");
        std::fs::write(&message_path, message).map_err(Error::io(&message_path))?;
        let message_argument = message_path.to_string_lossy();

        let public_key =
            if key.starts_with("ssh-") { Some(key) } else { key.strip_prefix("key::") };
        let key_file = public_key.map(|key| scratch_file(key.as_bytes())).transpose()?;
        let mut arguments = vec!["sign", "-n", NAMESPACE, "-f"];
        match &key_file {
            Some(file) => arguments.extend([path_of(file), "-U"]),
            None => arguments.push(key),
        }
        arguments.push(&message_argument);
        let output = self.run(&arguments, "")?;
        if !output.status.success() {
            let message = format!("{} could not sign: {}", self.program, complaint(&output));
            return Err(Error::new(Code::Invalid, message, "Check the key, then try again."));
        }
        let signature_path = message_path.with_extension("sig");
        std::fs::read_to_string(&signature_path).map_err(Error::io(&signature_path))
    }

    /// Judges a signature that was made `at` some time. The inner result names the signer, if there
    /// is an allowed-signers file. The outer error is for a check that could not be made.
    pub fn judge(
        &self,
        message: &str,
        signature: &str,
        at: Timestamp,
    ) -> Result<Result<Option<String>, Rejection>> {
        let signature_file = scratch_file(signature.as_bytes())?;
        let signed = Signed { message, signature: path_of(&signature_file), at };
        let output = self.run(&signed.check_arguments(), message)?;
        match output.status.code() {
            Some(0) => {}
            // This is how `ssh-keygen` says no. Windows shows the status as -1.
            Some(255 | -1) => return Ok(Err(Rejection::Unsound)),
            _ => {
                let message =
                    format!("{} could not check a seal: {}", self.program, complaint(&output));
                let hint = "Install OpenSSH 8.2 or later, or correct git's gpg.ssh.program.";
                return Err(Error::new(Code::Io, message, hint));
            }
        }
        if let Some(allowed) = &self.allowed {
            return Ok(self.signer_among(allowed, &signed)?.map(Some));
        }
        if self.revocations.is_some() && self.is_revoked(&signed)? {
            return Ok(Err(Rejection::Revoked));
        }
        Ok(Ok(None))
    }

    /// The first principal in `allowed` who may have made the signature.
    fn signer_among(&self, allowed: &[u8], signed: &Signed) -> Result<Result<String, Rejection>> {
        let allowed_file = scratch_file(allowed)?;
        let mut common = vec!["-f", path_of(&allowed_file), "-s", signed.signature];
        // A key's time limits apply to when it signed. Saying when takes OpenSSH 9.1, so that is
        // left out where no key can have a limit.
        let digits = signed.at.to_second().to_string().replace(['-', ':', 'T'], "");
        let time = format!("-Overify-time={digits}");
        let text = String::from_utf8_lossy(allowed).to_lowercase();
        if ["valid-after", "valid-before", "cert-authority"].iter().any(|word| text.contains(word))
        {
            common.push(&time);
        }

        let found = self.run(&[&["find-principals"], &common[..]].concat(), "")?;
        if !found.status.success() {
            let said = complaint(&found);
            if said.contains("verify-time") {
                let message = format!("{} cannot judge a key's time limits", self.program);
                return Err(Error::new(Code::Io, message, "Install OpenSSH 9.1 or later."));
            }
            let is_out_of_time = said.contains("expired") || said.contains("not yet valid");
            return Ok(Err(if is_out_of_time {
                Rejection::OutOfTime
            } else {
                Rejection::Unlisted
            }));
        }
        let mut rejection = Rejection::Unlisted;
        for principal in String::from_utf8_lossy(&found.stdout).lines() {
            let verify = [&["verify", "-n", NAMESPACE, "-I", principal], &common[..]].concat();
            let output = self.run(&verify, signed.message)?;
            if !output.status.success() {
                if complaint(&output).contains("namespace") {
                    rejection = Rejection::OtherNamespace;
                }
                continue;
            }
            if let Some(path) = &self.revocations {
                let path = path.to_string_lossy();
                let unrevoked = [&verify[..], &["-r", &path]].concat();
                if !self.run(&unrevoked, signed.message)?.status.success() {
                    return Ok(Err(Rejection::Revoked));
                }
            }
            return Ok(Ok(principal.into()));
        }
        Ok(Err(rejection))
    }

    /// `ssh-keygen` looks for revocations only among allowed signers, so this allows the
    /// signature's own key.
    fn is_revoked(&self, signed: &Signed) -> Result<bool> {
        let arguments = [&signed.check_arguments()[..], &["-Oprint-pubkey"]].concat();
        let output = self.run(&arguments, signed.message)?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let allowed = format!("anyone {}\n", printed.lines().last().unwrap_or_default());
        Ok(self.signer_among(allowed.as_bytes(), signed)? == Err(Rejection::Revoked))
    }

    fn run(&self, arguments: &[&str], input: &str) -> Result<Output> {
        let arguments = [&["-Y"], arguments].concat();
        program::run(&self.program, &arguments, input.as_bytes()).map_err(|error| {
            let error = std::io::Error::new(error.kind(), format!("{}: {error}", self.program));
            ErrorKind::KeygenNotStarted(error).into()
        })
    }
}

/// A message and its signature.
struct Signed<'a> {
    message: &'a str,
    /// The path of a file that holds the signature.
    signature: &'a str,
    at: Timestamp,
}

impl Signed<'_> {
    /// The arguments that ask whether the signature fits, whoever made it.
    fn check_arguments(&self) -> [&str; 5] {
        ["check-novalidate", "-n", NAMESPACE, "-s", self.signature]
    }
}

fn complaint(output: &Output) -> String {
    String::from_utf8_lossy(output.stderr.trim_ascii()).into_owned()
}

fn path_of(file: &NamedTempFile) -> &str {
    file.path().to_str().unwrap_or_default()
}
