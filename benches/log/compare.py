#!/usr/bin/env python3
"""Times `rankwright log` against `grep -c NCCL` on logs of 1 GB, and measures its memory.

Usage: compare.py RANKWRIGHT [MEGABYTES]
Needs GNU time.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

RANK_COUNT = 512


def nccl(rank: int, text: str) -> str:
    device = rank % 8
    return f"gpu{rank // 8:03}:700{device}:800{device} [{device}] NCCL INFO {text}\n"


def start_up(rank: int) -> str:
    adapters = " ".join(f"[{index}]mlx5_{index}:1/IB" for index in range(8))
    return (
        nccl(rank, "Bootstrap: Using eth0:192.0.2.1<0>")
        + nccl(rank, f"NET/IB : Using {adapters} [RO]; OOB eth0:192.0.2.1<0>")
        + nccl(rank, "Using network IB")
        + channel(rank)
    )


def channel(rank: int) -> str:
    device = rank % 8
    return nccl(rank, f"Channel 00/0 : {rank}[{device}] -> 0[0] [send] via NET/IB/{device}/GDRDMA")


def collective(rank: int) -> str:
    return nccl(rank, "AllReduce: opCount 1f3 sendbuff 0x7f2a4c000000 count 1048576 datatype 7 op 0")


def hccl_collective(rank: int) -> str:
    return (
        f"[INFO] HCCL({rank},python3):2026-07-15-18:50:49.284.233 [op_base.cc:1281] [{rank}]"
        "Entry-HcclAllReduce: tag[AllReduce_group_name_0], count[531260224], op[sum]\n"
    )


def training_output(step: int) -> str:
    return f"iteration {step}/500000 | elapsed time (ms): 812.4 | lm loss: 2.314159E+00 |\n"


LOGS: dict[str, Callable[[int], str]] = {
    "training output": training_output,
    "collectives": collective,
    "channels": channel,
    "HCCL": hccl_collective,
    "no line breaks": lambda rank: collective(rank).replace("\n", " "),
}


def blocks(line: Callable[[int], str], size: int) -> Iterator[bytes]:
    yield "".join(map(start_up, range(RANK_COUNT))).encode()
    block = "".join(map(line, range(RANK_COUNT))).encode()
    yield from [block] * (size // len(block))


def measure(command: list[str]) -> tuple[float, float]:
    """The processor seconds and peak MiB of the best of three runs."""
    runs = []
    for _ in range(3):
        # The output is captured because, with /dev/null for it, grep stops at the first match.
        timed = ["/usr/bin/time", "--format=%U %S %M", *command]
        result = subprocess.run(timed, capture_output=True, text=True, check=True)
        user, system, peak_kib = map(float, result.stderr.splitlines()[-1].split())
        runs.append((user + system, peak_kib / 1024))
    return min(runs)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    size = int(sys.argv[2] if len(sys.argv) > 2 else 1000) * 10**6
    print(f"{'log':<16} {'grep':>7} {'rankwright':>11} {'of its speed':>13} {'peak':>9}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job.log")
        for name, line in LOGS.items():
            with path.open("wb") as file:
                file.writelines(blocks(line, size))
            grep, _ = measure(["grep", "-c", "NCCL", str(path)])
            ours, peak = measure([sys.argv[1], "log", str(path)])
            print(f"{name:<16} {grep:>6.2f}s {ours:>10.2f}s {grep / ours:>13.2f} {peak:>5.1f} MiB")


if __name__ == "__main__":
    main()
