"""A learnt factor for each input."""

import dataclasses

import jax.numpy as jnp
import numpy as np
import pytest
from gymnasium import Env, spaces

import rlbook
from rlbook import agents
from rlbook.agents.networks import GATE_PACE, make_network
from tests.agents.outsiders import register


class Needle(Env):
    """Pays for naming the sign of the first of 32 random numbers."""

    observation_space = spaces.Box(-1, 1, (32,))
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.shown = self.np_random.uniform(-1, 1, 32).astype(np.float32)
        return self.shown, {}

    def step(self, action):
        return self.shown, float(action == (self.shown[0] > 0)), True, False, {}


@pytest.mark.parametrize("widths", [(2,), (5, 2)])
@pytest.mark.parametrize("as_array", [np.asarray, jnp.asarray])
def test_a_gate_multiplies_its_input(widths, as_array):
    random = np.random.default_rng(0)
    plain = make_network(random, (3,), widths, "tanh")
    factors, inputs = np.float32([0.1, 1, 3]), random.normal(size=(4, 3))
    gated = dataclasses.replace(plain, gates=np.log(factors) / GATE_PACE)
    np.testing.assert_allclose(gated(as_array(inputs)), plain(inputs * factors), atol=1e-5)


def test_the_gates_find_the_input_that_matters_and_are_saved(tmp_path):
    name = register(Needle)
    config = agents.PPOConfig(
        steps=4096, rollout_steps=16, hidden=(8,), learning_rate=0.01, gate_inputs=True
    )
    run = agents.train(config, name, seeds=3)
    agents.save(run, tmp_path, name)
    inputs = np.random.default_rng(0).uniform(-1, 1, (20, 32))
    for seed, start, end in zip(run.seeds, run.initial_params, run.params, strict=True):
        assert not start["actor"].gates.any()
        assert end["actor"].gates.argmax() == 0
        loaded = rlbook.load_policy(tmp_path, seed).network
        np.testing.assert_array_equal(loaded(inputs), end["actor"](inputs))
