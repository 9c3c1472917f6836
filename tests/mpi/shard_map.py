"""JAX's shard_map and pmap on four devices, against their exports on four processes.

Usage: shard_map.py REPLICA
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)
MESH = Mesh(np.array(jax.devices()).reshape(2, 2), ("a", "b"))
X, W = np.random.default_rng(0).normal(size=(2, 8, 8)).astype(np.float32)


def everything(x, w):
    def on_one(x, w):
        y = jnp.tanh(lax.psum(x @ w, "b")) * (1 + lax.axis_index("a"))
        y = lax.psum_scatter(y * (2 + lax.axis_index("b")), "b", scatter_dimension=0, tiled=True)
        y = lax.ppermute(y, "a", [(0, 1), (1, 0)]) + lax.all_to_all(y, "b", 0, 0, tiled=True)
        return y, lax.all_gather(x, "a", tiled=True)

    specs = {"in_specs": (P("a", "b"), P("b")), "out_specs": (P(("a", "b")), P(None, "b"))}
    return jax.shard_map(on_one, mesh=MESH, check_vma=False, **specs)(x, w)


def loss(x, w):
    y, gathered = everything(x * 2, w)
    return jnp.sum(jnp.sin(y) * w) + jnp.sum(gathered**2)


def mapped(x, w):
    return jax.pmap(lambda x: lax.pmax(x, "i") + lax.axis_index("i"), "i")(x[:4]) + w[:4]


def run(folder, function, processes, *more):
    (folder / "program.mlir").write_text(jax.jit(function).lower(X, W).as_text(debug_info=True))
    np.savez(folder / "inputs.npz", x=X, w=W)
    launch = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n"]
    words = [*launch, str(processes), sys.argv[1], "program.mlir", "inputs.npz", "results", *more]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=120, check=False)


def compare(folder, function, expected, *more):
    done = run(folder, function, 4, *more)
    assert done.returncode == 0, done.stderr
    for replica in range(4):
        results = np.load(folder / f"results{replica}.npz").values()
        for actual, wanted in zip(results, jax.tree.leaves(jax.jit(expected)(X, W)), strict=True):
            np.testing.assert_allclose(actual, wanted, rtol=1e-4, atol=2e-4)


with tempfile.TemporaryDirectory() as temporary:
    compare(Path(temporary), everything, everything)
    compare(Path(temporary), mapped, mapped)
    compare(Path(temporary), loss, jax.grad(loss, (0, 1)), "x,w")
    assert "it is for 4 devices" in run(Path(temporary), everything, 2).stderr
