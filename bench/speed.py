"""Times Tenzr beside XLA:CPU and PyTorch, and prints a table. A wrong result ends the run."""

import argparse
import ctypes
import platform
import tempfile
from pathlib import Path

import jax
import numpy as np
import report
from contest import Contest, Record
from kernels import KERNELS
from torch_peers import torch_step
from workloads import DENSE, WORKLOADS, Maker

PROGRAMS = WORKLOADS | KERNELS
VARIANTS = {"plain": (np.float32, False), "ragged": (np.float32, True), "f64": (np.float64, False)}


def spare_peers_page_faults() -> None:
    """By default glibc returns large blocks to the system, and the peers then fault them in on each call."""
    settings = {"M_TRIM_THRESHOLD": (-1, 2**31 - 1), "M_MMAP_MAX": (-4, 0), "M_ARENA_MAX": (-8, 1)}
    for parameter, value in settings.values():
        ctypes.CDLL(None).mallopt(parameter, value)


def measure(name: str, variant: str, options: argparse.Namespace) -> Record:
    dtype, is_ragged = VARIANTS[variant]
    sides: dict[str, list[str]] = {"tenzr": []}
    with tempfile.TemporaryDirectory() as temporary, jax.enable_x64(dtype == np.float64):
        program = PROGRAMS[name](Maker(dtype, is_ragged))
        contest = Contest(program, Path(options.keep or temporary) / variant / name)
        if variant == "plain" and (step := torch_step(name, program[1])):
            contest.peers["torch"] = step
        if variant == "plain" and not options.quick and platform.machine() == "x86_64":
            sides["avx2"] = ["--isa", "avx2"]
        return contest.race(sides, options.seconds)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Programs: " + ", ".join(PROGRAMS))
    parser.add_argument("names", nargs="*", metavar="PROGRAM", help="by default, all the workloads")
    parser.add_argument("--kernels", action="store_true", help="all the single ops instead")
    parser.add_argument("--quick", action="store_true", help="leave out AVX2, ragged sizes and f64")
    parser.add_argument("--seconds", type=float, default=0.3, help="for each side in each round")
    parser.add_argument("--keep", metavar="DIR", help="leave the programs and their inputs here")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    options = parser.parse_args()
    if unknown := set(options.names) - set(PROGRAMS):
        parser.error(f"no such program: {', '.join(sorted(unknown))}")
    return options


def main() -> None:
    options = parse_options()
    spare_peers_page_faults()
    jax.jit(jax.numpy.square)(1.0)  # XLA starts up outside the first compile time
    results: report.Results = {}
    report.print_headings(report.HEADINGS)
    for name in options.names or (KERNELS if options.kernels else WORKLOADS):
        variants = ["plain"] if options.quick else list(VARIANTS)
        results[name] = {variant: measure(name, variant, options) for variant in variants}
        report.print_program(name, results[name])
    report.print_summary(results, [workload.__name__ for workload in DENSE])
    if options.chart:
        report.draw_chart(results, options.chart)


if __name__ == "__main__":
    main()
