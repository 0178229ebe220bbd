/// One of HCCL's `EI` error codes, explained.
///
/// ```
/// let code = rankwright_log::ErrorCode::builtin("EI0006").unwrap();
/// assert!(code.advice().contains("HCCL_CONNECT_TIMEOUT"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ErrorCode {
    code: &'static str,
    meaning: &'static str,
    advice: &'static str,
}

impl ErrorCode {
    /// Looks a code up, in any case.
    pub fn builtin(code: &str) -> Option<Self> {
        Self::builtins().find(|known| known.code.eq_ignore_ascii_case(code))
    }

    /// `EI0001` to `EI0020`.
    pub fn builtins() -> impl Iterator<Item = Self> {
        CODES.into_iter()
    }

    /// The code as HCCL prints it.
    pub fn code(self) -> &'static str {
        self.code
    }

    /// What went wrong.
    pub fn meaning(self) -> &'static str {
        self.meaning
    }

    /// Where to look.
    pub fn advice(self) -> &'static str {
        self.advice
    }
}

const CODES: [ErrorCode; 20] = [
    ErrorCode {
        code: "EI0001",
        meaning: "an environment variable has a value that HCCL refuses",
        advice: "correct the variable that the line names; HCCL takes no units, hexadecimal or \
                 blanks in a number",
    },
    ErrorCode {
        code: "EI0002",
        meaning: "a rank waited too long for a peer during a collective",
        advice: "look for the rank that died or stalled first, which is usually one without \
                 this error; raise HCCL_EXEC_TIMEOUT only if it was merely slow",
    },
    ErrorCode {
        code: "EI0003",
        meaning: "a collective was called with a bad argument",
        advice: "check the argument that the line names in the calling code",
    },
    ErrorCode {
        code: "EI0004",
        meaning: "the rank table cannot be read",
        advice: "check that RANK_TABLE_FILE names a readable file of valid JSON on every server",
    },
    ErrorCode {
        code: "EI0005",
        meaning: "ranks disagree on the arguments of a collective",
        advice: "give every rank the same element count, data type and HCCL_BUFFSIZE",
    },
    ErrorCode {
        code: "EI0006",
        meaning: "the devices' sockets were not connected in time",
        advice: "look for a rank that is stuck or started late, then compare the devices' \
                 addresses and TLS switches across servers; raise HCCL_CONNECT_TIMEOUT if ranks \
                 start far apart",
    },
    ErrorCode {
        code: "EI0007",
        meaning: "the device ran out of a resource, such as streams or notifies",
        advice: "use fewer communicators and streams",
    },
    ErrorCode {
        code: "EI0008",
        meaning: "the servers run different CANN versions",
        advice: "install one CANN version on all of them",
    },
    ErrorCode {
        code: "EI0009",
        meaning: "a link between two devices could not be set up",
        advice: "check the port with `hccn_tool -i N -link -g`, and its address",
    },
    ErrorCode {
        code: "EI0010",
        meaning: "two devices of one server cannot reach each other directly",
        advice: "check the cards' health with `npu-smi info`; HCCL_INTRA_ROCE_ENABLE=1 sends \
                 this traffic by RoCE",
    },
    ErrorCode {
        code: "EI0011",
        meaning: "the device is out of memory",
        advice: "end other processes on the device, or lower the batch size or HCCL_BUFFSIZE",
    },
    ErrorCode {
        code: "EI0012",
        meaning: "a copy between devices (SDMA) failed",
        advice: "look for a peer that exited, a faulty link or a bad buffer address",
    },
    ErrorCode {
        code: "EI0013",
        meaning: "a RoCE transfer ended in an error",
        advice: "look for a peer that exited, then for a flapping port with `hccn_tool -i N \
                 -link_stat -g`",
    },
    ErrorCode {
        code: "EI0014",
        meaning: "the rank table has a wrong value",
        advice: "check the table against the product and the devices' real addresses",
    },
    ErrorCode {
        code: "EI0015",
        meaning: "the ranks could not find each other at start-up",
        advice: "look for a rank that never started; check that HCCL_SOCKET_IFNAME or \
                 HCCL_IF_IP picks a network that all hosts share",
    },
    ErrorCode {
        code: "EI0016",
        meaning: "a configuration item is invalid",
        advice: "correct the item that the line names",
    },
    ErrorCode {
        code: "EI0017",
        meaning: "the rank table lacks a field",
        advice: "add the field that the line names",
    },
    ErrorCode {
        code: "EI0018",
        meaning: "a transfer on the UB fabric ended in an error",
        advice: "look for a peer that exited, then for a flapping port",
    },
    ErrorCode {
        code: "EI0019",
        meaning: "a port that HCCL needs on the host is taken",
        advice: "end the process that holds it, or move the ports with HCCL_IF_BASE_PORT",
    },
    ErrorCode {
        code: "EI0020",
        meaning: "a port that HCCL needs on the device is taken",
        advice: "end the other process on that device, or set HCCL_NPU_SOCKET_PORT_RANGE",
    },
];
