"""Times `tenzr run` on a ten-line Toy program as a whole process, beside the same in NumPy and JAX."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

TURNS, QUICK_RUNS = 5, 100

# Its input keeps it from being folded, so the time includes generating code.
TOY = """\
struct Layer { var w; var b; }
def loss(Layer layer, x) {
  var y = tanh(matmul(x, transpose(layer.w)) + layer.b);
  return mean(y * y);
}
def main(x) {
  Layer layer = {[[1, 2], [3, -4]], [0.5, -0.5]};
  print(loss(layer, x));
  print(grad(loss)(layer, x).b);
}
"""

NUMPY = """\
import numpy as np
y = np.tanh(np.load("x.npy") @ np.array([[1.0, 2], [3, -4]]).T + [0.5, -0.5])
print((y * y).mean(), *(2 * y * (1 - y * y)).sum(0) / y.size)
"""

JAX = """\
import jax, jax.numpy as jnp
jax.config.update("jax_enable_x64", True)
def loss(b, x): return (jnp.tanh(x @ jnp.array([[1.0, 2], [3, -4]]).T + b) ** 2).mean()
value, slope = jax.jit(jax.value_and_grad(loss))(jnp.array([0.5, -0.5]), jnp.load("x.npy"))
print(value, *slope.tolist())
"""


def run(command: list[str], folder: Path) -> tuple[float, list[float]]:
    start = time.perf_counter()
    printed = subprocess.check_output(command, cwd=folder, text=True)
    return time.perf_counter() - start, [float(word) for word in printed.split()]


def measure(folder: Path) -> dict[str, list[float]]:
    (folder / "ten.toy").write_text(TOY)
    np.save(folder / "x.npy", np.random.default_rng(0).normal(size=(64, 2)))
    tenzr = [str(Path(os.environ.get("TENZR", "build/tenzr")).resolve()), "run", "ten.toy", "x.npy"]
    sides = {
        "An empty process": (["true"], QUICK_RUNS),
        "Tenzr": (tenzr, QUICK_RUNS),
        "NumPy": ([sys.executable, "-c", NUMPY], 1),
        "JAX": ([sys.executable, "-c", JAX], 1),
    }
    for peer in "NumPy", "JAX":
        np.testing.assert_allclose(run(tenzr, folder)[1], run(sides[peer][0], folder)[1], atol=1e-6)
    times: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(TURNS):
        for name, (command, runs) in sides.items():
            times[name] += [run(command, folder)[0] for _ in range(runs)]
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        times = measure(Path(folder))
    own = statistics.median(times["Tenzr"])
    print("| Process | Median, ms | Slowest, ms | Times Tenzr's |\n|---|--:|--:|--:|")
    for name, seconds in times.items():
        median = statistics.median(seconds)
        print(f"| {name} | {median * 1e3:.1f} | {max(seconds) * 1e3:.1f} | {median / own:.1f} |")


if __name__ == "__main__":
    main()
