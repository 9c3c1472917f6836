"""One program, checked against XLA and then timed beside its peers."""

import json
import os
import statistics
import subprocess
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jax
import numpy as np
from workloads import Program

COMMAND = os.environ.get("TENZR", "build/tenzr")
ROUNDS = 3
THREAD_COUNTS = 1, 2, 7
# Of the difference's norm, relative to the result's.
TOLERANCES = {np.dtype(np.float32): 3e-4, np.dtype(np.float64): 1e-9}


class WrongResult(Exception):
    pass


@dataclass
class Record:
    """Seconds for each side, and bytes of scratch."""

    run: dict[str, float] = field(default_factory=dict)
    compile: dict[str, float] = field(default_factory=dict)
    scratch: dict[str, int] = field(default_factory=dict)

    def speedup(self, *peers: str, side: str = "tenzr") -> float:
        return min(self.run[peer] for peer in peers if peer in self.run) / self.run[side]

    def compile_speedup(self) -> float:
        return self.compile["xla"] / self.compile["tenzr"]


def keep_best(times: dict[str, float], side: str, seconds: float) -> None:
    times[side] = min(seconds, times.get(side, seconds))


def median_call(step: Callable[[], object], seconds: float) -> float:
    step()
    repeats = max(3, int(seconds / timeit.timeit(step, number=1)))
    return statistics.median(timeit.repeat(step, number=1, repeat=repeats))


def let_peers_rest() -> None:
    """Their workers spin for a while after a call."""
    time.sleep(0.05)


def is_close(actual: Any, expected: Any) -> bool:
    if expected.dtype not in TOLERANCES or actual.shape != expected.shape:
        return np.array_equal(actual, expected)
    return bool(np.linalg.norm(actual - expected) <= TOLERANCES[expected.dtype] * np.linalg.norm(expected))


class Contest:
    def __init__(self, program: Program, folder: Path) -> None:
        function, arguments = program
        lowered = jax.jit(function, keep_unused=True).lower(*arguments)
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.files = [folder / "program.mlir"]
        self.files[0].write_text(lowered.as_text())
        for number, leaf in enumerate(jax.tree.leaves(arguments)):
            self.files.append(folder / f"input{number:03}.npy")
            np.save(self.files[-1], leaf)
        self.record = Record()
        start = time.perf_counter()
        compiled = lowered.compile()
        self.record.compile["xla"] = time.perf_counter() - start
        memory: Any = compiled.memory_analysis()
        self.record.scratch["xla"] = memory.temp_size_in_bytes
        resident = jax.device_put(arguments)
        self.peers: dict[str, Callable[[], Any]] = {"xla": lambda: jax.block_until_ready(compiled(*resident))}

    def tenzr(self, command: str, *options: object) -> bytes:
        words = [COMMAND, command, *self.files, *options]
        return subprocess.run(list(map(str, words)), stdout=subprocess.PIPE, check=True).stdout

    def results(self, count: int, *options: object) -> list[Any]:
        self.tenzr("run", "-o", self.folder / "results", *options)
        return [np.load(self.folder / "results" / f"{number}.npy") for number in range(count)]

    def check(self, *options: str) -> None:
        """The results are XLA's, and the same to the bit in another run and with any number of threads."""
        expected = [np.asarray(leaf) for leaf in jax.tree.leaves(self.peers["xla"]())]
        first = self.results(len(expected), *options)
        if not all(map(is_close, first, expected)):
            raise WrongResult(f"{self.folder.name}: the results differ from XLA's")
        for threads in THREAD_COUNTS:
            again = self.results(len(expected), "--threads", threads, *options)
            if any(a.tobytes() != b.tobytes() for a, b in zip(first, again, strict=True)):
                raise WrongResult(f"{self.folder.name}: the results change with {threads} threads")

    def time_tenzr(self, record: Record, side: str, seconds: float, *options: str) -> None:
        report = json.loads(self.tenzr("bench", "--json", "--seconds", seconds, *options))
        keep_best(record.run, side, report["run_seconds"])
        keep_best(record.compile, side, report["compile_seconds"])
        record.scratch[side] = report["scratch_bytes"]

    def race(self, sides: dict[str, list[str]], seconds: float) -> Record:
        """`sides` has Tenzr's options. All take turns and keep their best round, so noise favours none."""
        for options in sides.values():
            self.check(*options)
        for _ in range(ROUNDS):
            let_peers_rest()
            for side, options in sides.items():
                self.time_tenzr(self.record, side, seconds, *options)
            for side, step in self.peers.items():
                keep_best(self.record.run, side, median_call(step, seconds))
        return self.record
