//! An output folder that is written again and again, and may hold the user's own files too.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::output::{self, Files};

/// The new contents of a folder. Nothing changes until they are committed.
#[derive(Debug)]
pub(crate) struct Folder {
    path: PathBuf,
    /// A hidden file that lists what the command wrote last time.
    manifest: PathBuf,
    earlier: BTreeSet<String>,
    staged: BTreeSet<String>,
    inputs: Vec<PathBuf>,
    in_the_way: Vec<PathBuf>,
    files: Files,
}

impl Folder {
    /// Starts on the output of `command`, which must not replace any of its `inputs`.
    pub(crate) fn open<'a>(
        path: &Path,
        command: &str,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Self {
        let manifest = path.join(format!(".rankwright-{command}"));
        let is_inside = |name: &&str| {
            Path::new(name)
                .components()
                .all(|part| matches!(part, Component::Normal(_)))
        };
        Self {
            earlier: fs::read_to_string(&manifest)
                .unwrap_or_default()
                .lines()
                .filter(is_inside)
                .map(str::to_owned)
                .collect(),
            inputs: inputs
                .into_iter()
                .filter_map(|input| input.canonicalize().ok())
                .collect(),
            path: path.to_owned(),
            manifest,
            staged: BTreeSet::new(),
            in_the_way: Vec::new(),
            files: Files::default(),
        }
    }

    pub(crate) fn stage(&mut self, name: &str, text: &str, is_executable: bool) -> Result<()> {
        let path = self.path.join(name);
        if !self.earlier.contains(name) && path.is_file() {
            let is_input = self.inputs.contains(&path.canonicalize()?);
            ensure!(
                !is_input,
                "the output would replace {}, which is an input; choose another --out",
                path.display()
            );
            self.in_the_way.push(path.clone());
        }
        self.staged.insert(name.to_owned());
        if is_executable {
            self.files.stage_executable(&path, text)
        } else {
            self.files.stage(&path, text)
        }
    }

    /// Puts the files in place and removes our leftovers: a script from a larger job would start a rank too many.
    pub(crate) fn commit(mut self) -> Result<()> {
        let names: String = self.staged.iter().map(|name| format!("{name}\n")).collect();
        self.files.stage(&self.manifest, &names)?;
        self.in_the_way
            .iter()
            .try_for_each(|path| keep_a_copy(path))?;
        self.files.commit()?;

        let leftovers = self
            .earlier
            .difference(&self.staged)
            .map(|name| self.path.join(name));
        leftovers
            .filter(|path| path.is_file())
            .try_for_each(|path| {
                fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
            })
    }
}

fn keep_a_copy(path: &Path) -> Result<()> {
    let mut copy = path.with_added_extension("orig");
    while copy.exists() {
        copy.add_extension("orig");
    }
    fs::copy(path, &copy).with_context(|| format!("cannot write {}", copy.display()))?;
    output::remark(format_args!(
        "note: a file that was in the way is kept as {}",
        copy.display()
    ));
    Ok(())
}
