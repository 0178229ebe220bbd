//! Kubernetes objects and the Ascend device plugin's formats, as the allocator's values.

mod ask;
mod node;
mod pod;
mod report;

pub(crate) use ask::{Ask, AskError, Job};
pub(crate) use node::{Hardware, HardwareError};
pub(crate) use pod::Pod;
use rankwright_alloc::{DeviceSet, DeviceSetError};
pub(crate) use report::{DeviceReport, ReportError};

/// An extended resource that the Ascend device plugin advertises.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Resource(&'static str);

impl Resource {
    const ALL: [Self; 4] = [
        Self("huawei.com/Ascend910"),
        Self("huawei.com/Ascend310"),
        Self("huawei.com/Ascend310P"),
        Self("huawei.com/npu"),
    ];

    /// Its name, which is also that of the annotation that lists a pod's devices.
    pub(crate) fn name(self) -> &'static str {
        self.0
    }

    /// Reads a list such as `Ascend910-0,Ascend910-1`.
    fn read(self, list: &str) -> Result<DeviceSet, DeviceSetError> {
        DeviceSet::from_annotation(list, self.device_kind())
    }

    fn write(self, devices: DeviceSet) -> String {
        devices.to_annotation(self.device_kind())
    }

    fn device_kind(self) -> &'static str {
        self.0.trim_start_matches("huawei.com/")
    }
}
