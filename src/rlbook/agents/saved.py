"""Run folders: a log in JSON and weights in safetensors, so that loading executes no code."""

import dataclasses
import hashlib
import json
import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import safetensors.numpy

from rlbook import _validate
from rlbook.agents.inputs import Scaling
from rlbook.agents.networks import GreedyPolicy, Network
from rlbook.agents.run import AGENTS, CONFIGS, Run, row_of
from rlbook.agents.spaces import Spaces

#: Raised whenever an older reader would misread a folder.
FORMAT = 3
LOG = "log.json"
WEIGHTS = "weights.safetensors"
CHECKPOINT = "checkpoint.safetensors"
#: Holds a run's final files until they are all written. A killed run leaves it behind.
STAGING = ".incomplete"
#: A file that is still being written.
DRAFT = ".draft"


class SavedRun(NamedTuple):
    """A run folder, read back: the environment's name, and each seed's greedy policy."""

    env: str
    policies: dict[int, GreedyPolicy]


@contextmanager
def new_folder(directory: str | os.PathLike[str], resume: bool = False) -> Iterator[Path]:
    """Claim a new or empty ``directory``, and give a place to write its files.

    They move into ``directory`` when the block ends. If it fails, none of them is left behind.
    With ``resume``, ``directory`` may also be one that a stopped run left.
    """
    directory = Path(directory)
    staging = directory / STAGING
    killed_early = staging.is_dir() and not (directory / LOG).exists()
    stopped = killed_early or (directory / CHECKPOINT).is_file()
    if resume and stopped:
        shutil.rmtree(staging, ignore_errors=True)
    elif directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        advice = ". If its run has stopped, --resume continues it" if stopped else ""
        advice = ". It has no checkpoint to resume from" if resume else advice
        raise FileExistsError(f"{directory} already exists, and is never overwritten{advice}")
    made = [folder for folder in (directory, *directory.parents) if not folder.exists()]
    staging.mkdir(parents=True)  # fails for the second of two runs that race for one folder
    try:
        yield staging
        # The log goes last, so a folder that has one is whole.
        for file in sorted(staging.iterdir(), key=lambda file: file.name == LOG):
            file.replace(directory / file.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        with suppress(OSError):  # a folder that holds anything stays
            for folder in made:
                folder.rmdir()


def save(run: Run, directory: str | os.PathLike[str], env: str) -> None:
    """Write the log and the weights to a new folder. ``env`` names the environment in the log."""
    with new_folder(directory) as staging:
        write_run(run, staging, env)


def replace_file(file: Path, data: bytes) -> None:
    """Write ``file`` so that, whenever the process dies, it is wholly the old or wholly the new."""
    draft = file.with_name(DRAFT)
    draft.unlink(missing_ok=True)
    with draft.open("xb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)


def _arrays_of(network: Network) -> dict[str, Any]:
    arrays = {
        f"{kind}.{layer}": array
        for kind in ("weights", "biases")
        for layer, array in enumerate(getattr(network, kind))
    }
    if network.scaling is not None:
        arrays |= {f"scaling.{name}": array for name, array in network.scaling._asdict().items()}
    optional = {"log_std": network.log_std, "gates": network.gates}
    return arrays | {name: array for name, array in optional.items() if array is not None}


def write_run(run: Run, folder: Path, env: str, error: Exception | None = None) -> None:
    """Write the weights and then the log, which records the ``error`` that stopped the run."""
    tensors = {}
    for name in run.params[0]:
        by_seed = [_arrays_of(params[name]) for params in run.params]
        for part in by_seed[0]:
            tensors[f"{name}.{part}"] = np.stack([each[part] for each in by_seed], dtype=np.float32)
    weights = safetensors.numpy.save(tensors)
    libraries = ("rlbook", "jax", "jaxlib", "optax", "numpy")
    log = {
        "format": FORMAT,
        "algorithm": run.config.algorithm,
        "env": env,
        **dataclasses.asdict(run.spaces),
        "config": dataclasses.asdict(run.config),
        "versions": {"python": platform.python_version()} | {n: version(n) for n in libraries},
        "evaluation": dataclasses.asdict(run.evaluation) | {"greedy": True},
        "steps_done": run.steps_done,
        "interrupted": run.steps_done < run.config.steps,
        "error": None if error is None else str(error),
        "weights_sha256": hashlib.sha256(weights).hexdigest(),
        "runs": [
            {
                "seed": seed,
                "curve": [
                    {"step": step, "return": value}
                    for step, value in zip(run.steps.tolist(), curve, strict=True)
                ],
                "final_return": curve[-1] if run.steps_done in run.steps else None,
            }
            for seed, curve in zip(run.seeds, run.returns.tolist(), strict=True)
        ],
    }
    replace_file(folder / WEIGHTS, weights)
    replace_file(folder / LOG, (json.dumps(log, indent=1) + "\n").encode())


def load_policy(run_directory: str | os.PathLike[str], seed: int | None = None) -> GreedyPolicy:
    """Load a saved greedy policy: a function from an observation to an action.

    ``seed`` is one of the seeds in the folder's log, and by default the first.
    """
    policies = load(run_directory).policies
    return list(policies.values())[row_of(seed, tuple(policies))]


def load(run_directory: str | os.PathLike[str]) -> SavedRun:
    """Read a run folder, refusing one that is damaged or in a newer format."""
    folder = Path(run_directory)
    for name in (LOG, WEIGHTS):
        if not (folder / name).is_file():
            raise FileNotFoundError(f"{folder} is not a whole run folder: it has no {name}")
    with blame(folder / LOG):
        log = json.loads((folder / LOG).read_bytes())
        written_in = _validate.count("format", log["format"])
    if written_in > FORMAT:
        raise ValueError(
            f"{folder} is in format {written_in}, which is newer than this rlbook's {FORMAT}. "
            "Upgrade rlbook to read it"
        )
    with blame(folder / LOG):
        config: Any = CONFIGS[log["algorithm"]](**log["config"])
        known = {
            each.name: log[each.name] for each in dataclasses.fields(Spaces) if each.name in log
        }
        spaces = Spaces(tuple(known.pop("observation_shape")), **known)
        seeds = [_validate.count("seed", run["seed"], minimum=0) for run in log["runs"]]
        if not seeds or len(set(seeds)) < len(seeds):
            raise ValueError("runs must list one or more different seeds")
        env, digest = str(log["env"]), log["weights_sha256"]
    with blame(folder / WEIGHTS):
        data = (folder / WEIGHTS).read_bytes()
        if hashlib.sha256(data).hexdigest() != digest:
            raise ValueError(f"its checksum is not the one in {LOG}")
        networks = _read_networks(safetensors.numpy.load(data), config, spaces, len(seeds))
    policies = [GreedyPolicy(network, spaces, config.recall_limit) for network in networks]
    return SavedRun(env, dict(zip(seeds, policies, strict=True)))


def _read_networks(
    tensors: dict[str, np.ndarray], config: Any, spaces: Spaces, n_seeds: int
) -> list[Network]:
    def read(part: str, *shape: int) -> np.ndarray:
        name = f"{AGENTS[config.algorithm].POLICY}.{part}"
        if tensors[name].shape != (n_seeds, *shape):
            raise ValueError(
                f"{name} has shape {tensors[name].shape}, but {LOG} implies {(n_seeds, *shape)}"
            )
        return _validate.finite(name, tensors[name], np.float32)

    shape = config.input_shape(spaces)
    widths = (int(np.prod(shape)), *config.hidden, spaces.n_actions)
    weights = tuple(read(f"weights.{n}", *pair) for n, pair in enumerate(pairwise(widths)))
    biases = tuple(read(f"biases.{n}", width) for n, width in enumerate(widths[1:]))
    scaling = None
    if config.scale_observations:
        scaling = Scaling(*(read(f"scaling.{name}", widths[0]) for name in Scaling._fields))
    log_std = read("log_std", spaces.n_actions) if spaces.continuous else None
    gates = read("gates", widths[0]) if config.gate_inputs else None
    stack = Network(weights, biases, config.activation, shape, scaling, log_std, gates)
    return [jax.tree.map(itemgetter(row), stack) for row in range(n_seeds)]


@contextmanager
def blame(file: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{file} is damaged: {error} is missing or unknown") from None
    except (ValueError, TypeError, RecursionError, safetensors.SafetensorError) as error:
        raise ValueError(f"{file} is damaged: {error}") from None
