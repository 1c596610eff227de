//! Signs a plan's heads.

use std::path::Path;

use planlog_workflow::{Code, Command};

use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::env::program::scratch_file;
use crate::error::{Error, Result};
use crate::name::PlanName;
use crate::open::{Ledger, Target};
use crate::queries::seals::{NAMESPACE, SealCheck, VerifyOptions, keygen, path};
use crate::write::{Outcome, Request};

impl Ledger {
    /// Signs the plan's heads. No lock is held meanwhile, since a key may ask for its passphrase.
    pub fn seal(
        &self,
        name: Option<&PlanName>,
        key: Option<&Path>,
        writer: &Writer,
    ) -> Result<Outcome> {
        let status = self.status(&Target::now(name.cloned()))?;
        let position = &status.summary.position;
        let key = match key {
            Some(path) => Some(path.display().to_string()),
            None => Git::at(&self.env.repo.checkout).setting("user.signingkey")?,
        };
        let Some(key) = key else {
            let hint = "Give `--signing-key FILE`, or set git's user.signingkey to an SSH key.";
            return Err(Error::new(Code::NotFound, "no signing key is set", hint));
        };
        // Git's setting may be a public key itself, whose other half is in the SSH agent.
        let literal = key.strip_prefix("key::").or(key.starts_with("ssh-").then_some(&key));
        let literal = literal.map(|key| scratch_file(key.as_bytes())).transpose()?;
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
        self.write(Some(&status.name), &Writer { expect, ..writer.clone() }, &request)
    }
}
