//! A small scheduler: a queue, priorities with preemption, and a device that fails.
//!
//! Run it with `cargo run -p rankwright-alloc --example scheduler`.
#![allow(clippy::print_stdout, reason = "the example shows what it decides")]

use std::collections::{BTreeMap, VecDeque};
use std::error::Error;

use rankwright_alloc::{Cluster, JobId, Layout, Request};

#[derive(Debug, Clone, Copy)]
struct Job {
    name: &'static str,
    pod_count: usize,
    devices_per_pod: usize,
    duration: u64,
    priority: u64,
}

/// Each job with the time that it is submitted.
const ARRIVALS: [(u64, Job); 6] = [
    (0, Job::new("notebook", 1, 1, 9, 0)),
    (0, Job::new("finetune", 2, 4, 6, 1)),
    (1, Job::new("typo", 1, 3, 1, 0)),
    (1, Job::new("sweep", 1, 8, 4, 0)),
    (2, Job::new("urgent", 1, 8, 2, 5)),
    (3, Job::new("eval", 1, 2, 3, 0)),
];

impl Job {
    const fn new(
        name: &'static str,
        pod_count: usize,
        devices_per_pod: usize,
        duration: u64,
        priority: u64,
    ) -> Self {
        Self {
            name,
            pod_count,
            devices_per_pod,
            duration,
            priority,
        }
    }
}

struct Scheduler {
    cluster: Cluster,
    queue: VecDeque<Job>,
    /// Each running job with the time that it ends.
    running: BTreeMap<JobId, (u64, Job)>,
}

impl Scheduler {
    fn finish_jobs(&mut self, now: u64) {
        for (id, _) in self.running.extract_if(.., |_, (end, _)| *end <= now) {
            self.cluster.release(&id);
            println!("{now:2}  {id} ends");
        }
    }

    /// Tries each waiting job once, evicting jobs of lower priority where that makes room.
    fn start_jobs(&mut self, now: u64) -> Result<(), Box<dyn Error>> {
        for job in std::mem::take(&mut self.queue) {
            let request = Request::new(job.pod_count, job.devices_per_pod).with_start(now);
            let decision = self.cluster.preempt(&request, |id, _| {
                let (_, victim) = self.running[id];
                (victim.priority < job.priority).then_some(1 + victim.priority)
            });
            match decision {
                Ok(preemption) => {
                    let victims = preemption.victims().to_vec();
                    let placement = self.cluster.commit_preemption(job.name, preemption)?;
                    let pods: Vec<_> = placement
                        .pods()
                        .iter()
                        .map(|pod| format!("{} [{}]", pod.host(), pod.devices()))
                        .collect();
                    victims
                        .iter()
                        .for_each(|victim| self.requeue(now, victim, "is evicted"));
                    println!("{now:2}  {} starts on {}", job.name, pods.join(", "));
                    self.running
                        .insert(job.name.into(), (now + job.duration, job));
                }
                Err(refusal) if refusal.is_temporary() => self.queue.push_back(job),
                Err(refusal) => println!("{now:2}  {} is rejected: {refusal}", job.name),
            }
        }
        Ok(())
    }

    fn requeue(&mut self, now: u64, id: &JobId, why: &str) {
        self.cluster.release(id);
        self.queue
            .extend(self.running.remove(id).map(|(_, job)| job));
        println!("{now:2}  {id} {why}");
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let layout = Layout::builtin("atlas-800").ok_or("no such layout")?;
    let cluster = Cluster::from_hosts(["n1".parse()?, "n2".parse()?, "n3".parse()?], &layout)?;
    let mut scheduler = Scheduler {
        cluster,
        queue: VecDeque::new(),
        running: BTreeMap::new(),
    };

    for now in 0..20 {
        scheduler.finish_jobs(now);
        if now == 5 {
            for id in scheduler
                .cluster
                .set_unhealthy(&"n1".parse()?, "0".parse()?)?
            {
                scheduler.requeue(now, &id, "lost a device");
            }
        }
        scheduler.queue.extend(
            ARRIVALS
                .iter()
                .filter(|(at, _)| *at == now)
                .map(|&(_, job)| job),
        );
        scheduler.start_jobs(now)?;
    }
    Ok(())
}
