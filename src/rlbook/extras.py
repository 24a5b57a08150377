"""The optional packages: what each is for, and how to install one that is missing."""

import re
import sys
from importlib.util import find_spec
from typing import NamedTuple


class Extra(NamedTuple):
    """An optional package."""

    title: str
    module: str
    distribution: str
    #: Matches code that cannot run without it.
    use: str
    pip_options: str = ""

    @property
    def requirement(self) -> str:
        """What follows ``pip install``."""
        return self.distribution + self.pip_options

    @property
    def is_installed(self) -> bool:
        return find_spec(self.module) is not None

    @property
    def advice(self) -> str:
        return f"{self.title} is not installed. Install it with: pip install {self.requirement}"


# On Linux, PyTorch's default build brings gigabytes of CUDA.
_CPU_BUILD = " --extra-index-url https://download.pytorch.org/whl/cpu" * (sys.platform == "linux")

#: By their names in ``pyproject.toml``.
EXTRAS = {
    "torch": Extra("PyTorch", "torch", "torch", r"\b(import|from) torch\b", _CPU_BUILD),
    "atari": Extra("ALE", "ale_py", "ale-py", r"\b(import|from) ale_py\b|[\"']ALE/"),
    "proofs": Extra("Z3", "z3", "z3-solver", r"\b(import|from) z3\b"),
}


def needed_by(code: str) -> list[Extra]:
    """The extras that ``code`` uses."""
    return [extra for extra in EXTRAS.values() if re.search(extra.use, code)]


def missing_for(code: str) -> list[Extra]:
    """Those of them that are not installed."""
    return [extra for extra in needed_by(code) if not extra.is_installed]
