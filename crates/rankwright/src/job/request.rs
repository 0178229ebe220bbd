use super::{Pool, PrepareError, choice};
use crate::alloc::{Placement, Pod};
use crate::diagnostic::Diagnostic;
use crate::env::rules::{LOCAL_ONLY_NETWORK, LOCAL_RENDEZVOUS};
use crate::env::{self, Environment};
use crate::launch::{Discovery, Job, Launch, Launcher, Program};
use crate::order::{self, Order};
use crate::topology::Host;

/// What to run, on how many devices, and with which launcher.
#[derive(Clone, Debug)]
pub struct Request {
    program: Program,
    launcher: Launcher,
    pub(super) devices_per_node: usize,
    pub(super) node_count: Option<usize>,
    order: order::Request,
    environment: Environment,
    discovery: Discovery,
    master_port: u16,
}

impl Request {
    /// One rank of `program` on each of so many devices, on every node of the pool.
    pub fn new(program: Program, launcher: Launcher, devices_per_node: usize) -> Self {
        Self {
            program,
            launcher,
            devices_per_node,
            node_count: None,
            order: order::Request::new(),
            environment: Environment::new(),
            discovery: Discovery::default(),
            master_port: Job::DEFAULT_MASTER_PORT,
        }
    }

    /// Takes only so many nodes, as close together in the fabric as can be.
    #[must_use]
    pub fn with_node_count(mut self, node_count: usize) -> Self {
        self.node_count = Some(node_count);
        self
    }

    /// Says what to order the nodes for. Hosts whose ranks it keeps are chosen before others.
    #[must_use]
    pub fn with_order(mut self, order: order::Request) -> Self {
        self.order = order;
        self
    }

    /// Sets variables on every node, such as a [`Profile`](crate::env::Profile)'s.
    #[must_use]
    pub fn with_environment(mut self, environment: Environment) -> Self {
        self.environment = environment;
        self
    }

    /// Says how the ranks find each other.
    #[must_use]
    pub fn with_discovery(mut self, discovery: Discovery) -> Self {
        self.discovery = discovery;
        self
    }

    /// Sets the port on which the master listens.
    #[must_use]
    pub fn with_master_port(mut self, port: u16) -> Self {
        self.master_port = port;
        self
    }

    /// Places the job on `pool`, orders its nodes and writes its launch files.
    ///
    /// # Errors
    ///
    /// If the job does not fit, or the launcher cannot express it.
    pub fn prepare(&self, pool: &Pool) -> Result<Prepared, PrepareError> {
        let wanted_order = pool.in_own_names(&self.order);
        let mut placed = choice::place(self, &wanted_order, pool)?.pods().to_vec();
        // The report compares the new order with the one that the user had.
        placed.sort_by_key(|pod| pool.position(pod.host()));
        let hosts: Vec<Host> = placed.iter().map(|pod| pod.host().clone()).collect();
        let order = order::order(&hosts, pool.fabric.as_ref(), &wanted_order)?;
        let pods: Vec<Pod> = order
            .indices()
            .iter()
            .map(|&index| placed[index].clone())
            .collect();

        let nodes = pods
            .iter()
            .map(|pod| pool.node(pod.host(), pod.devices(), self.launcher));
        let job = Job::new(nodes, self.program.clone())?
            .with_accelerator(pool.accelerator)
            .with_environment(self.environment.clone())
            .with_discovery(self.discovery.clone())
            .with_master_port(self.master_port);
        Ok(Prepared {
            launch: self.launcher.write(&job)?,
            environments: job.environments()?,
            placement: Placement::new(pods),
            order,
            job,
        })
    }
}

/// A job that is ready to start, with how it came to be so.
#[derive(Clone, Debug)]
pub struct Prepared {
    placement: Placement,
    order: Order,
    job: Job,
    environments: Vec<Environment>,
    launch: Launch,
}

impl Prepared {
    /// The files to save, and the scripts among them to run.
    pub fn launch(&self) -> &Launch {
        &self.launch
    }

    /// The nodes in rank order, with their devices.
    pub fn job(&self) -> &Job {
        &self.job
    }

    /// The same, for a [`Cluster`](crate::alloc::Cluster) to adopt.
    pub fn placement(&self) -> &Placement {
        &self.placement
    }

    /// What the order is worth, and which hosts the fabric lacks.
    pub fn order(&self) -> &Order {
        &self.order
    }

    /// Holds the nodes' variables to the rules. A finding's file is the position of its node.
    pub fn check(&self, checker: &env::Checker<'_>) -> Vec<Diagnostic> {
        let mut findings =
            checker.check_nodes(self.job.hosts().map(Host::as_str).zip(&self.environments));
        // Workers on loopback addresses are a trial on one machine, where the loopback reaches everyone.
        if self
            .job
            .hosts()
            .skip(1)
            .filter_map(Host::address)
            .any(|address| address.is_loopback())
        {
            findings
                .retain(|found| ![&LOCAL_RENDEZVOUS, &LOCAL_ONLY_NETWORK].contains(&found.rule()));
        }
        findings
    }
}
