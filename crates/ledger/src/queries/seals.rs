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

/// What a check is held to.
#[derive(Clone, Debug, Default)]
pub struct VerifyOptions {
    /// A revision that is trusted. Policy and signers then come from it, not from the checkout.
    pub since: Option<String>,
    /// An allowed-signers file, instead of the one that the settings name.
    pub signers: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SealCheck {
    /// The number of the seal's event.
    pub n: usize,
    /// Absent if no allowed-signers file vouches for the key.
    pub signer: Option<String>,
    pub problem: Option<String>,
    #[serde(skip)]
    pub(crate) heads: Vec<EventId>,
    #[serde(skip)]
    pub(crate) signature: String,
}

impl Ledger {
    pub(crate) fn base_commit(&self, options: &VerifyOptions) -> Result<Option<String>> {
        let find = |revision: &String| {
            let git = Git::at(&self.env.repo.checkout);
            let commit = if self.env.repo.tree.is_some() { git.commit(revision)? } else { None };
            commit.ok_or_else(|| {
                let hint = "Name a commit that this clone has. A shallow clone may need `git fetch` first.";
                Error::new(Code::NotFound, format!("git knows no commit `{revision}` here"), hint)
            })
        };
        options.since.as_ref().map(find).transpose()
    }

    /// The allowed signers: from the flag, else `planlog.toml`, else git's own setting.
    pub(crate) fn signers(&self, options: &VerifyOptions) -> Result<Option<Vec<u8>>> {
        if let Some(file) = &options.signers {
            return read_input(file).map(Some);
        }
        let commit = self.base_commit(options)?;
        match self.env.settings(commit.as_deref())?.audit.signers {
            // A file that is named but missing allows nobody.
            Some(file) => {
                Ok(Some(self.env.repository_file(&file, commit.as_deref())?.unwrap_or_default()))
            }
            None if self.env.repo.tree.is_none() => Ok(None),
            None => {
                let file =
                    Git::at(&self.env.repo.checkout).setting("gpg.ssh.allowedSignersFile")?;
                match file.map(|file| read_input(&self.env.repo.checkout.join(file))) {
                    Some(Err(error)) if error.code() == Code::NotFound => Ok(Some(Vec::new())),
                    read => read.transpose(),
                }
            }
        }
    }
}

impl SealCheck {
    /// The seals among `events`, not yet checked.
    pub(crate) fn all(events: &[Event]) -> Vec<Self> {
        let seal = |(n, event): (usize, &Event)| match event.action()? {
            Action::Sealed { signature } => {
                let (heads, signature) = (event.entry.parents().into(), signature.clone());
                Some(Self { n, signer: None, problem: None, heads, signature })
            }
            _ => None,
        };
        (1..).zip(events).filter_map(seal).collect()
    }

    pub(crate) fn check(&mut self, signers: Option<&[u8]>) -> Result<()> {
        let signature = scratch_file(self.signature.as_bytes())?;
        let run = |arguments: &[&str]| {
            keygen(&[arguments, &["-s", path(&signature)]].concat(), &self.heads)
        };
        if run(&["check-novalidate", "-n", NAMESPACE])?.is_err() {
            self.problem = Some("its seal is not a signature of the events before it".into());
        } else if let Some(signers) = signers.map(scratch_file).transpose()? {
            let principals = run(&["find-principals", "-f", path(&signers)])?.unwrap_or_default();
            let mut allowed = None;
            for principal in principals.lines() {
                if run(&["verify", "-n", NAMESPACE, "-f", path(&signers), "-I", principal])?.is_ok()
                {
                    allowed = allowed.or(Some(principal.to_owned()));
                }
            }
            self.problem = allowed
                .is_none()
                .then(|| "its seal was made with a key that is not an allowed signer's".into());
            self.signer = allowed;
        }
        Ok(())
    }
}

/// Runs `ssh-keygen -Y` on the message for these heads. It gives its output, or its complaint.
pub(crate) fn keygen(arguments: &[&str], heads: &[EventId]) -> Result<Result<String, String>> {
    let message: String = heads.iter().map(|head| format!("{head}\n")).collect();
    let arguments = [&["-Y"], arguments].concat();
    let output = program::run("ssh-keygen", &arguments, message.as_bytes())
        .map_err(ErrorKind::KeygenNotStarted)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(output.stderr.trim_ascii()))
    })
}

pub(crate) fn path(file: &NamedTempFile) -> &str {
    file.path().to_str().unwrap_or_default()
}
