"""Times a transformer block at 100 lengths beside JAX, and watches memory over 10,000 shapes."""

import argparse
import itertools
import resource
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
from contest import WrongResult, is_close, let_peers_rest
from library import Function, scope
from numpy.typing import NDArray
from workloads import Maker, Tree, block

WIDTH, HEADS, LENGTHS = 256, 4, range(1, 101)
NARROW_WIDTH = 16  # so that the 10,000 runs are quick
READINGS = 10

Model = Callable[[NDArray[Any]], Any]


def model(x: jax.Array, weights: Tree) -> jax.Array:
    return block(x, weights, HEADS)


def export(shape: str, weights: Tree) -> jax.export.Exported:
    x = jax.ShapeDtypeStruct(jax.export.symbolic_shape(shape), np.float32)
    return jax.export.export(jax.jit(model))(x, weights)


def sweep(prepare: Callable[[], Model], inputs: list[NDArray[Any]]) -> tuple[float, list[NDArray[Any]]]:
    let_peers_rest()
    start = time.perf_counter()
    run = prepare()
    results = [np.asarray(run(x)) for x in inputs]
    return time.perf_counter() - start, results


def in_jax(function: Callable[..., Any], weights: Tree) -> Model:
    jitted, resident = jax.jit(function), jax.device_put(weights)
    return lambda x: jitted(x, resident)


def compare_times(make: Maker) -> None:
    weights = make.block(WIDTH)
    exported = export(f"1, length, {WIDTH}", weights)
    text = exported.mlir_module().encode()
    inputs = [make.normal(1, length, WIDTH) for length in LENGTHS]
    jax.jit(jax.numpy.sin)(inputs[0])  # XLA's start-up is not counted
    with scope():
        ours, results = sweep(lambda: Function(text, jax.tree.leaves(weights)), inputs)
    print(f"Tenzr, loading and then {len(inputs)} lengths: {ours:.3f} s")
    peers: dict[str, Callable[..., Any]] = {"the export": exported.call, "the function": model}
    for name, function in peers.items():
        theirs, expected = sweep(partial(in_jax, function, weights), inputs)
        if not all(map(is_close, results, expected)):
            raise WrongResult("the results differ from XLA's")
        print(f"jax.jit of {name}: {theirs:.2f} s, {theirs / ours:.1f} times as long", flush=True)


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def watch_memory(make: Maker, count: int) -> None:
    weights = make.block(NARROW_WIDTH)
    text = export(f"batch, length, {NARROW_WIDTH}", weights).mlir_module().encode()
    shapes = make.random.permutation(list(itertools.product(LENGTHS, LENGTHS)))[:count]
    before = resident_megabytes()
    with scope():
        function = Function(text, jax.tree.leaves(weights))
        for done, (batch, length) in enumerate(shapes, 1):
            function(np.ones((batch, length, NARROW_WIDTH), np.float32))
            if done % max(1, len(shapes) // READINGS) == 0:
                print(f"Resident after {done} shapes: {resident_megabytes() - before:+.1f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, default=10_000, help="how many to watch memory over")
    options = parser.parse_args()
    watch_memory(Maker(), options.shapes)
    compare_times(Maker())


if __name__ == "__main__":
    main()
