"""Reads a JSON list of inventories, and prints what Ansible's INI plugin makes of each.

This is what `ansible-inventory --list` does, without starting a process for each file.
"""

import json
import sys
import tempfile
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.data import InventoryData
from ansible.inventory.helpers import get_group_vars
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import init_plugin_loader, inventory_loader


def read(text: str) -> dict[str, Any] | None:
    data = InventoryData()
    with tempfile.NamedTemporaryFile(suffix=".ini") as file:
        file.write(text.encode())
        file.flush()
        try:
            inventory_loader.get("ini").parse(data, DataLoader(), file.name)
            data.reconcile_inventory()
        except AnsibleError:
            return None
    hosts = {}
    for name, host in data.hosts.items():
        variables = get_group_vars([data.groups["all"], *host.get_groups()]) | host.vars
        hosts[name] = {key: value for key, value in variables.items() if not key.startswith("inventory_")}
    groups = {name: sorted(host.name for host in group.get_hosts()) for name, group in data.groups.items()}
    del groups["all"]
    return {"hosts": hosts, "groups": groups}


init_plugin_loader()
json.dump([read(text) for text in json.load(sys.stdin)], sys.stdout)
