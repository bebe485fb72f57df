"""Inventory variables as YAML."""

import json
from typing import Any, override

import yaml

from dswr.templating import is_template


class _InventoryDumper(yaml.SafeDumper):
    @override
    def represent_str(self, data: str) -> yaml.ScalarNode:
        """Tag a string that an inventory would otherwise render as a template."""
        return self.represent_scalar("!unsafe", data) if is_template(data) else super().represent_str(data)


_InventoryDumper.add_representer(str, _InventoryDumper.represent_str)


def render_yaml(value: Any) -> str:
    plain_value = json.loads(json.dumps(value))  # the dumper knows no subclasses, and would emit aliases
    return yaml.dump(plain_value, Dumper=_InventoryDumper, sort_keys=False, default_flow_style=None)
