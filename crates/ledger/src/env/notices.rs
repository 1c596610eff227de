//! Collects what a call has to say besides its result.

use super::Env;
use crate::error::Error;

/// Something that a call has to say besides its result.
#[derive(Clone, Debug)]
pub enum Notice {
    /// A repair, a caution or a piece of advice, in whole sentences.
    Text(String),
    /// A failure that did not stop the call.
    Failure(Error),
}

impl Notice {
    fn says_the_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(own), Self::Text(other)) => own == other,
            (Self::Failure(own), Self::Failure(other)) => own.says_the_same(other),
            _ => false,
        }
    }
}

impl Env {
    /// Tells the user something, in whole sentences.
    pub fn notice(&self, text: String) {
        self.add_once(Notice::Text(text));
    }

    /// Tells of a failure that does not stop the command.
    pub fn warn(&self, error: &Error) {
        self.add_once(Notice::Failure(error.clone()));
    }

    /// Returns `error`, which is about to stop the command, and takes back any warning that says
    /// the same.
    pub fn instead_of_warning(&self, error: Error) -> Error {
        let warning = Notice::Failure(error.clone());
        self.notices.borrow_mut().retain(|notice| !notice.says_the_same(&warning));
        error
    }

    pub fn take_notices(&self) -> Vec<Notice> {
        self.notices.take()
    }

    /// Drops a notice that has been given already, since the store may run a call twice.
    fn add_once(&self, new: Notice) {
        let mut notices = self.notices.borrow_mut();
        if !notices.iter().any(|notice| notice.says_the_same(&new)) {
            notices.push(new);
        }
    }
}
