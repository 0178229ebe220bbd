#!/usr/bin/env python3
"""Times the whole `rankwright inventory check` process beside `ansible-inventory --list`.

Usage: compare.py PATH_TO_RANKWRIGHT. Needs GNU time. Both programs only read a file, and contact no host.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from ipaddress import IPv4Address
from pathlib import Path
from typing import NamedTuple

NODES = 4096
# What to replace on every line, and the exit status that follows.
VARIANTS = {
    "sound": ("", "", 0),
    "one slip on every line": (",10.40.0.1\n", "，10.40.0.1\n", 1),
    "another fault on every line": ("deviceip=10.", "deviceip=310.", 1),
}


class Cost(NamedTuple):
    wall_ms: float
    cpu_ms: float
    peak_mib: float


def cluster(node_count: int) -> str:
    detect = ",".join(["10.40.0.1"] * 8)
    lines = ["[hccn]"]
    for node in range(node_count):
        devices = ",".join(str(IPv4Address("10.40.0.2") + node * 8 + device) for device in range(8))
        lines.append(f'{IPv4Address("172.16.0.10") + node} ansible_ssh_user="root" deviceip={devices} detectip={detect}')
    netmask = "255.255.0.0" if node_count <= NODES else "255.248.0.0"
    return "\n".join([*lines, "[hccn:vars]", 'gateways="10.40.0.1"', f'netmask="{netmask}"', "[worker]", ""])


def measure(command: list[str], status: int, runs: int) -> Cost:
    """The median times of the runs, and the peak memory of one more."""
    walls, cpus = [], []
    for _ in range(runs):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, ending, usage = os.wait4(process.pid, 0)
        walls.append(time.perf_counter() - start)
        cpus.append(usage.ru_utime + usage.ru_stime)
        if os.waitstatus_to_exitcode(ending) != status:
            sys.exit(f"{command} did not exit with {status}")
    # A child of this script would start with the script's own peak.
    timed = subprocess.run(["time", "-f", "%M", *command], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return Cost(1000 * statistics.median(walls), 1000 * statistics.median(cpus), int(timed.stderr.split()[-1]) / 1024)


def row(name: str, node_count: int, cost: Cost, remark: str) -> None:
    print(f"| {name} | {node_count} | {cost.wall_ms:.1f} | {cost.cpu_ms:.1f} | {cost.peak_mib:.1f} | {remark} |")


def main(binary: str, path: Path) -> None:
    texts = {count: cluster(count) for count in (NODES, 10 * NODES)}
    print("| Run | Nodes | Wall ms | CPU ms | Peak MiB | By CPU time |\n|---|---|---|---|---|---|")
    path.write_text(texts[NODES], encoding="utf-8")
    peer = measure(["ansible-inventory", "-i", str(path), "--list"], 0, 3)
    row("`ansible-inventory --list`", NODES, peer, "")
    for name, (old, new, status) in VARIANTS.items():
        costs = []
        for text in texts.values():
            path.write_text(text.replace(old, new), encoding="utf-8")
            costs.append(measure([binary, "inventory", "check", str(path), "--product", "a2"], status, 15))
        usual, large = costs
        row(f"`inventory check`, {name}", NODES, usual, f"{peer.cpu_ms / usual.cpu_ms:.0f} times faster than Ansible")
        row("", 10 * NODES, large, f"{large.cpu_ms / usual.cpu_ms:.1f} times the row above")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder, "inventory_file"))
