#!/usr/bin/env python3
"""Stranded devices under each strategy, against the vendor's order.

Usage: compare.py RANKWRIGHT [TRACE.csv ...]

With no traces it reads $RANKWRIGHT_CORPUS/alloc/traces/*.csv. Each figure is the mean over six
cluster sizes, at loads from 0.85 to 0.95.
"""

import csv
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

LOADS = [0.85, 0.87, 0.89, 0.91, 0.93, 0.95]
PRODUCTS = {"Atlas 800": ("atlas-800-9000", 8), "Box16": ("atlas-200t-a2-box16", 16)}
STRATEGIES = {
    "`packed`": ["--strategy", "packed"],
    "`lifetime`, noisy": ["--strategy", "lifetime", "--hint-noise", "1"],
    "`lifetime`, exact": ["--strategy", "lifetime"],
}


def mean_demand(trace: Path) -> float:
    """The devices that the trace would keep busy over its span of arrivals."""
    with trace.open() as file:
        jobs = list(csv.DictReader(file))
    arrivals = [float(job["arrival_s"]) for job in jobs]
    device_seconds = sum(float(job["duration_s"]) * int(job["devices"]) for job in jobs)
    return device_seconds / (max(arrivals) - min(arrivals))


def stranded(command: list[str], node_counts: list[int]) -> float:
    def run(node_count: int) -> float:
        arguments = [*command, "--nodes", str(node_count), "--format", "json"]
        output = subprocess.run(arguments, check=True, capture_output=True).stdout
        return float(json.loads(output)["stranded_percent"])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return fmean(pool.map(run, node_counts))


def change(before: float, after: float) -> str:
    return f"{after / before - 1:+.1%}" if before else "n/a"


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    traces = [Path(name) for name in sys.argv[2:]]
    if not traces and "RANKWRIGHT_CORPUS" in os.environ:
        traces = sorted(Path(os.environ["RANKWRIGHT_CORPUS"], "alloc/traces").glob("*.csv"))
    if not traces:
        sys.exit(__doc__)

    print("| Trace | Nodes | `vendor` |", " | ".join(STRATEGIES), "|")
    print("|---" * (3 + len(STRATEGIES)) + "|")
    for trace in traces:
        demand = mean_demand(trace)
        for name, (product, device_count) in PRODUCTS.items():
            command = [sys.argv[1], "simulate", str(trace), "--product", product]
            node_counts = [round(demand / load / device_count) for load in LOADS]
            vendor = stranded([*command, "--strategy", "vendor"], node_counts)
            others = [stranded(command + options, node_counts) for options in STRATEGIES.values()]
            changes = " | ".join(change(vendor, other) for other in others)
            print(f"| {trace.stem} | {name} | {vendor:.2f}% | {changes} |", flush=True)


if __name__ == "__main__":
    main()
