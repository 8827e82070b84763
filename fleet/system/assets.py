"""The readable files that fleet-install fills in, which ship in the wheel beside the package."""

import importlib.util
import re


def text(name: str, **values: str) -> str:
    """A shipped file, with each @NAME@ replaced."""
    spec = importlib.util.find_spec("fleet_assets")
    assert spec and spec.submodule_search_locations, "fleet_assets is part of the wheel"
    with open(f"{next(iter(spec.submodule_search_locations))}/{name}", encoding="utf-8") as file:
        return re.sub(r"@([A-Z_]+)@", lambda found: values[found[1]], file.read())
