"""Compiles each workload ahead of time, checks it against XLA, and times it beside the in-memory code."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import jax
import numpy as np
from contest import ROUNDS, Contest, Record, WrongResult, is_close, keep_best
from report import digits, print_headings, print_row
from workloads import WORKLOADS, Maker

HEADINGS = ["Program", "In memory, ms", "Ahead of time, ms", "Ratio", "Same bits", "Building, s"]
TIMER = Path(__file__).with_name("ahead_timer.h")


def build(contest: Contest, compiler: str, threads: int) -> float:
    """Returns the C compiler's seconds. The timer takes the place of the program's own main."""
    stem = contest.folder / "model"
    contest.tenzr("compile", "-o", stem, "--main", "--threads", threads)
    both = f'#define main untimed_main\n#include "{stem}.c"\n#undef main\n#include "{TIMER}"\n'
    words = [compiler, "-O2", "-march=native", "-fopenmp", "-x", "c", "-", "-lm", "-o", str(stem)]
    start = time.perf_counter()
    subprocess.run(words, input=both, text=True, check=True)
    return time.perf_counter() - start


def run_ahead(contest: Contest, seconds: float) -> float:
    words = [contest.folder / "model", seconds, *contest.files[1:], "-o", contest.folder / "ahead"]
    return float(subprocess.check_output(list(map(str, words))))


def has_same_bits(contest: Contest) -> bool:
    """Raises unless the results are XLA's."""
    expected = jax.device_get(jax.tree.leaves(contest.peers["xla"]()))
    results = [np.load(contest.folder / "ahead" / f"{number}.npy") for number in range(len(expected))]
    if not all(map(is_close, results, expected)):
        raise WrongResult(f"{contest.folder.name}: the results differ from XLA's")
    return all(map(np.array_equal, results, contest.results(len(expected))))


def measure(contest: Contest, options: argparse.Namespace) -> float:
    building = build(contest, options.compiler, options.threads)
    record = Record()
    for _ in range(ROUNDS):
        contest.time_tenzr(record, "memory", options.seconds, "--threads", str(options.threads))
        keep_best(record.run, "ahead", run_ahead(contest, options.seconds))
    ratio = record.run["ahead"] / record.run["memory"]
    times = (digits(record.run[side] * 1e3) for side in ("memory", "ahead"))
    bits = "yes" if has_same_bits(contest) else "no"
    print_row([contest.folder.name, *times, f"{ratio:.2f}×", bits, f"{building:.1f}"])
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PROGRAM", help="by default, all the workloads")
    parser.add_argument("--compiler", default="gcc")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=0.3, help="for each side in each round")
    parser.add_argument("--keep", metavar="DIR", help="leave the programs and their inputs here")
    options = parser.parse_args()
    if unknown := set(options.names) - set(WORKLOADS):
        parser.error(f"no such program: {', '.join(sorted(unknown))}")
    print_headings(HEADINGS)
    ratios = []
    for name in options.names or WORKLOADS:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(options.keep or temporary).resolve() / name
            ratios.append(measure(Contest(WORKLOADS[name](Maker()), folder), options))
    print(f"\nGeometric mean: {geometric_mean(ratios):.2f}×, and at worst {max(ratios):.2f}×")


if __name__ == "__main__":
    main()
