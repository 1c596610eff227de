//! Makes a seal: an SSH signature of a plan's heads, stored as an event.

use std::path::Path;

use planlog_workflow::{Code, Command};

use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::name::PlanName;
use crate::open::{Ledger, Target};
use crate::queries::seals::{VerifyOptions, message_for};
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
        let signers = self.signers(&VerifyOptions::default())?;
        let message = message_for(&position.heads);
        let signature = signers.sign(&message, &key)?;
        if let Err(rejection) = signers.judge(&message, &signature, self.env.now())? {
            let message = format!("nothing was sealed, since `verify` would say: {rejection}");
            let hint = "Use another key, or have the allowed-signers file allow this one.";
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
