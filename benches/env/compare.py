#!/usr/bin/env python3
"""Times `rankwright env check` and ShellCheck on one folder of 1,000 job scripts.

Usage: compare.py RANKWRIGHT
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCRIPT_COUNT = 1000


def write_scripts(folder: Path) -> list[str]:
    """Each script differs from the others, and every tenth has a misspelt name."""
    template = Path(__file__).with_name("job.sbatch").read_text()
    paths = []
    for number in range(SCRIPT_COUNT):
        text = template.replace("29500", str(20000 + number))
        if number % 10 == 0:
            text = text.replace("NCCL_IB_TIMEOUT", "NCCL_IB_TIMOUT")
        path = folder / f"job-{number}.sh"
        path.write_text(text)
        paths.append(str(path))
    return paths


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(name: str, command: list[str]) -> tuple[float, str]:
    """Prints the times of one run, and returns its CPU time and its output."""
    wall, cpu = time.perf_counter(), cpu_seconds()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    wall, cpu = time.perf_counter() - wall, cpu_seconds() - cpu
    if done.returncode > 1:
        sys.exit(f"{name} could not run: {done.stderr}")
    print(f"{name:<12}{wall:8.2f} s wall{cpu:8.2f} s CPU")
    return cpu, done.stdout


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        paths = write_scripts(Path(folder))
        ours, report = measure("rankwright", [sys.argv[1], "env", "check", "--format", "json", folder])
        theirs, _ = measure("ShellCheck", ["shellcheck", "--format", "json", *paths])
    found = len(json.loads(report)["diagnostics"])
    if found != SCRIPT_COUNT // 10:
        sys.exit(f"expected {SCRIPT_COUNT // 10} findings, not {found}")
    print(f"ShellCheck takes {theirs / ours:.0f} times the CPU time")


if __name__ == "__main__":
    main()
