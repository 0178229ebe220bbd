//! One setting of one device, as a line of `hccn.conf` and as a call of `hccn_tool`.

use std::net::IpAddr;

use ipnet::IpNet;
use rankwright_inventory::{DscpTc, Netmask, PfcBitmap};

/// The keys that a plan decides. Any other, such as `tls_enable`, is left as it is.
pub(crate) const OWNED_KEYS: [&str; 13] = [
    "address",
    "netmask",
    "netdetect",
    "gateway",
    "IPv6address",
    "IPv6netmask",
    "IPv6netdetect",
    "IPv6gateway",
    "dscp_tc",
    "bitmap",
    "ip_rule",
    "ip_route",
    "arp",
];

/// Device n has routing table 100 + n.
const FIRST_TABLE: u32 = 100;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Setting {
    Address(IpAddr, Netmask),
    Detect(IpAddr),
    DscpTc(DscpTc),
    Bitmap(PfcBitmap),
    Gateway(IpAddr),
    Rule { from: IpAddr },
    Route { to: IpNet, via: IpAddr },
    Arp { peer: IpAddr, mac_address: String },
}

impl Setting {
    /// Its keys and values in `hccn.conf`.
    pub(crate) fn entries(&self, device: u32) -> Vec<(&'static str, String)> {
        let table = FIRST_TABLE + device;
        let key = |address: &IpAddr, v4, v6| if address.is_ipv4() { v4 } else { v6 };
        vec![match self {
            Self::Address(address, netmask) => {
                return vec![
                    (key(address, "address", "IPv6address"), address.to_string()),
                    (key(address, "netmask", "IPv6netmask"), netmask.to_string()),
                ];
            }
            Self::Detect(address) => (
                key(address, "netdetect", "IPv6netdetect"),
                address.to_string(),
            ),
            Self::DscpTc(mapping) => ("dscp_tc", mapping.to_string()),
            Self::Bitmap(bitmap) => ("bitmap", bitmap.to_string()),
            Self::Gateway(address) => (key(address, "gateway", "IPv6gateway"), address.to_string()),
            Self::Rule { from } => ("ip_rule", format!("add from {from} table {table}")),
            Self::Route { to, via } => (
                "ip_route",
                format!("add {to} via {via} dev eth{device} table {table}"),
            ),
            Self::Arp { peer, mac_address } => {
                ("arp", format!("-i eth{device} -s {peer} {mac_address}"))
            }
        }]
    }

    /// The arguments after `hccn_tool -i DEVICE`. `None` for IPv6, whose commands are not published.
    pub(super) fn arguments(&self, device: u32) -> Option<String> {
        let table = FIRST_TABLE + device;
        Some(match self {
            Self::Address(IpAddr::V6(_), _) => return None,
            Self::Address(address, netmask) => {
                format!("-ip -s address {address} netmask {netmask}")
            }
            Self::Detect(address) => format!("-netdetect -s address {address}"),
            Self::DscpTc(mapping) => format!(
                "-dscp_to_tc -s dscp {} tc {}",
                mapping.dscp(),
                mapping.traffic_class()
            ),
            Self::Bitmap(bitmap) => format!("-pfc -s bitmap {bitmap}"),
            Self::Gateway(address) => format!("-gateway -s gateway {address}"),
            Self::Rule { from } => format!("-ip_rule -a dir from ip {from} table {table}"),
            Self::Route { to, via } => {
                let (network, length) = (to.network(), to.prefix_len());
                format!(
                    "-ip_route -a ip {network} ip_mask {length} via {via} dev eth{device} table {table}"
                )
            }
            Self::Arp { peer, mac_address } => {
                format!("-arp -a dev eth{device} ip {peer} mac {mac_address}")
            }
        })
    }
}
