"""What the agents' configurations share: their limits, their schedule and their optimiser."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any, ClassVar, Self

import numpy as np
import optax

from rlbook import _validate
from rlbook.agents.spaces import Spaces

Reader = Callable[[str, Any], Any]

#: Steps and gradient steps are counted in 32 bits.
MAX_STEPS = 10**9
#: The most transitions in one rollout, or sampled in one update.
MAX_BATCH = 2**20
MAX_LAYERS = 8
MAX_WIDTH = 2048
#: The most hidden-unit values in one pass through a network: 512 MiB of float32.
MAX_ACTIVATIONS = 2**27


def count_to(maximum: int, minimum: int = 1) -> Reader:
    """Make a reader of whole numbers in a range."""

    def read(name: str, value: Any) -> int:
        if _validate.count(name, value, minimum) > maximum:
            raise ValueError(f"{name} must be at most {maximum}, but is {value}")
        return int(value)

    return read


def switch(name: str, value: Any) -> bool:
    """Read True or False."""
    return bool(_validate.setting(name, value, lambda x: x in (0, 1), "True or False"))


def _widths(name: str, value: Any) -> tuple[int, ...]:
    if not isinstance(value, tuple | list) or len(value) > MAX_LAYERS:
        raise ValueError(f"{name} must list at most {MAX_LAYERS} layer widths, but is {value!r}")
    return tuple(count_to(MAX_WIDTH)(f"each width in {name}", width) for width in value)


def _activation(name: str, value: Any) -> str:
    if value not in ("tanh", "relu"):
        raise ValueError(f"{name} must be 'tanh' or 'relu', but is {value!r}")
    return value


_SHARED: dict[str, Reader] = {
    "steps": count_to(MAX_STEPS),
    "n_envs": count_to(MAX_BATCH),
    "rollout_steps": count_to(MAX_BATCH),
    "hidden": _widths,
    "activation": _activation,
    "learning_rate": _validate.non_negative,
    "anneal": switch,
    "max_grad_norm": _validate.positive,
    "gamma": _validate.unit_interval,
    "scale_observations": switch,
    "recall": switch,
    "max_change": _validate.positive,
}


class Config(ABC):
    """The base of :class:`~rlbook.agents.PPOConfig` and :class:`~rlbook.agents.DQNConfig`."""

    algorithm: ClassVar[str]
    #: The settings that differ from the defaults, for each built-in environment's class and for
    #: patterns of Gymnasium ids. The first match wins.
    tuned: ClassVar[dict[type | str, dict[str, Any]]]
    __dataclass_fields__: ClassVar[dict[str, Any]]

    steps: int
    n_envs: int
    rollout_steps: int
    hidden: tuple[int, ...]
    learning_rate: float
    anneal: bool
    max_grad_norm: float
    scale_observations: bool
    recall: bool
    max_change: float
    gate_inputs: bool = False

    @classmethod
    def for_env(cls, env: object, **changes: Any) -> Self:
        """The settings for a functional environment or a Gymnasium id, with ``changes``."""

        def matches(kind: type | str) -> bool:
            if isinstance(kind, str):
                return isinstance(env, str) and fnmatchcase(env, kind)
            return isinstance(env, kind)

        settings = next((tuned for kind, tuned in cls.tuned.items() if matches(kind)), {})
        return cls(**settings | changes)

    def replace(self, **changes: Any) -> Self:
        """A copy with ``changes``."""
        return dataclasses.replace(self, **changes)

    @property
    def steps_per_update(self) -> int:
        """How many transitions are collected for each update."""
        return self.n_envs * self.rollout_steps

    @property
    @abstractmethod
    def samples_per_update(self) -> int:
        """How many transitions pass through the loss in each update, counting repeats."""

    @property
    def updates(self) -> int:
        """How many times the agent collects and then learns: ``steps``, rounded up."""
        return -(-self.steps // self.steps_per_update)

    @property
    def recall_limit(self) -> float | None:
        """``max_change`` if ``recall`` is set."""
        return self.max_change if self.recall else None

    def input_shape(self, spaces: Spaces) -> tuple[int, ...]:
        """The shape of what the networks read."""
        return spaces.recalled_shape if self.recall else spaces.observation_shape

    def optimiser(self, gradient_steps_per_update: int) -> optax.GradientTransformation:
        """Adam on clipped gradients, with a rate that falls to zero if ``anneal`` is set."""
        final_rate = 0.0 if self.anneal else self.learning_rate
        total = self.updates * gradient_steps_per_update
        rate = optax.linear_schedule(self.learning_rate, final_rate, np.float32(total))
        clip = optax.clip_by_global_norm(self.max_grad_norm)
        # One long vector compiles much sooner than an array for each layer.
        return optax.flatten(optax.chain(clip, optax.adam(rate, eps=1e-5)))

    def _read(self, **readers: Reader) -> None:
        """Validate every field, and store it as a plain Python value that JSON can hold."""
        readers |= _SHARED
        for name in self.__dict__.copy():
            object.__setattr__(self, name, readers[name](name, getattr(self, name)))
        count_to(MAX_BATCH)("n_envs * rollout_steps", self.steps_per_update)
        activations = self.steps_per_update * sum(self.hidden)
        count_to(MAX_ACTIVATIONS, minimum=0)("n_envs * rollout_steps * sum(hidden)", activations)
