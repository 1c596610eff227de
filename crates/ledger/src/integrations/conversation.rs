//! What is remembered of an agent's conversation. It is kept in small files outside the database,
//! so an edit in a conversation that has no plan needs no lock.
//!
//! A failure to write one is not reported: the conversation is then merely not guarded.

use std::fs;
use std::path::{Path, PathBuf};

use planlog_format::{BlobHash, Timestamp};
use planlog_workflow::Code;

use crate::env::Env;
use crate::error::Result;
use crate::name::PlanName;
use crate::open::{Ledger, PlanStatus, Target};

const FOLDER: &str = "conversations";
/// The extension of the file that marks a fork whose parent is still to be found.
const FORK: &str = "fork";
/// The file that says when a hook last saw `doctor` being called, and in which conversation.
const DOCTOR_CALL: &str = "doctor-call.json";
/// How long a person may take to allow that call.
const DOCTOR_CALL_SECONDS: i64 = 600;

impl Ledger {
    /// Makes `name` the plan that governs a conversation, which is known by its host's id for it.
    /// A write does this too, if its [`Writer`](crate::Writer) takes the plan up.
    pub fn bind(&self, conversation: &str, name: &PlanName) {
        if self.bound_name(conversation).as_ref() != Some(name) {
            put(&binding_path(&self.env, conversation), name.as_str().as_bytes());
        }
    }

    /// The name of the plan that a conversation took up last, whatever has become of that plan.
    pub fn bound_name(&self, conversation: &str) -> Option<PlanName> {
        fs::read_to_string(binding_path(&self.env, conversation)).ok()?.parse().ok()
    }

    /// The plan that governs a conversation. It is `None` if the conversation was never bound, or
    /// if its plan is closed or gone.
    pub fn governing(&self, conversation: &str) -> Result<Option<PlanStatus>> {
        let Some(name) = self.bound_name(conversation) else { return Ok(None) };
        match self.status_even_if_locked(name) {
            Ok(status) if status.summary.state.is_closed() => Ok(None),
            Ok(status) => Ok(Some(status)),
            Err(error) if error.code() == Code::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Notes that a conversation is a fork of another, which its host has not named.
    pub fn note_fork(&self, conversation: &str) {
        put(&self.fork_path(conversation), b"");
    }

    /// Whether [`Self::note_fork`] was called for a conversation, and [`Self::adopt_fork`] not yet.
    pub fn awaits_parent(&self, conversation: &str) -> bool {
        self.fork_path(conversation).exists()
    }

    /// Gives a fork the plan of its `parent`, unless it has taken up one of its own.
    pub fn adopt_fork(&self, conversation: &str, parent: Option<&str>) {
        if self.bound_name(conversation).is_none()
            && let Some(name) = parent.and_then(|parent| self.bound_name(parent))
        {
            self.bind(conversation, &name);
        }
        let _ = fs::remove_file(self.fork_path(conversation));
    }

    /// Notes that a conversation is about to run `doctor`. That shows `doctor` that the host runs
    /// the hook, and which conversation is asking.
    pub fn note_doctor_call(&self, conversation: &str) {
        let call = serde_json::json!([self.env.now(), conversation]).to_string();
        put(&self.doctor_call_path(), call.as_bytes());
    }

    /// The conversation in which a hook has just seen `doctor` being called. It is given only once.
    pub fn take_doctor_call(&self) -> Option<String> {
        let bytes = fs::read(self.doctor_call_path()).ok()?;
        let _ = fs::remove_file(self.doctor_call_path());
        let (at, conversation): (Timestamp, String) = serde_json::from_slice(&bytes).ok()?;
        let age = self.env.now().unix_seconds() - at.unix_seconds();
        (age <= DOCTOR_CALL_SECONDS).then_some(conversation)
    }

    pub(super) fn status_even_if_locked(&self, name: PlanName) -> Result<PlanStatus> {
        let target = Target::now(Some(name));
        self.read_or_use_journals(|| self.status(&target))
    }

    fn fork_path(&self, conversation: &str) -> PathBuf {
        binding_path(&self.env, conversation).with_extension(FORK)
    }

    fn doctor_call_path(&self) -> PathBuf {
        self.store_folder().join(FOLDER).join(DOCTOR_CALL)
    }
}

/// The file that holds the name of the conversation's plan. What else is known of the conversation
/// is kept under the same name, with an extension.
pub(crate) fn binding_path(env: &Env, conversation: &str) -> PathBuf {
    let file_name = BlobHash::of(conversation.as_bytes()).to_string();
    env.store_folder().join(FOLDER).join(file_name)
}

fn put(path: &Path, bytes: &[u8]) {
    let _ = path.parent().map(fs::create_dir_all);
    let _ = fs::write(path, bytes);
}
