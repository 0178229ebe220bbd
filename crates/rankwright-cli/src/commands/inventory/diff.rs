//! `rankwright inventory diff`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rankwright::diagnostic::Parsed;
use rankwright::inventory::HccnConf;

use super::{CheckerArgs, export};
use crate::report::ReportArgs;
use crate::{Outcome, input};

/// Compare the hccn.conf files collected from the nodes with the inventory
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  ansible-playbook -i network/hosts.yml network/playbook.yml --tags collect
  rankwright inventory diff cluster.ini --product a2 --actual network/collected")]
pub(super) struct Diff {
    /// The inventory
    file: PathBuf,
    /// A folder that has HOST/hccn.conf, HOST/etc/hccn.conf, HOST.conf, HOST.hccn.conf or HOST for each node
    #[arg(long, value_name = "DIR")]
    actual: PathBuf,
    #[command(flatten)]
    checker: CheckerArgs,
    #[command(flatten)]
    report: ReportArgs,
}

impl Diff {
    pub(super) fn run(self) -> Result<Outcome> {
        fs::read_dir(&self.actual)
            .with_context(|| format!("cannot read the folder {}", self.actual.display()))?;
        let (mut sources, config) = export::load(&self.file, &self.checker)?;
        let (mut collected, mut diagnostics) = (Vec::new(), Vec::new());
        for node in config.nodes() {
            let names = [node.host(), node.login_host()];
            let Some(path) = names.iter().find_map(|name| find(&self.actual, name)) else {
                continue;
            };
            let source = input::read(&path)?;
            let Parsed {
                value,
                diagnostics: found,
            } = HccnConf::parse(source.text());
            let file = sources.add(source);
            diagnostics.extend(found.into_iter().map(|finding| finding.with_file(file)));
            collected.push((node.host(), file, value));
        }
        diagnostics.extend(
            config.diff(
                collected
                    .iter()
                    .map(|(host, file, conf)| (*host, *file, conf)),
            ),
        );
        diagnostics.sort_by_key(|finding| finding.file());
        self.report.finish(&sources, &diagnostics)
    }
}

fn find(folder: &Path, host: &str) -> Option<PathBuf> {
    let endings = ["/hccn.conf", "/etc/hccn.conf", ".conf", ".hccn.conf", ""];
    endings
        .into_iter()
        .map(|ending| folder.join(format!("{host}{ending}")))
        .find(|path| path.is_file())
}
