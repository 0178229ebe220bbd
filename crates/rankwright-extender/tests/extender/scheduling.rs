//! Pods scheduled by a real kube-scheduler that calls the extender.

use std::collections::{BTreeSet, HashSet};

use kube::api::ListParams;
use serde_json::{Value, json};

use crate::control_plane::{ControlPlane, EVENTS, NODES, PODS, REPORTS};
use crate::objects::{RESOURCE, in_job, node, pod, report, running_pod};
use crate::process::wait_for;

/// One test, because the control plane takes longer to start than most scenarios to run.
#[test]
#[ignore = "needs etcd, kube-apiserver and kube-scheduler"]
fn kube_scheduler_follows_the_allocator() {
    let mut plane = ControlPlane::start();
    a_pod_avoids_split_rings(&plane);
    faulty_devices_are_not_given(&plane);
    whole_nodes_and_failed_binds(&plane);
    a_kill_gives_no_device_twice(&mut plane);
    blocks_stay_within_super_pods(&mut plane);
    a_reservation_expires(&mut plane);
}

/// ```text
/// split  [x x . .] [x x . .]
/// roomy  [. . . .] [. . . .], added later
/// ```
fn a_pod_avoids_split_rings(plane: &ControlPlane) {
    plane.create(NODES, &node("split", "rings", "module", 8));
    plane.create(PODS, &running_pod("left", "rings", "split", &[0, 1]));
    plane.create(PODS, &running_pod("right", "rings", "split", &[4, 5]));
    wait_until_refused(plane, "split", 4, "wrong shape");

    // The event has our reason only if kube-scheduler's own filters passed the node.
    plane.create(PODS, &pod("four", "rings", 4));
    wait_for_event(plane, "four", "nearest is split, which has [2,3,6,7] free");

    plane.create(NODES, &node("roomy", "rings", "module", 8));
    let four = wait_until_bound(plane, "four");
    assert_eq!(place(&four), ("roomy", vec![0, 1, 2, 3]));
    assert!(number(&four, "predicate-time") > 1_700_000_000_000_000_000);

    plane.create(PODS, &pod("filler", "rings", 4));
    assert_eq!(place(&wait_until_bound(plane, "filler")).0, "roomy");

    plane.delete(PODS, "left");
    plane.create(PODS, &pod("after-deletion", "rings", 4));
    let next = wait_until_bound(plane, "after-deletion");
    assert_eq!(place(&next), ("split", vec![0, 1, 2, 3]));

    plane.patch(
        &format!("{PODS}/right"),
        "status",
        &json!({"status": {"phase": "Succeeded"}}),
    );
    plane.create(PODS, &pod("after-success", "rings", 4));
    let next = wait_until_bound(plane, "after-success");
    assert_eq!(place(&next), ("split", vec![4, 5, 6, 7]));
}

fn faulty_devices_are_not_given(plane: &ControlPlane) {
    plane.create(NODES, &node("faulty", "faults", "module", 8));
    plane.create(REPORTS, &report("faulty", "Unhealthy", &[1]));
    wait_until_refused(plane, "faulty", 8, "can use only 7");
    plane.create(PODS, &pod("wary", "faults", 4));
    assert_eq!(place(&wait_until_bound(plane, "wary")).1, [4, 5, 6, 7]);

    plane.delete(REPORTS, "mindx-dl-deviceinfo-faulty");
    plane.create(PODS, &pod("mended", "faults", 4));
    assert_eq!(place(&wait_until_bound(plane, "mended")).1, [0, 1, 2, 3]);
}

/// Calls the verbs directly, for what kube-scheduler would not do under the shipped configuration.
fn whole_nodes_and_failed_binds(plane: &ControlPlane) {
    let spare = plane.create(NODES, &node("spare", "direct", "module", 8));
    wait_until_refused(plane, "spare", 3, "use 1, 2, 4 or 8");
    let nodes = json!({"metadata": {}, "items": [plane.get(NODES, "split"), spare]});
    let args = json!({"Pod": pod("any", "direct", 8), "Nodes": nodes, "NodeNames": null});
    let result = plane.call("filter", &args);
    assert_eq!(result["Nodes"]["items"], json!([spare]));
    assert!(result["FailedNodes"]["split"].is_string(), "{result}");
    let scores = json!([{"Host": "split", "Score": 0}, {"Host": "spare", "Score": 10}]);
    assert_eq!(plane.call("prioritize", &args), scores);

    // The API server refuses to bind a pod that has a scheduling gate.
    let mut gated = pod("gated", "direct", 8);
    gated["spec"]["schedulingGates"] = json!([{"name": "closed"}]);
    let uid = plane.create(PODS, &gated)["metadata"]["uid"].take();
    let bind = |uid: &Value| {
        let args =
            json!({"PodName": "gated", "PodNamespace": "default", "PodUID": uid, "Node": "spare"});
        plane.call("bind", &args)["Error"].to_string()
    };
    assert!(bind(&uid).contains("schedulingGates"), "{}", bind(&uid));
    assert!(bind(&json!("another")).contains("replaced"));
    assert_eq!(
        plane.get(PODS, "gated")["metadata"]["annotations"],
        Value::Null
    );
    assert_eq!(
        plane.call("filter", &args)["Nodes"]["items"],
        json!([spare])
    );
}

/// 200 pods ask for 350 of the 400 devices of 50 nodes.
fn a_kill_gives_no_device_twice(plane: &mut ControlPlane) {
    for index in 0..50 {
        plane.create(NODES, &node(&format!("n{index}"), "mixed", "module", 8));
    }
    let mut sizes = [vec![8; 5], vec![4; 20], vec![2; 55], vec![1; 120]].concat();
    fastrand::Rng::with_seed(7).shuffle(&mut sizes);
    let bound = |plane: &ControlPlane| {
        let params = ListParams::default()
            .labels("pool=mixed")
            .fields("spec.nodeName!=");
        plane.list(PODS, &params)
    };
    for (index, &size) in sizes.iter().enumerate() {
        plane.create(PODS, &pod(&format!("p{index}"), "mixed", size));
        match index {
            80 => wait_for("the first pods", || (bound(plane).len() > 60).then_some(())),
            100 => plane.kill_extender(),
            120 => plane.start_extender(&[]),
            _ => {}
        }
    }
    let pods = wait_for("all 200 pods", || {
        retry_pending_pods(plane);
        Some(bound(plane)).filter(|pods| pods.len() == 200)
    });

    let mut given = HashSet::new();
    for pod in &pods {
        let (node, devices) = place(pod);
        let asked = &pod["spec"]["containers"][0]["resources"]["limits"][RESOURCE];
        assert_eq!(*asked, devices.len().to_string());
        let rings: HashSet<_> = devices.iter().map(|id| id / 4).collect();
        assert!(rings.len() == 1 || devices.len() == 8, "{node} {devices:?}");
        for id in devices {
            assert!(
                id < 8 && given.insert((node, id)),
                "{node} gave device {id} twice"
            );
        }
    }
    assert_eq!(given.len(), 350);
}

/// Super pods of 3, 4 and 5 nodes, whose names interleave, and a job of two blocks of 4.
fn blocks_stay_within_super_pods(plane: &mut ControlPlane) {
    for (index, super_pod) in [0, 1, 2, 0, 1, 2, 0, 1, 2, 1, 2, 2].iter().enumerate() {
        let mut node = node(&format!("a3-{index}"), "a3", "module-a3-16-super-pod", 16);
        node["metadata"]["annotations"]["superPodID"] = super_pod.to_string().into();
        plane.create(NODES, &node);
    }
    let mut pods = Vec::new();
    for batch in [0..3, 3..8] {
        let names: Vec<_> = batch.map(|index| format!("train-{index}")).collect();
        for name in &names {
            let mut pod = in_job(pod(name, "a3", 16), "train", 8);
            pod["metadata"]["annotations"]["sp-block"] = "64".into();
            plane.create(PODS, &pod);
        }
        pods.extend(names.iter().map(|name| wait_until_bound(plane, name)));
        plane.kill_extender();
        plane.start_extender(&[]);
    }

    pods.sort_by_key(|pod| number(pod, "hccl/rankIndex"));
    let ranks: Vec<_> = pods
        .iter()
        .map(|pod| number(pod, "hccl/rankIndex"))
        .collect();
    assert_eq!(ranks, [0, 1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(
        pods.iter()
            .map(|pod| place(pod).0)
            .collect::<HashSet<_>>()
            .len(),
        8
    );
    for (block, pods) in (0..).zip(pods.chunks(4)) {
        let super_pod_of = |pod| {
            let super_pod = number(&plane.get(NODES, place(pod).0), "superPodID");
            assert_eq!(number(pod, "super-pod-id"), super_pod);
            assert_eq!(number(pod, "super-pod-rank"), block);
            super_pod
        };
        assert_eq!(
            pods.iter().map(super_pod_of).collect::<BTreeSet<_>>().len(),
            1
        );
    }
}

fn a_reservation_expires(plane: &mut ControlPlane) {
    plane.create(NODES, &node("first", "pair", "module", 8));
    plane.create(NODES, &node("second", "pair", "module", 8));
    plane.kill_extender();
    plane.start_extender(&["--reservation-seconds=3600"]);
    plane.create(PODS, &in_job(pod("lonely", "pair", 8), "pair", 2));
    let lonely = wait_until_bound(plane, "lonely");
    plane.create(PODS, &pod("other", "pair", 8));
    wait_for_event(plane, "other", "too few devices are free");

    plane.kill_extender();
    plane.start_extender(&["--reservation-seconds=5"]);
    assert_ne!(place(&wait_until_bound(plane, "other")).0, place(&lonely).0);
}

/// A pod's node and devices.
fn place(pod: &Value) -> (&str, Vec<usize>) {
    let list = pod["metadata"]["annotations"][RESOURCE].as_str().unwrap();
    let id = |name: &str| name.strip_prefix("Ascend910-").unwrap().parse().unwrap();
    (
        pod["spec"]["nodeName"].as_str().unwrap(),
        list.split(',').map(id).collect(),
    )
}

fn number(object: &Value, annotation: &str) -> u64 {
    let value = object["metadata"]["annotations"][annotation].as_str();
    value.unwrap().parse().unwrap()
}

fn wait_until_bound(plane: &ControlPlane, name: &str) -> Value {
    wait_for(name, || {
        retry_pending_pods(plane);
        Some(plane.get(PODS, name)).filter(|pod| pod["spec"]["nodeName"].is_string())
    })
}

fn wait_for_event(plane: &ControlPlane, pod: &str, text: &str) {
    let selector = format!("reason=FailedScheduling,involvedObject.name={pod}");
    wait_for(text, || {
        retry_pending_pods(plane);
        let events = plane.list(EVENTS, &ListParams::default().fields(&selector));
        (events.into_iter()).find(|event| event["message"].as_str().unwrap().contains(text))
    });
}

/// Waits until the extender knows enough to refuse a pod on a node for this reason.
fn wait_until_refused(plane: &ControlPlane, node: &str, device_count: usize, reason: &str) {
    let args = json!({"Pod": pod("probe", "any", device_count), "NodeNames": [node]});
    wait_for(reason, || {
        let result = plane.call("filter", &args);
        result["FailedNodes"][node]
            .as_str()?
            .contains(reason)
            .then_some(())
    });
}

/// Any change to a node has kube-scheduler try its refused pods again, without its long wait.
fn retry_pending_pods(plane: &ControlPlane) {
    let labels = json!({"change": fastrand::u64(..).to_string()});
    plane.patch(NODES, "split", &json!({"metadata": {"labels": labels}}));
}
