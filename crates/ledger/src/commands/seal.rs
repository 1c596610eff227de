//! Makes a seal: an SSH signature of a plan's heads, stored as an event.

use std::path::Path;

use planlog_format::EventId;
use planlog_workflow::{Code, Command};

use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::env::program::scratch_file;
use crate::error::{Error, Result};
use crate::name::PlanName;
use crate::open::{Ledger, Target};
use crate::queries::seals::{NAMESPACE, SealCheck, VerifyOptions, path_argument, ssh_keygen};
use crate::write::{Outcome, Request};

impl Ledger {
    /// Signs the plan's heads with the SSH key in the file `key`, or else with git's
    /// `user.signingkey`. If there is a list of allowed signers, the key must be on it.
    ///
    /// No lock is held while it signs, since a key may ask for its passphrase. The seal is refused
    /// if the plan has changed meanwhile.
    pub fn seal(
        &self,
        name: Option<&PlanName>,
        key: Option<&Path>,
        writer: &Writer,
    ) -> Result<Outcome> {
        let status = self.status(&Target::now(name.cloned()))?;
        let position = &status.summary.position;
        let key = self.signing_key(key)?;
        let signature = sign(&key, &position.heads)?;

        let mut seal = SealCheck::unchecked(0, position.heads.clone(), signature.clone());
        seal.check(self.signers(&VerifyOptions::default())?.as_deref())?;
        if seal.problem.is_some() {
            let message = "that key is not an allowed signer's, so nothing was sealed";
            let hint = "Use another key, or add this one to the allowed-signers file.";
            return Err(Error::new(Code::NotAllowed, message, hint));
        }
        let expect = writer.expect.clone().or_else(|| Some(position.head_token().to_string()));
        let request = Request::Command(Command::Seal { signature });
        self.write(Some(&status.name), &Writer { expect, ..writer.clone() }, &request)
    }

    fn signing_key(&self, given: Option<&Path>) -> Result<String> {
        if let Some(path) = given {
            return Ok(path.display().to_string());
        }
        Git::at(&self.env.repo.checkout).setting("user.signingkey")?.ok_or_else(|| {
            let hint = "Give `--signing-key FILE`, or set git's user.signingkey to an SSH key.";
            Error::new(Code::NotFound, "no signing key is set", hint)
        })
    }
}

/// As in git's setting, `key` is a file's path, or a public key whose private half is in the SSH
/// agent.
fn sign(key: &str, heads: &[EventId]) -> Result<String> {
    let public_key = if key.starts_with("ssh-") { Some(key) } else { key.strip_prefix("key::") };
    let signed = if let Some(public_key) = public_key {
        let file = scratch_file(public_key.as_bytes())?;
        ssh_keygen(&["sign", "-n", NAMESPACE, "-f", path_argument(&file), "-U"], heads)?
    } else {
        ssh_keygen(&["sign", "-n", NAMESPACE, "-f", key], heads)?
    };
    signed.map_err(|complaint| {
        let message = format!("ssh-keygen could not sign: {complaint}");
        Error::new(Code::Invalid, message, "Check the key, then try again.")
    })
}
