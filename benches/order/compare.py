#!/usr/bin/env python3
"""Times sorting and folding 100,000 hosts: the whole rankwright process against one python-hostlist call.

Usage: compare.py PATH_TO_RANKWRIGHT
"""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import hostlist

HOST_COUNT = 100_000
NAMINGS: dict[str, Callable[[int], str]] = {
    "gpu000123": lambda index: f"gpu{index:06}",
    "cluster-rack12-node3": lambda index: f"cluster-rack{index // 40}-node{index % 40}",
    "10.1.2.3": lambda index: f"10.{index >> 16}.{index >> 8 & 255}.{index & 255}",
}


def best_time(work: Callable[[], object], runs: int) -> float:
    """The shortest of several runs, in milliseconds."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def compare(binary: str, label: str, naming: Callable[[int], str], file: Path) -> None:
    """Prints one row, after checking that the folded hosts are the sorted ones."""
    hosts = [naming(index) for index in range(HOST_COUNT)]
    shuffled = random.Random(1).sample(hosts, len(hosts))
    file.write_text("\n".join(shuffled))

    def rankwright(*options: str) -> bytes:
        return subprocess.run([binary, "order", file, *options], capture_output=True, check=True).stdout

    assert rankwright().decode().split() == hosts
    assert hostlist.expand_hostlist(rankwright("--fold").decode().strip()) == hosts
    sort, fold = best_time(rankwright, 15), best_time(lambda: rankwright("--fold"), 15)
    peer = best_time(lambda: hostlist.collect_hostlist(shuffled), 3)
    print(f"{label:<22}{sort:>8.1f}{fold:>15.1f}{peer:>17.1f}{peer / max(sort, fold):>8.1f}x")


def main() -> None:
    """Compares on each way of naming hosts."""
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(f"{'milliseconds':<22}{'sort':>8}{'sort and fold':>15}{'python-hostlist':>17}{'ratio':>9}")
    with tempfile.TemporaryDirectory() as folder:
        for label, naming in NAMINGS.items():
            compare(sys.argv[1], label, naming, Path(folder) / "hosts")


if __name__ == "__main__":
    main()
