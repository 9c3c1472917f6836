"""Writes energy.mlir, beside this file: the energy of any number of bodies under softened gravity."""

from pathlib import Path

import jax
import jax.numpy as jnp

SOFTENING = 0.1


def energy(positions: jax.Array, masses: jax.Array) -> jax.Array:
    squares = ((positions[:, None] - positions[None]) ** 2).sum(-1)
    return -jnp.triu(masses[:, None] * masses[None] * jax.lax.rsqrt(squares + SOFTENING**2), 1).sum()


jax.config.update("jax_enable_x64", True)
jax.config.update("jax_traceback_in_locations_limit", 0)  # keeps the names of inputs, but no path
(count,) = jax.export.symbolic_shape("count")
inputs = jax.ShapeDtypeStruct((count, 3), jnp.float64), jax.ShapeDtypeStruct((count,), jnp.float64)
Path(__file__).with_name("energy.mlir").write_text(jax.export.export(jax.jit(energy))(*inputs).mlir_module())
