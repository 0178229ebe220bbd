//! Saving a launch over an earlier one.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rankwright::launch::Launch;

use crate::output::Files;

/// Lists the files that we wrote, so that a later launch removes its leftovers and nothing else.
const MANIFEST: &str = ".rankwright-files";

/// Writes the launch into `folder`. A script left from a larger job would start a rank too many.
pub(super) fn replace(folder: &Path, launch: &Launch) -> Result<()> {
    let earlier = fs::read_to_string(folder.join(MANIFEST)).unwrap_or_default();
    let mut files = Files::default();
    for file in launch.files() {
        let stage = if file.is_executable() {
            Files::stage_executable
        } else {
            Files::stage
        };
        stage(&mut files, &folder.join(file.name()), file.text())?;
    }
    let names: BTreeSet<&str> = launch.files().iter().map(|file| file.name()).collect();
    files.stage(
        &folder.join(MANIFEST),
        &names
            .iter()
            .map(|name| format!("{name}\n"))
            .collect::<String>(),
    )?;
    files.commit()?;

    let is_in_folder = |name: &&str| {
        Path::new(name)
            .file_name()
            .is_some_and(|file| file == *name)
    };
    let leftovers = earlier
        .lines()
        .filter(is_in_folder)
        .filter(|name| !names.contains(name))
        .map(|name| folder.join(name));
    for path in leftovers.filter(|path| path.is_file()) {
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}
