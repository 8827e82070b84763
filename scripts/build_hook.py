"""Put the man pages into the wheel, under share/man/man1."""

import importlib
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ManPages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sys.path[:0] = [self.root, f"{self.root}/scripts"]
        self.folder = tempfile.TemporaryDirectory()
        importlib.import_module("man_pages").write_all(Path(self.folder.name), self.metadata.version)
        build_data["shared_data"][self.folder.name] = "share/man/man1"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
