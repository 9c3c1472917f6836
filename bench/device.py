"""Checks workloads on a PJRT plugin against JAX on its default device, and times the two in turns."""

import argparse
import os
import tempfile
from pathlib import Path

# Both processes use the device, so neither may take all of its memory at the start.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import numpy as np
from contest import ROUNDS, Contest, WrongResult, is_close, keep_best, median_call
from workloads import WORKLOADS, Maker

SECONDS = 1.0


def race(name: str, flags: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        contest = Contest(WORKLOADS[name](Maker(np.float32, False)), Path(folder) / name)
        expected = [np.asarray(leaf) for leaf in jax.tree.leaves(contest.peers["xla"]())]
        if not all(map(is_close, contest.results(len(expected), *flags), expected)):
            raise WrongResult(f"{name}: the results differ from JAX's")
        record = contest.record
        for _ in range(ROUNDS):
            contest.time_tenzr(record, "tenzr", SECONDS, *flags)
            keep_best(record.run, "xla", median_call(contest.peers["xla"], SECONDS))
    ours, theirs = record.run["tenzr"] * 1e3, record.run["xla"] * 1e3
    return f"| {name} | {ours:.3g} | {theirs:.3g} | {record.speedup('xla'):.2f}× |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin")
    parser.add_argument("names", nargs="*", metavar="PROGRAM", default=["gpt_train"])
    parser.add_argument("--plugin-options", default="")
    options = parser.parse_args()
    # Tenzr asks for full precision, where JAX by default lets a GPU round f32 operands.
    jax.config.update("jax_default_matmul_precision", "highest")
    flags = ["--backend", f"pjrt:{options.plugin}", "--plugin-options", options.plugin_options]
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}")
    print("| Program | Tenzr, ms | JAX, ms | Speed-up |\n|---|--:|--:|--:|")
    for name in options.names:
        print(race(name, flags), flush=True)


if __name__ == "__main__":
    main()
