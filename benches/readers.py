#!/usr/bin/env python3
"""Times the readers that have no criterion benchmark, as whole processes, at one and ten times a large input.

Usage: readers.py PATH_TO_RANKWRIGHT
"""

import resource
import subprocess
import sys
import tempfile
from ipaddress import IPv4Address
from pathlib import Path

NODES = 1024


def run(binary: Path, folder: Path, arguments: str) -> float:
    """The processor time of one run, in milliseconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([binary, *arguments.split()], cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def measure(binary: Path, folder: Path, nodes: int) -> dict[str, float]:
    hosts = [IPv4Address("172.16.0.1") + node for node in range(nodes)]
    products = (f'[[product]]\nid = "p{n}"\nfamily = "a2"\ndevices = 8\nlayout = "chip8-node8"\n' for n in range(nodes // 16))
    inputs = {
        "hosts": "".join(f"{host}\n" for host in hosts),
        "trace.csv": "arrival_s,duration_s,devices\n" + "".join(f"{job},100,{1 << job % 4}\n" for job in range(nodes * 16)),
        "products.toml": "version = 1\n" + "".join(products),
        "variables.toml": "version = 1\n[variables]\n" + "".join(f'SITE_{n} = {{ type = "integer" }}\n' for n in range(nodes)),
    }
    for name, text in inputs.items():
        (folder / name).write_text(text)
    for preparation in [
        "inventory plan --product a2 --hosts hosts --network 10.0.0.0/8 --out cluster.ini",
        "inventory export cluster.ini --out network",
        "launch --inventory cluster.ini --devices 8 --rank-table --launcher mpich --out run -- train.py",
        f"place --product a2 --nodes {nodes} --pods {nodes // 2} --devices 4 --save cluster.json",
    ]:
        run(binary, folder, preparation)
    commands = {
        "Rank table, 8 devices a node": "ranktable check run/rank_table.json",
        "`hccn.conf`, one a node": "inventory diff cluster.ini --actual network",
        "Cluster snapshot": "place --cluster cluster.json --pods 1 --devices 1",
        "Trace, 16 jobs a node": "simulate trace.csv --product a2 --nodes 64 --strategy packed",
        "Product file, one product for 16 nodes": "explain p1 --product-file products.toml",
        "Variable file, one variable a node": "explain SITE_1 --variables variables.toml",
    }
    return {reader: min(run(binary, folder, command) for _ in range(3)) for reader, command in commands.items()}


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        once, tenfold = measure(binary, Path(small), NODES), measure(binary, Path(large), 10 * NODES)
    print(f"| Reader | {NODES:,} nodes | {10 * NODES:,} nodes |\n|---|---|---|")
    for reader in once:
        print(f"| {reader} | {once[reader]:.0f} ms | {tenfold[reader]:.0f} ms |")


if __name__ == "__main__":
    main()
