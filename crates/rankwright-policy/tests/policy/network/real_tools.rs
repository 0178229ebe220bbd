//! Against the vendor's deployer, and against Ansible over a local connection.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Output};

use rankwright_inventory::HccnConf;
use rankwright_policy::{Catalog, Family, NetworkConfig, Planner, Product};
use tempfile::TempDir;

use super::{MACS, all_to_all, config, hosts, planned};

fn assert_deployer_writes_the_same(inventory: &str, family: Family) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("inventory_file");
    fs::write(&path, inventory).unwrap();
    let mut python = Command::new("python3");
    let output = python
        .args(["-B", "-c", include_str!("deployer.py")])
        .arg(path)
        .arg(family.to_string())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let theirs: BTreeMap<String, String> = serde_json::from_slice(&output.stdout).unwrap();
    let ours = config(inventory)
        .nodes()
        .iter()
        .map(|node| (node.host().to_owned(), node.hccn_conf().to_string()))
        .collect();
    assert_eq!(theirs, ours);
}

#[test]
#[ignore = "needs ascend-deployer and ansible-core"]
fn the_deployer_reads_our_plans_and_writes_the_same_files() {
    let mut products: Vec<_> = Catalog::builtin()
        .into_iter()
        .filter(Product::has_device_network)
        .collect();
    products.dedup_by_key(|product| {
        (
            product.family(),
            product.device_count(),
            product.supports_ipv6(),
        )
    });
    for product in products {
        let pool = if product.supports_ipv6() {
            "2001:db8::/48"
        } else {
            "10.20.0.0/16"
        };
        let planner = Planner::new(product.clone(), pool.parse().unwrap());
        let first = planner
            .plan(["192.0.2.11", "npu-node-01", "2001:db8:ffff::5"])
            .unwrap();
        assert_deployer_writes_the_same(
            &planner.extend(&first, hosts(40)).unwrap().to_string(),
            product.family(),
        );
    }
    let with_flow_control = all_to_all(MACS)
        .replace("bitmap=\"\"", "bitmap=\"0,0,0,1,0,0,0,0\"")
        .replace("dscp_tc=\"\"", "dscp_tc=\"25:2,\"");
    assert_deployer_writes_the_same(&with_flow_control, Family::Ascend910);
}

/// Records its arguments beside itself, and fails to load while a file named `broken` is there.
const STAND_IN: &str = r#"#!/bin/sh
echo "$*" >> "$0.calls"
case "$*" in
*-lldp*) printf 'System Name TLV\n\tleaf1\n' ;;
*recovery) if [ -e "$(dirname "$0")/broken" ]; then echo 'dev:0 recovery fail'; exit 1; fi ;;
esac
"#;

/// An export, with a scratch root and a stand-in for `hccn_tool` in `roots/HOST`.
struct Site(TempDir);

impl Site {
    fn new(config: &NetworkConfig) -> Self {
        let site = Self(TempDir::new().unwrap());
        config
            .files()
            .for_each(|(name, text)| site.write(&name, &text));
        for node in config.nodes() {
            let tool = format!("roots/{}/hccn_tool", node.host());
            site.write(&tool, STAND_IN);
            fs::set_permissions(site.0.path().join(&tool), fs::Permissions::from_mode(0o755))
                .unwrap();
            fs::create_dir(site.0.path().join(tool).with_file_name("etc")).unwrap();
        }
        site
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn play(&self, tags: &str) -> Output {
        let variables = serde_json::json!({
            "ansible_connection": "local",
            "ansible_python_interpreter": "{{ ansible_playbook_python }}",
            "hccn_root": "{{ playbook_dir }}/roots/{{ inventory_hostname }}",
            "hccn_tool": "{{ hccn_root }}/hccn_tool",
        });
        Command::new("ansible-playbook")
            .args([
                "-i",
                "hosts.yml",
                "playbook.yml",
                "--tags",
                tags,
                "-e",
                &variables.to_string(),
            ])
            .envs([
                ("ANSIBLE_HOME", self.0.path()),
                ("ANSIBLE_REMOTE_TMP", self.0.path()),
            ])
            .envs([("ANSIBLE_PIPELINING", "1"), ("LC_ALL", "C.UTF-8")])
            .current_dir(self.0.path())
            .output()
            .unwrap()
    }
}

const LIVE: &str = "tls_enable_0=1\naddress_0=10.9.9.9\narp_0=-i eth0 -s 10.20.0.3 02:00:00:00:00:01\nnote_0={{ 1 + 1 }}\n";

#[test]
#[ignore = "needs ansible-playbook"]
fn the_playbook_backs_up_installs_loads_once_and_collects() {
    let config = config(&all_to_all(""));
    let (site, node) = (Site::new(&config), &config.nodes()[0]);
    site.write("roots/node1/etc/hccn.conf", LIVE);
    for tags in ["all", "install"] {
        let output = site.play(tags);
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        );
    }

    let expected = node
        .hccn_conf_keeping(&HccnConf::parse(LIVE).value)
        .to_string();
    assert_eq!(site.read("roots/node1/etc/hccn.conf"), expected);
    assert_eq!(site.read("collected/node1/hccn.conf"), expected);
    let in_etc = fs::read_dir(site.0.path().join("roots/node1/etc"))
        .unwrap()
        .map(|file| file.unwrap().path());
    let backups: Vec<_> = in_etc
        .filter(|path| !path.ends_with("hccn.conf"))
        .map(|path| site.read(path))
        .collect();
    assert_eq!(backups, [LIVE]);
    let queries: String = (0..8).map(|id| format!("-i {id} -lldp -g\n")).collect();
    assert_eq!(
        site.read("roots/node1/hccn_tool.calls"),
        format!("-a -cfg recovery\n{queries}")
    );
    assert_eq!(
        site.read("lldp/node1.txt")
            .matches("System Name TLV\n\tleaf1\n")
            .count(),
        8
    );
}

#[test]
#[ignore = "needs ansible-playbook"]
fn a_node_that_cannot_load_its_file_gets_the_earlier_one_back() {
    let config = config(&planned("a2", "2001:db8::/64", 2));
    let site = Site::new(&config);
    site.write("roots/node1/etc/hccn.conf", LIVE);
    site.write("roots/node1/broken", "");
    let output = site.play("install");
    assert!(!output.status.success());
    assert!(
        String::from_utf8_lossy(&output.stdout).contains("dev:0 recovery fail"),
        "{output:?}"
    );
    assert_eq!(site.read("roots/node1/etc/hccn.conf"), LIVE);
    assert_eq!(
        site.read("roots/node2/etc/hccn.conf"),
        config.nodes()[1].hccn_conf().to_string()
    );
}
