"""Save a run in progress as one file, replaced in a single step, and carry on from it."""

import dataclasses
import json
import os
import time
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy

from rlbook import _validate
from rlbook.agents import saved
from rlbook.agents.config import count_to
from rlbook.agents.trainer import Point, Trainer


class Checkpoints:
    """Keeps a checkpoint, a log and weights in ``folder``, written every ``seconds``.

    ``env`` names the environment. If ``folder`` has a checkpoint, training starts from it.
    """

    def __init__(self, folder: str | os.PathLike[str], env: str, seconds: float = 60) -> None:
        self.file, self._env = Path(folder) / saved.CHECKPOINT, env
        self._seconds = _validate.non_negative("checkpoint_every", seconds)
        self._written = time.monotonic()

    @property
    def due(self) -> bool:
        """Whether it is time to write again."""
        return time.monotonic() - self._written >= self._seconds

    def write(self, trainer: Trainer, error: Exception | None = None) -> None:
        """Replace the checkpoint, then the weights and the log, which records any ``error``."""
        leaves = jax.tree.leaves(trainer.gather(trainer.latest.state))
        curve = {done: point[:2] for done, point in trainer.points.items()}
        progress = (trainer.updates, trainer.gather(trainer.latest.metrics), curve)
        header = {"run": self._identity(trainer), "progress": progress}
        text = json.dumps(header, default=lambda array: array.tolist())
        tensors = {str(index): np.ascontiguousarray(leaf) for index, leaf in enumerate(leaves)}
        saved.replace_file(self.file, safetensors.numpy.save(tensors, {"rlbook": text}))
        saved.write_run(trainer.result(), self.file.parent, self._env, error)
        self._written = time.monotonic()

    def restore(self, trainer: Trainer) -> None:
        """Move a new ``trainer`` on to the checkpoint, if there is one."""
        if not self.file.exists():
            return
        with saved.blame(self.file), safetensors.safe_open(self.file, "numpy") as stored:
            header = json.loads(stored.metadata()["rlbook"])
            theirs = dict(header["run"])
        if theirs.get("format") == 2:
            theirs |= {"format": 3, "gate_inputs": False}
        for name, value in self._identity(trainer).items():
            if theirs.get(name) != value:
                raise ValueError(
                    f"{name} is {value!r}, but the checkpoint was made with {theirs.get(name)!r}. "
                    "Resume with the command that started the run"
                )
        fresh, structure = jax.tree.flatten(trainer.gather(trainer.latest.state))
        with saved.blame(self.file):
            tensors = safetensors.numpy.load_file(self.file)
            leaves = [tensors[str(index)] for index in range(len(fresh))]
            for leaf, like in zip(leaves, fresh, strict=True):
                if (leaf.shape, leaf.dtype) != (like.shape, like.dtype):
                    raise ValueError(f"it holds shape {leaf.shape} in place of {like.shape}")
            updates, metrics, curve = header["progress"]
            count_to(trainer.config.updates, minimum=0)("updates", updates)
            start = trainer.params()
            trainer.points = {
                int(done): Point(
                    _validate.finite("returns", returns),
                    _arrays(measured),
                    None if int(done) else start,
                )
                for done, (returns, measured) in dict(curve).items()
            }
            trainer.restore(updates, jax.tree.unflatten(structure, leaves), _arrays(metrics))

    def _identity(self, trainer: Trainer) -> dict[str, Any]:
        """All that a resumed run must share with the one that it continues."""
        identity = {
            "format": saved.FORMAT,
            "algorithm": trainer.config.algorithm,
            "env": self._env,
            "seeds": trainer.seeds,
            **dataclasses.asdict(trainer.config),
            **dataclasses.asdict(trainer.spaces),
            **{f"eval_{name}": value for name, value in vars(trainer.evaluation).items()},
        }
        return json.loads(json.dumps(identity))


def _arrays(metrics: dict[str, list[float]]) -> dict[str, Any]:
    return {name: np.array(values, np.float32) for name, values in dict(metrics).items()}
