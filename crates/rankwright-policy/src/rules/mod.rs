//! The rules of this crate, each with its explanation.

mod addresses;
mod drift;
mod products;
mod settings;

use rankwright_diagnostic::Rule;

pub use addresses::*;
pub use drift::*;
pub use products::*;
pub use settings::*;

const GUIDE: &str = "MindCluster 7.3.0, \"Using MindCluster Ascend Deployer\"";

/// Every rule of this crate.
pub static ALL: &[&Rule] = &[
    &INVALID_PRODUCT_FILE,
    &PRODUCT_NOT_NAMED,
    &UNKNOWN_PRODUCT,
    &NO_DEVICE_NETWORK,
    &WRONG_DEVICE_COUNT,
    &WRONG_DETECT_COUNT,
    &IPV6_NOT_SUPPORTED,
    &WRONG_COMMON_NETWORK,
    &NODE_IN_SEVERAL_SUBNETS,
    &TOO_FEW_SUBNETS,
    &DEVICE_PAIR_SPLIT,
    &CHIPS_IN_ONE_SUBNET,
    &MIXED_IP_VERSIONS,
    &DUPLICATE_DEVICE_ADDRESS,
    &SHARED_DEVICE_ADDRESS,
    &DUPLICATE_NODE,
    &UNUSABLE_ADDRESS,
    &RESERVED_ADDRESS,
    &DEVICE_HAS_HOST_ADDRESS,
    &DEVICE_HAS_GATEWAY_ADDRESS,
    &NO_GATEWAY,
    &SHADOWED_GATEWAY,
    &UNUSED_GATEWAY,
    &DETECT_SELF,
    &DETECT_UNPLANNED,
    &NETMASK_DIFFERS,
    &QOS_DIFFERS,
    &TC_WITHOUT_PFC,
    &ROCE_PORT_CHANGED,
    &USER_NOT_ROOT,
    &USER_NOT_SET,
    &DRIFT_WRONG_VALUE,
    &DRIFT_MISSING_KEY,
    &DRIFT_UNPLANNED_KEY,
    &DRIFT_MISSING_FILE,
    &DRIFT_TLS_DIFFERS,
    &INVALID_HARDWARE_VARIABLE,
    &NO_MAC_ADDRESSES,
];
