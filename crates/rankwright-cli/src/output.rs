//! Writing to the terminal and to files.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rankwright::diagnostic::escape_controls;
use tempfile::TempPath;

/// Prints a result, ending in one line break, with control characters escaped.
pub(crate) fn print(result: impl Display) -> Result<()> {
    let text = result.to_string();
    let ending = if text.is_empty() || text.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    print_verbatim(&(escape_controls(&text) + ending))
}

/// Prints one JSON object.
pub(crate) fn print_json(object: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(object)?)
}

/// Prints text that is already safe, such as a rendered finding with its colours.
pub(crate) fn print_verbatim(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        // The reader has what it wanted, as with `| head`. The exit status still gives the verdict.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Prints a line on standard error, with control characters escaped.
pub(crate) fn remark(message: impl Display) {
    remark_verbatim(&(escape_controls(&message.to_string()) + "\n"));
}

/// Prints text that is already safe on standard error.
pub(crate) fn remark_verbatim(text: &str) {
    // A failure here has nowhere left to be reported.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Replaces one file atomically.
pub(crate) fn write_file(path: &Path, text: &str) -> Result<()> {
    let mut files = Files::default();
    files.stage(path, text)?;
    files.commit()
}

/// Files that are written beside their places first, so that a failure leaves every earlier file whole.
#[derive(Debug, Default)]
pub(crate) struct Files {
    staged: Vec<(TempPath, PathBuf)>,
}

impl Files {
    /// Stages a file, making its folder if need be. One that exists keeps its permissions.
    pub(crate) fn stage(&mut self, path: &Path, text: &str) -> Result<()> {
        self.stage_with_mode(path, text, 0o666)
    }

    /// Stages a file that can be run.
    pub(crate) fn stage_executable(&mut self, path: &Path, text: &str) -> Result<()> {
        self.stage_with_mode(path, text, 0o777)
    }

    /// Moves every staged file into its place.
    pub(crate) fn commit(self) -> Result<()> {
        self.staged.into_iter().try_for_each(|(staged, path)| {
            staged
                .persist(&path)
                .with_context(|| format!("cannot replace {}", path.display()))
        })
    }

    fn stage_with_mode(&mut self, path: &Path, text: &str, mode: u32) -> Result<()> {
        // Writing through a symbolic link keeps the link.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let staged = write_beside(&target, text, mode)
            .with_context(|| format!("cannot write {}", path.display()))?;
        self.staged.push((staged, target));
        Ok(())
    }
}

#[cfg_attr(not(unix), expect(unused_variables, unused_mut))]
fn write_beside(target: &Path, text: &str, mode: u32) -> Result<TempPath> {
    let folder = target.parent().context("it is not a file")?;
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    let mut file = builder.tempfile_in(folder)?;
    let existing = fs::metadata(target).ok();
    if let Some(existing) = &existing {
        ensure!(existing.is_file(), "it is not a regular file");
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.as_file_mut().write_all(text.as_bytes())?;
    if existing.is_some() {
        // Otherwise a crash just after the rename could lose both the old text and the new.
        file.as_file().sync_data()?;
    }
    Ok(file.into_temp_path())
}
