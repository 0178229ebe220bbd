//! Holding the nodes' live `hccn.conf` files to the plan.

use std::collections::BTreeMap;
use std::net::IpAddr;

use foldhash::HashMap;
use rankwright_diagnostic::{Diagnostic, FileId, Label, limits::MAX_DEVICES};
use rankwright_inventory::{DscpTc, Findings, HccnConf, HccnConfEntry, PfcBitmap};

use crate::{NetworkConfig, NodeConfig, rules};

impl NetworkConfig {
    /// Compares every node with its file in `collected`, given as host, file id and contents.
    ///
    /// A node with no file is reported at its line of the inventory, which has the default file id.
    pub fn diff<'a>(
        &self,
        collected: impl IntoIterator<Item = (&'a str, FileId, &'a HccnConf)>,
    ) -> Vec<Diagnostic> {
        let by_host: HashMap<&str, _> = collected
            .into_iter()
            .map(|(host, file, conf)| (host, (file, conf)))
            .collect();
        let (mut absent, mut found, mut switches) = (Findings::new(), Vec::new(), Vec::new());
        for node in self.nodes() {
            let Some(&(file, conf)) = by_host.get(node.host()) else {
                absent.push_alike(
                    (),
                    Diagnostic::new(
                        &rules::DRIFT_MISSING_FILE,
                        format!("no hccn.conf was collected from {}", node.host()),
                    )
                    .with_span(node.span)
                    .with_help("collect it with the exported playbook's `--tags collect`"),
                );
                continue;
            };
            found.extend(
                node.diff(conf)
                    .into_iter()
                    .map(|finding| finding.with_file(file)),
            );
            switches.extend(
                conf.entries()
                    .filter(|entry| entry.key() == "tls_enable")
                    .map(|entry| (node.host(), file, entry)),
            );
        }
        absent
            .into_vec()
            .into_iter()
            .chain(found)
            .chain(odd_tls_switch(&switches))
            .collect()
    }
}

impl NodeConfig {
    /// How the node's live file differs from the plan. Order and foreign keys do not count.
    pub fn diff(&self, actual: &HccnConf) -> Vec<Diagnostic> {
        let mut by_device: BTreeMap<u32, Vec<HccnConfEntry<'_>>> = BTreeMap::new();
        for entry in actual.entries().filter(|entry| self.owns(entry.key())) {
            if let Some(device) = entry.device() {
                by_device.entry(device).or_default().push(entry);
            }
        }
        let mut findings = Findings::new();
        let mut absent = Vec::new();
        for (id, settings) in &self.devices {
            let planned: Vec<_> = settings
                .iter()
                .flat_map(|setting| setting.entries(*id))
                .collect();
            match by_device.remove(id) {
                Some(entries) => self.diff_device(*id, planned, entries, &mut findings),
                None => absent.extend(
                    planned
                        .first()
                        .map(|(address_key, _)| (id.to_string(), format!("{address_key}_{id}"))),
                ),
            }
        }
        if !absent.is_empty() {
            let noun = if absent.len() == 1 {
                "device"
            } else {
                "devices"
            };
            let (ids, names): (Vec<_>, Vec<_>) = absent.into_iter().unzip();
            let message = format!(
                "{}, {noun} {}: the file lacks {} and all that goes with an address",
                self.host(),
                ids.join(", "),
                names.join(", ")
            );
            findings.push(
                Diagnostic::new(&rules::DRIFT_MISSING_KEY, message).with_help("install the export"),
            );
        }
        for (id, entries) in by_device {
            self.diff_device(id, Vec::new(), entries, &mut findings);
        }
        findings.into_vec()
    }

    fn diff_device(
        &self,
        id: u32,
        mut planned: Vec<(&str, String)>,
        mut actual: Vec<HccnConfEntry<'_>>,
        findings: &mut Findings,
    ) {
        let place = format!("{}, device {id}", self.host());
        let first_line = actual.first().map(|entry| entry.span()).unwrap_or_default();
        let agrees = |(key, value): &(&str, String), entry: &HccnConfEntry<'_>| {
            *key == entry.key() && *value == canonical(*entry)
        };
        let agreed: Vec<_> = planned
            .extract_if(.., |wanted| {
                actual.iter().any(|entry| agrees(wanted, entry))
            })
            .collect();
        actual.retain(|entry| !agreed.iter().any(|wanted| agrees(wanted, entry)));

        for entry in actual {
            let (name, value) = (entry.name(), entry.value());
            let wanted = planned
                .iter()
                .position(|(key, _)| *key == entry.key())
                .map(|index| planned.remove(index).1);
            let finding = match wanted.or_else(|| default_of(entry.key())) {
                Some(wanted) if wanted == canonical(entry) => continue,
                Some(wanted) => Diagnostic::new(&rules::DRIFT_WRONG_VALUE, format!("{place}: {name} is {value:?}, but the plan has {wanted:?}"))
                    .with_help(format!("install {name}={wanted}, or correct the inventory")),
                None => Diagnostic::new(&rules::DRIFT_UNPLANNED_KEY, format!("{place}: {entry} is not in the plan"))
                    .with_help("installing the export removes it; if the device ids do not count from 0, set rankwright_device_ids"),
            };
            // Devices that no node can have are one cause, however many a damaged file names.
            findings.push_alike(
                (id.min(MAX_DEVICES as u32), entry.key()),
                finding.with_span(entry.span()),
            );
        }

        planned.retain(|(key, value)| default_of(key).as_ref() != Some(value));
        if let Some((key, value)) = planned.first() {
            let mut names: Vec<String> = planned
                .iter()
                .map(|(key, _)| format!("{key}_{id}"))
                .collect();
            names.dedup();
            let missing = Diagnostic::new(
                &rules::DRIFT_MISSING_KEY,
                format!("{place}: the file lacks {}", names.join(", ")),
            )
            .with_help(format!(
                "the plan has {key}_{id}={value}; install the export"
            ));
            let keys: Vec<&str> = planned.iter().map(|(key, _)| *key).collect();
            findings.push_alike(keys, missing.with_span(first_line));
        }
    }
}

/// The value as the plan would write it.
fn canonical(entry: HccnConfEntry<'_>) -> String {
    let value = entry.value();
    if let Ok(address) = value.parse::<IpAddr>() {
        address.to_string()
    } else if let Ok(mapping) = value.parse::<DscpTc>() {
        mapping.to_string()
    } else {
        value.to_ascii_lowercase()
    }
}

/// What a device has when the file does not set the key.
fn default_of(key: &str) -> Option<String> {
    match key {
        "bitmap" => Some(PfcBitmap::default().to_string()),
        "dscp_tc" => Some(DscpTc::default().to_string()),
        _ => None,
    }
}

/// The first switch on the side of the minority, if some are on and some off.
fn odd_tls_switch(switches: &[(&str, FileId, HccnConfEntry<'_>)]) -> Option<Diagnostic> {
    let (off, on): (Vec<_>, Vec<_>) = switches
        .iter()
        .partition(|(.., entry)| entry.value() == "0");
    let (few, many) = if off.len() <= on.len() {
        (off, on)
    } else {
        (on, off)
    };
    let (&&(host, file, odd), &&(_, usual_file, usual)) = few.first().zip(many.first())?;
    let message = format!(
        "{host} has {odd}, unlike {} of the {} devices with a TLS switch",
        many.len(),
        switches.len()
    );
    Some(
        Diagnostic::new(&rules::DRIFT_TLS_DIFFERS, message)
            .with_file(file)
            .with_span(odd.span())
            .with_related(Label::new(usual.span(), "the usual setting").with_file(usual_file))
            .with_help(
                "give all devices one setting with `hccn_tool -i N -tls -s enable 0` or `1`",
            ),
    )
}
