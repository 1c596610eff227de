//! Why a setup fails, and the refusal that the user sees for each cause.

use std::io;
use std::path::{Path, PathBuf};
use std::string::FromUtf8Error;

use planlog_workflow::{Code, Refusal};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{name} cannot be edited, so no file was changed: {source}")]
    NotText { name: &'static str, source: NotText },
    #[error("{name} cannot be edited, so no file was changed: {}", source.to_string().trim_end())]
    Malformed { name: &'static str, source: Malformed },
    #[error(
        "{} is a link that leads out of the working tree, so no file was changed",
        .0.display()
    )]
    LinkLeadsOut(PathBuf),
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error(transparent)]
    NotReplaced(#[from] planlog_store::Error),
}

impl Error {
    /// For `map_err`: makes an [`Error::Io`] about `path`.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }
}

/// Why a path cannot be read as a text to edit.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NotText {
    #[error("it is not a file")]
    NotFile,
    #[error("it is over 16 MiB")]
    TooLarge,
    #[error("it is not UTF-8")]
    Encoding(#[source] FromUtf8Error),
}

/// What is wrong with a text that planlog was to edit.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Malformed {
    #[error("{0}")]
    Json(#[from] jsonc_parser::errors::ParseError),
    #[error("{0}")]
    Toml(#[from] toml_edit::TomlError),
    #[error("it is not a JSON object")]
    RootNotObject,
    #[error("`{0}` appears twice")]
    RepeatedName(String),
    #[error("`{0}` is not an object")]
    NotObject(String),
    #[error("`{0}` is not an array")]
    NotArray(String),
    #[error("`{0}` is not a table")]
    NotTable(String),
    #[error("it needs one planlog:begin line and then one planlog:end line, or neither")]
    Markers,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let (code, hint) = match error {
            Error::NotText { .. } => {
                (Code::Invalid, "Correct it or move it aside, then try again.")
            }
            Error::Malformed { .. } => {
                (Code::Invalid, "Correct the file, then run the command again.")
            }
            Error::LinkLeadsOut(_) => {
                (Code::Invalid, "Move the link aside and put a copy of its target there.")
            }
            Error::Io { .. } | Error::NotReplaced(_) => {
                (Code::Io, "Check the path, its permissions and the free space, then try again.")
            }
        };
        code.because(error.to_string(), hint)
    }
}
