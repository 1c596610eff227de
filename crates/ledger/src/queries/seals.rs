//! Checks seals: SSH signatures over a plan's heads, made by `ssh-keygen -Y`, as git does.

use std::path::PathBuf;

use planlog_format::EventId;
use planlog_workflow::{Action, Code, Event};
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::env::git::Git;
use crate::env::program::{self, scratch_file};
use crate::error::{Error, ErrorKind, Result};
use crate::open::Ledger;
use crate::text::input::read_input;

/// Keeps a seal from passing for a signature of anything else, and the reverse.
pub(crate) const NAMESPACE: &str = "planlog";

/// Whom and what `verify` and `audit` trust. By default, that is the checkout's own settings.
#[derive(Clone, Debug, Default)]
pub struct VerifyOptions {
    /// A git revision that is trusted. The policy and the signers then come from it, and not from
    /// the checkout.
    pub since: Option<String>,
    /// An allowed-signers file, instead of the one that the settings name.
    pub signers: Option<PathBuf>,
}

/// One seal, and what its check found.
#[derive(Clone, Debug, Serialize)]
pub struct SealCheck {
    /// The number of the seal's event, counted from 1.
    pub n: usize,
    /// Who made the seal. It is absent if no allowed-signers file vouches for the key.
    pub signer: Option<String>,
    /// Why the seal does not hold. It is absent for a sound one.
    pub problem: Option<String>,
    #[serde(skip)]
    heads: Vec<EventId>,
    #[serde(skip)]
    signature: String,
}

impl Ledger {
    /// The id of the commit that [`VerifyOptions::since`] names.
    pub(crate) fn trusted_commit(&self, options: &VerifyOptions) -> Result<Option<String>> {
        let Some(revision) = &options.since else { return Ok(None) };
        if self.env.repo.tree.is_some()
            && let Some(commit) = Git::at(&self.env.repo.checkout).commit(revision)?
        {
            return Ok(Some(commit));
        }
        let hint = "Name a commit that this clone has. A shallow clone may need `git fetch` first.";
        Err(Error::new(Code::NotFound, format!("git knows no commit `{revision}` here"), hint))
    }

    /// The contents of the allowed-signers file that the options name, or else `planlog.toml`, or
    /// else git's own setting. A file that a setting names, and that is missing, allows nobody.
    pub(crate) fn signers(&self, options: &VerifyOptions) -> Result<Option<Vec<u8>>> {
        if let Some(file) = &options.signers {
            return read_input(file).map(Some);
        }
        let commit = self.trusted_commit(options)?;
        if let Some(file) = self.env.settings(commit.as_deref())?.audit.signers {
            let signers = self.env.repository_file(&file, commit.as_deref())?;
            return Ok(Some(signers.unwrap_or_default()));
        }
        if self.env.repo.tree.is_none() {
            return Ok(None);
        }
        let checkout = &self.env.repo.checkout;
        let Some(file) = Git::at(checkout).setting("gpg.ssh.allowedSignersFile")? else {
            return Ok(None);
        };
        match read_input(&checkout.join(file)) {
            Ok(signers) => Ok(Some(signers)),
            Err(error) if error.code() == Code::NotFound => Ok(Some(Vec::new())),
            Err(error) => Err(error),
        }
    }
}

impl SealCheck {
    pub(crate) fn unchecked(n: usize, heads: Vec<EventId>, signature: String) -> Self {
        Self { n, signer: None, problem: None, heads, signature }
    }

    /// The seals among `events`, not yet checked.
    pub(crate) fn all(events: &[Event]) -> Vec<Self> {
        let mut seals = Vec::new();
        for (number, event) in (1..).zip(events) {
            if let Some(Action::Sealed { signature }) = event.action() {
                seals.push(Self::unchecked(
                    number,
                    event.entry.parents().into(),
                    signature.clone(),
                ));
            }
        }
        seals
    }

    /// Fills in `problem` and `signer`. Without `signers`, a sound signature by any key passes.
    pub(crate) fn check(&mut self, signers: Option<&[u8]>) -> Result<()> {
        let signature_file = scratch_file(self.signature.as_bytes())?;
        let signature = path_argument(&signature_file);
        let arguments = ["check-novalidate", "-n", NAMESPACE, "-s", signature];
        if ssh_keygen(&arguments, &self.heads)?.is_err() {
            self.problem = Some("its seal is not a signature of the events before it".into());
            return Ok(());
        }
        let Some(signers) = signers else { return Ok(()) };
        self.signer = self.allowed_signer(signature, signers)?;
        if self.signer.is_none() {
            self.problem =
                Some("its seal was made with a key that is not an allowed signer's".into());
        }
        Ok(())
    }

    /// The first principal in `signers` who may have made the signature in the file `signature`.
    fn allowed_signer(&self, signature: &str, signers: &[u8]) -> Result<Option<String>> {
        let signers_file = scratch_file(signers)?;
        let signers = path_argument(&signers_file);
        let find = ["find-principals", "-f", signers, "-s", signature];
        let principals = ssh_keygen(&find, &self.heads)?.unwrap_or_default();
        let mut allowed = None;
        for principal in principals.lines() {
            let verify =
                ["verify", "-n", NAMESPACE, "-f", signers, "-I", principal, "-s", signature];
            if ssh_keygen(&verify, &self.heads)?.is_ok() && allowed.is_none() {
                allowed = Some(principal.to_owned());
            }
        }
        Ok(allowed)
    }
}

/// Runs `ssh-keygen -Y` on the message for these heads. The inner result is the program's output,
/// or its complaint. The outer error is for a program that could not be started.
pub(crate) fn ssh_keygen(arguments: &[&str], heads: &[EventId]) -> Result<Result<String, String>> {
    let mut message = String::new();
    for head in heads {
        message += &format!("{head}\n");
    }
    let arguments = [&["-Y"], arguments].concat();
    let output = program::run("ssh-keygen", &arguments, message.as_bytes())
        .map_err(ErrorKind::KeygenNotStarted)?;
    if output.status.success() {
        Ok(Ok(String::from_utf8_lossy(&output.stdout).into_owned()))
    } else {
        Ok(Err(String::from_utf8_lossy(output.stderr.trim_ascii()).into_owned()))
    }
}

/// A scratch file's path, as an argument for `ssh-keygen`.
pub(crate) fn path_argument(file: &NamedTempFile) -> &str {
    file.path().to_str().unwrap_or_default()
}
