//! The options that say what the ranks are told.

use std::collections::HashSet;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rankwright::diagnostic::{FileId, Source};
use rankwright::env::{Environment, Profile, VariableName};
use rankwright::job::Prepared;
use rankwright::launch::{Discovery, SuperPods};
use rankwright::policy::Product;
use rankwright::topology::Fabric;

use crate::schema::{SchemaArgs, VersionArgs};
use crate::{input, report};

#[derive(Debug, clap::Args)]
pub(super) struct VariableArgs {
    /// A set of communication variables: tccl-pytorch, tccl-torch-plugin, tccl-nccl-plugin,
    /// hccl-cm, intel-mpi, or a TOML file
    #[arg(long, value_name = "NAME|FILE")]
    profile: Option<String>,
    /// The profile's libfabric provider, such as tcp, verbs or opx
    #[arg(long, value_name = "NAME", requires = "profile")]
    provider: Option<String>,
    /// The profile's network interface or adapter
    #[arg(long, value_name = "NAME", requires = "profile")]
    interface: Option<String>,
    /// Set a variable on every node, over the profile's; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(VariableName, String)>,
    /// The port of the chief, with a profile that uses the CM_* variables
    #[arg(long, value_name = "PORT", default_value_t = Discovery::DEFAULT_CHIEF_PORT, requires = "profile")]
    chief_port: u16,
    /// Write an HCCL rank table of this version, as the alternative to the CM_* variables
    #[arg(long, value_name = "VERSION", value_parser = ["1.0", "1.2"], num_args = 0..=1, default_missing_value = "1.0")]
    rank_table: Option<String>,
    /// Where the nodes will find the rank table [default: in --out, by its full path]
    #[arg(long, value_name = "PATH", requires = "rank_table")]
    rank_table_path: Option<String>,
    /// For version 1.2, lines of `HOST SUPER_POD_ID ID,ID,...` with each device's super_device_id,
    /// from `npu-smi info -t spod-info`. Without --topology, nodes are ordered by super pod
    #[arg(
        long,
        value_name = "FILE",
        requires = "rank_table",
        required_if_eq("rank_table", "1.2")
    )]
    super_pods: Option<PathBuf>,
    #[command(flatten)]
    schema: SchemaArgs,
    #[command(flatten)]
    versions: VersionArgs,
}

pub(super) struct Variables {
    pub(super) environment: Environment,
    pub(super) discovery: Discovery,
}

impl VariableArgs {
    pub(super) fn load(&self, out: &Path) -> Result<Variables> {
        let profile = self.profile()?;
        let mut environment = profile.environment().clone();
        environment.extend(self.env.iter().cloned());
        let discovery = match (self.rank_table.as_deref(), profile.needs_cm_variables()) {
            (None, false) => Discovery::Launcher,
            (None, true) => Discovery::CmVariables {
                port: self.chief_port,
            },
            (Some(version), false) => self.rank_table(version, out)?,
            (Some(_), true) => bail!(
                "HCCL takes a rank table or the CM_* variables of `{}`, never both",
                profile.name()
            ),
        };
        Ok(Variables {
            environment,
            discovery,
        })
    }

    /// Holds what is about to be written to our own rules.
    pub(super) fn check(&self, prepared: &Prepared, product: Option<&Product>) -> Result<()> {
        let schema = self.schema.load()?;
        let mut findings = prepared.check(&self.versions.checker(&schema, product));
        let mut seen = HashSet::new();
        findings.retain(|found| seen.insert(found.message().to_owned()));
        let findings: Vec<_> = findings
            .into_iter()
            .map(|found| found.with_file(FileId::default()))
            .collect();
        report::require_no_errors(&Source::new("the job's variables", "").into(), &findings)?;

        let Some(table) = prepared.job().rank_table()? else {
            return Ok(());
        };
        let findings = rankwright::rank_table_checker(product, None).check(&table);
        report::require_no_errors(
            &Source::new("the job's rank table", table.to_string()).into(),
            &findings,
        )
    }

    fn profile(&self) -> Result<Profile> {
        let Some(name) = &self.profile else {
            return Ok(Profile::default());
        };
        let mut profile = match Profile::builtin(name) {
            Some(profile) => profile,
            None if Path::new(name).exists() => input::load(Path::new(name), Profile::parse)?,
            None => {
                let names: Vec<String> = Profile::builtins()
                    .map(|profile| profile.name().to_owned())
                    .collect();
                bail!(
                    "`{name}` is neither a file nor one of the profiles {}",
                    names.join(", ")
                );
            }
        };
        if let Some(provider) = &self.provider {
            profile = profile.with_provider(provider)?;
        }
        if let Some(interface) = &self.interface {
            profile = profile.with_interface(interface)?;
        }
        Ok(profile)
    }

    fn rank_table(&self, version: &str, out: &Path) -> Result<Discovery> {
        let path = match &self.rank_table_path {
            Some(path) => path.clone(),
            None => path::absolute(out.join("rank_table.json"))?
                .to_str()
                .context("--out is not UTF-8")?
                .to_owned(),
        };
        let Some(list) = &self.super_pods else {
            return Ok(Discovery::RankTable { path });
        };
        ensure!(version == "1.2", "super pods need --rank-table 1.2");
        Ok(Discovery::SuperPodRankTable {
            path,
            super_pods: input::load(list, SuperPods::parse)?,
        })
    }
}

impl Variables {
    pub(super) fn is_for_hccl(&self) -> bool {
        self.discovery != Discovery::Launcher
    }

    /// The super pods as leaves, since HCCL wants the ranks of each to be adjacent.
    pub(super) fn super_pod_fabric(&self) -> Result<Option<Fabric>> {
        let Discovery::SuperPodRankTable { super_pods, .. } = &self.discovery else {
            return Ok(None);
        };
        Ok(Some(Fabric::from_paths(
            super_pods.iter().map(|(host, id)| (host.clone(), [id])),
        )?))
    }
}

fn assignment(text: &str) -> Result<(VariableName, String)> {
    let (name, value) = text.split_once('=').context("write NAME=VALUE")?;
    Ok((name.parse()?, value.to_owned()))
}
