//! Seals: SSH signatures over a plan's heads, made and checked by `ssh-keygen -Y`, as git does.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command as Process;

use planlog_format::EventId;
use planlog_workflow::{Action, Code, Command, Event};
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::env::git::Git;
use crate::env::program;
use crate::{Error, Ledger, Outcome, PlanName, Request, Result, Target, Writer, read_input};

/// Keeps a seal from passing for a signature of anything else, and the reverse.
const NAMESPACE: &str = "planlog";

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
    heads: Vec<EventId>,
    #[serde(skip)]
    signature: String,
}

impl Ledger {
    /// Signs the plan's heads. No lock is held meanwhile, since a key may ask for its passphrase.
    pub fn seal(
        &self,
        name: Option<&PlanName>,
        key: Option<&Path>,
        writer: &Writer,
    ) -> Result<Outcome> {
        let standing = self.standing(&Target::now(name.cloned()))?;
        let position = &standing.summary.position;
        let key = match key {
            Some(path) => Some(path.display().to_string()),
            None => Git::at(&self.repo.checkout).setting("user.signingkey")?,
        };
        let Some(key) = key else {
            let hint = "Give `--signing-key FILE`, or set git's user.signingkey to an SSH key.";
            return Err(Error::new(Code::NotFound, "no signing key is set", hint));
        };
        // Git's setting may be a public key itself, whose other half is in the SSH agent.
        let literal = key.strip_prefix("key::").or(key.starts_with("ssh-").then_some(&key));
        let literal = literal.map(|key| scratch(key.as_bytes())).transpose()?;
        let mut arguments =
            vec!["sign", "-n", NAMESPACE, "-f", literal.as_ref().map_or(&key, |file| path(file))];
        arguments.extend(literal.as_ref().map(|_| "-U"));
        let signature = keygen(&arguments, &position.heads)?.map_err(|problem| {
            Error::new(
                Code::Invalid,
                format!("ssh-keygen could not sign: {problem}"),
                "Check the key, then try again.",
            )
        })?;
        let mut seal = SealCheck {
            n: 0,
            signer: None,
            problem: None,
            heads: position.heads.clone(),
            signature: signature.clone(),
        };
        seal.check(self.signers(&VerifyOptions::default())?.as_deref())?;
        if seal.problem.is_some() {
            let hint = "Use another key, or add this one to the allowed-signers file.";
            return Err(Error::new(
                Code::NotAllowed,
                "that key is not an allowed signer's, so nothing was sealed",
                hint,
            ));
        }
        let expect = writer.expect.clone().or_else(|| Some(position.head_token().to_string()));
        let request = Request::Command(Command::Seal { signature });
        self.write(Some(&standing.name), &Writer { expect, ..writer.clone() }, &request)
    }

    pub(crate) fn base_commit(&self, options: &VerifyOptions) -> Result<Option<String>> {
        let find = |revision: &String| {
            let git = Git::at(&self.repo.checkout);
            let commit = if self.repo.tree.is_some() { git.commit(revision)? } else { None };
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
        match self.settings(commit.as_deref())?.audit.signers {
            // A file that is named but missing allows nobody.
            Some(file) => {
                Ok(Some(self.repository_file(&file, commit.as_deref())?.unwrap_or_default()))
            }
            None if self.repo.tree.is_none() => Ok(None),
            None => {
                let file = Git::at(&self.repo.checkout).setting("gpg.ssh.allowedSignersFile")?;
                match file.map(|file| read_input(&self.repo.checkout.join(file))) {
                    Some(Err(error)) if error.0.code == Code::NotFound => Ok(Some(Vec::new())),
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
        let signature = scratch(self.signature.as_bytes())?;
        let run = |arguments: &[&str]| {
            keygen(&[arguments, &["-s", path(&signature)]].concat(), &self.heads)
        };
        if run(&["check-novalidate", "-n", NAMESPACE])?.is_err() {
            self.problem = Some("its seal is not a signature of the events before it".into());
        } else if let Some(signers) = signers.map(scratch).transpose()? {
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
fn keygen(arguments: &[&str], heads: &[EventId]) -> Result<Result<String, String>> {
    let message: String = heads.iter().map(|head| format!("{head}\n")).collect();
    let ran =
        program::output(Process::new("ssh-keygen").arg("-Y").args(arguments), message.as_bytes());
    let output = ran.map_err(|error| {
        Error::new(
            Code::Io,
            format!("ssh-keygen could not be run: {error}"),
            "Install OpenSSH 8.2 or later.",
        )
    })?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(output.stderr.trim_ascii()))
    })
}

fn scratch(bytes: &[u8]) -> Result<NamedTempFile> {
    let write = || NamedTempFile::new().and_then(|mut file| file.write_all(bytes).map(|()| file));
    write().map_err(Error::io(&std::env::temp_dir()))
}

fn path(file: &NamedTempFile) -> &str {
    file.path().to_str().unwrap_or_default()
}
