//! Checks seals: SSH signatures over a plan's heads, made by `ssh-keygen -Y`, as git does.

use std::path::PathBuf;

use planlog_format::{EventId, Timestamp};
use planlog_workflow::{Action, Code, Event};
use serde::Serialize;

use crate::env::git::Git;
use crate::env::ssh::Signers;
use crate::error::{Error, Result};
use crate::open::Ledger;
use crate::text::input::read_input;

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
    #[serde(skip)]
    at: Timestamp,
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

    /// Whose seals count.
    pub(crate) fn signers(&self, options: &VerifyOptions) -> Result<Signers> {
        Signers::new(&self.env, self.allowed_signers(options)?)
    }

    /// The contents of the allowed-signers file that the options name, or else `planlog.toml`, or
    /// else git's own setting. A file that a setting names, and that is missing, allows nobody.
    fn allowed_signers(&self, options: &VerifyOptions) -> Result<Option<Vec<u8>>> {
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
    /// The seals among `events`, not yet checked.
    pub(crate) fn all(events: &[Event]) -> Vec<Self> {
        let mut seals = Vec::new();
        for (number, event) in (1..).zip(events) {
            if let Some((envelope, Action::Sealed { signature })) = event.known() {
                seals.push(Self {
                    n: number,
                    signer: None,
                    problem: None,
                    heads: event.entry.parents().into(),
                    signature: signature.clone(),
                    at: envelope.at,
                });
            }
        }
        seals
    }

    /// Fills in `problem` and `signer`. With no allowed-signers file, a sound signature passes
    /// unless its key is revoked.
    pub(crate) fn check(&mut self, signers: &Signers) -> Result<()> {
        let message = message_for(&self.heads);
        match signers.judge(&message, &self.signature, self.at)? {
            Ok(signer) => self.signer = signer,
            Err(rejection) => self.problem = Some(rejection.to_string()),
        }
        Ok(())
    }
}

/// What a seal signs.
pub(crate) fn message_for(heads: &[EventId]) -> String {
    let mut message = String::new();
    for head in heads {
        message += &format!("{head}\n");
    }
    message
}
