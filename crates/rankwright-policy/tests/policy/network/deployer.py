"""Runs the installed Ascend Deployer on an inventory, with its hardware queries stubbed.

Usage: deployer.py INVENTORY FAMILY. Prints each host's hccn.conf, as one JSON object.
"""

import importlib.util
import json
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader

spec = importlib.util.find_spec("ascend_deployer")
if spec is None or not spec.submodule_search_locations:
    sys.exit("ascend-deployer is not installed")
root = Path(spec.submodule_search_locations[0])
inventory, family = Path(sys.argv[1]), sys.argv[2]


def load(path: str):
    module_spec = importlib.util.spec_from_file_location(Path(path).stem, root / path)
    module = importlib.util.module_from_spec(module_spec)
    module_spec.loader.exec_module(module)
    return module


# The deployer reads `inventory_file` in this folder, and hands its own rewrite of it to Ansible.
sys.modules["utils"] = SimpleNamespace(ROOT_PATH=str(inventory.parent))
reader = load("module_utils/inventory_file.py").inventory_file
reader.parse()
parsed = InventoryManager(DataLoader(), [reader.get_parsed_inventory_file_path()])
group = parsed.groups["hccn"]

for name in ["basic", "check_utils", "common_info"]:
    sys.modules[f"ansible.module_utils.{name}"] = MagicMock()
writer = load("library/process_hccn.py")
writer.CheckUtil.get_card.return_value = {"910": "910", "A2": "910b", "A3": "910_93"}[family]

files = {}
for host in group.get_hosts():
    values = {name: str(value) for name, value in {**group.vars, **host.vars}.items()}
    writer.AnsibleModule.return_value.params = {
        **values,
        "device_ips": values["deviceip"].split(","),
        "detect_ips": values["detectip"].split(","),
        "gateways": values["gateways"].split(","),
    }
    hccn = writer.HCCN()
    ids = range(len(hccn.device_ips))
    devices, gateways = hccn.generate_basic_info(ids)
    macs = {device: f"02:00:00:00:00:{device:02x}" for device in ids}
    files[host.name] = hccn.template.generate_hccn_conf(devices, False, gateways, macs)
print(json.dumps(files))
