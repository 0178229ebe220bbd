#![doc = include_str!("../README.md")]

mod bind;
mod objects;
mod protocol;
mod scheduler;
mod server;
mod state;
mod watch;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::{fs, io};

use anyhow::{Context, Result, anyhow};
use clap::Parser;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use rankwright_alloc::Strategy;
use rankwright_diagnostic::Source;
use rankwright_policy::Catalog;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tracing::Level;

use crate::scheduler::Scheduler;
use crate::state::State;

/// Places Ascend NPU pods by their affinity rules, as an extender of kube-scheduler.
///
/// Serves POST /filter, /prioritize and /bind, and GET /healthz.
#[derive(Debug, Parser)]
#[command(
    version,
    after_help = "Examples:
  rankwright-extender --kubeconfig /etc/kubernetes/rankwright-extender.conf
  rankwright-extender --listen 127.0.0.1:9000 --strategy vendor --reservation-seconds 300"
)]
struct Args {
    /// How to reach the API server [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The IP address and port to serve on. Whoever can reach it can bind pods
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8888")]
    listen: SocketAddr,
    /// Which of the nodes that fit is best: vendor, packed or lifetime
    #[arg(long, default_value_t)]
    strategy: Strategy,
    /// How long a job's devices are kept for its next pod
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    reservation_seconds: u32,
    /// A TOML file of further products; may be repeated
    #[arg(long, value_name = "FILE")]
    product_file: Vec<PathBuf>,
    /// The least important messages to log: error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: Level,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let args = Args::parse();
    tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_max_level(args.log_level)
        .with_target(false)
        .log_internal_errors(false)
        .init();
    match run(args).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // Further lines may quote a kubeconfig, and so its token.
            let message = format!("{error:#}");
            tracing::error!("{}", message.lines().next().unwrap_or_default());
            ExitCode::from(2)
        }
    }
}

async fn run(args: Args) -> Result<()> {
    let catalog = load_catalog(&args.product_file)?;
    let client = connect(args.kubeconfig.as_deref()).await?;
    let scheduler = Scheduler::new(args.strategy, args.reservation_seconds.into());
    let state = Arc::new(State::new(client, scheduler));

    let mut terminate = signal(SignalKind::terminate())?;
    let listener = TcpListener::bind(args.listen)
        .await
        .with_context(|| format!("cannot listen on {}", args.listen))?;
    tracing::info!("listening on {}", listener.local_addr()?);
    if !args.listen.ip().is_loopback() {
        tracing::warn!(
            "requests are not authenticated: whoever reaches this address can bind pods"
        );
    }

    // Nothing is saved on the way out: the API server has it all.
    tokio::select! {
        served = axum::serve(listener, server::router(Arc::clone(&state))) => served?,
        () = watch::follow_cluster(&state, &catalog) => {}
        _ = terminate.recv() => {}
    }
    Ok(())
}

fn load_catalog(paths: &[PathBuf]) -> Result<Catalog> {
    let mut catalog = Catalog::builtin();
    for path in paths {
        let name = path.display().to_string();
        let bytes = fs::read(path).with_context(|| format!("cannot read {name}"))?;
        let source = Source::new(&name, encoding_rs::UTF_8.decode(&bytes).0);
        let products = Catalog::parse(source.text())
            .into_result()
            .map_err(|error| {
                let offset = error.span().map_or(0, |span| span.start());
                anyhow!("{name}:{}: {error}", source.position(offset).line())
            })?;
        catalog.extend(products);
    }
    Ok(catalog)
}

async fn connect(kubeconfig: Option<&Path>) -> Result<Client> {
    let config = match kubeconfig {
        Some(path) => {
            let context = || format!("cannot use the kubeconfig {}", path.display());
            let file = Kubeconfig::read_from(path).with_context(context)?;
            Config::from_custom_kubeconfig(file, &KubeConfigOptions::default())
                .await
                .with_context(context)?
        }
        None => Config::infer()
            .await
            .context("cannot find a cluster; add --kubeconfig")?,
    };
    Client::try_from(config).context("cannot set up the client of the API server")
}
