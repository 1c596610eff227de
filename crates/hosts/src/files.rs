//! Reading and replacing files, inside the checkout only.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use planlog_workflow::{Code, Refusal};

use crate::{Outcome, Result};

const MAX_FILE_BYTES: u64 = 16 << 20;

/// A file's text now and afterwards. `None` is no file.
pub(crate) struct Change {
    /// With links resolved, so that writing keeps them.
    pub path: PathBuf,
    is_linked: bool,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Change {
    pub fn read(checkout: &Path, name: &str) -> Result<Self> {
        let path = resolve(checkout, name)?;
        let unfit = |why| uneditable(name, why, "Correct it or move it aside, then try again.");
        let before = match fs::metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Ok(found) if !found.is_file() => return Err(unfit("it is not a file")),
            Ok(found) if found.len() > MAX_FILE_BYTES => return Err(unfit("it is over 16 MiB")),
            _ => {
                let bytes = fs::read(&path).map_err(failed(&path))?;
                Some(String::from_utf8(bytes).map_err(|_| unfit("it is not UTF-8"))?)
            }
        };
        let is_linked = checkout.join(name).is_symlink();
        Ok(Self { path, is_linked, after: before.clone(), before })
    }

    pub fn outcome(&self) -> Outcome {
        match (self.before.as_deref(), self.wanted()) {
            (before, after) if before == after => Outcome::Unchanged,
            (None, _) => Outcome::Created,
            (_, None) => Outcome::Deleted,
            _ => Outcome::Updated,
        }
    }

    /// A link's target is emptied instead of deleted, or the link would dangle.
    fn wanted(&self) -> Option<&str> {
        self.after.as_deref().or(self.is_linked.then_some(""))
    }
}

/// Where a file of the checkout really is. A link on the way may not lead out, or into `.git`.
pub(crate) fn resolve(checkout: &Path, name: &str) -> Result<PathBuf> {
    let mut path = checkout.to_owned();
    for step in name.split('/') {
        path.push(step);
        if path.is_symlink() {
            let is_inside = |real: &PathBuf| {
                real.starts_with(checkout) && !real.starts_with(checkout.join(".git"))
            };
            path = path.canonicalize().ok().filter(is_inside).ok_or_else(|| {
                let link = path.strip_prefix(checkout).unwrap_or(&path).display();
                let cause = "is a link that leads out of the working tree";
                Code::Invalid.because(
                    format!("{link} {cause}, so no file was changed"),
                    "Move the link aside and put a copy of its target there.",
                )
            })?;
        }
    }
    Ok(path)
}

/// Makes all of the changes, or takes back those that were made.
pub(crate) fn apply<'a>(checkout: &Path, changes: impl Iterator<Item = &'a Change>) -> Result<()> {
    let changes = Vec::from_iter(changes.filter(|change| change.outcome() != Outcome::Unchanged));
    for (index, change) in changes.iter().enumerate() {
        if let Err(error) = put(checkout, &change.path, change.wanted()) {
            for done in &changes[..index] {
                let _ = put(checkout, &done.path, done.before.as_deref());
            }
            return Err(failed(&change.path)(error));
        }
    }
    Ok(())
}

/// Replaces a file in one step, or deletes it with the folders below `root` that this empties.
pub(crate) fn put(root: &Path, path: &Path, text: Option<&str>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(root);
    let Some(text) = text else {
        fs::remove_file(path)?;
        let _ =
            folder.ancestors().take_while(|&folder| folder != root).try_for_each(fs::remove_dir);
        return Ok(());
    };
    fs::create_dir_all(folder)?;
    // Unlike a temporary file's usual mode, this one follows the umask.
    let mut new = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(old) = fs::metadata(path) {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.write_all(text.as_bytes())?;
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}

pub(crate) fn uneditable(name: &str, why: &str, hint: &str) -> Refusal {
    Code::Invalid.because(format!("{name} cannot be edited, so no file was changed: {why}"), hint)
}

pub(crate) fn failed(path: &Path) -> impl FnOnce(io::Error) -> Refusal {
    move |error| {
        Code::Io.because(
            format!("{}: {error}", path.display()),
            "Check the path, its permissions and the free space, then try again.",
        )
    }
}
