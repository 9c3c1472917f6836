"""Times `tenzr --grad` on an exported loss beside Tenzr and XLA on JAX's own gradient of that loss."""

import argparse
import tempfile
from pathlib import Path

from contest import Record
from losses import LOSSES, Pair
from report import MEGABYTE, digits, print_headings, print_row
from workloads import Maker

HEADINGS = [
    "Model", "`--grad`, ms", "JAX's gradient, ms", "Ratio", "XLA, ms", "Compiling `--grad`, ms",
    "Scratch, MB", "With JAX's, MB",
]  # fmt: skip


def print_model(name: str, record: Record) -> None:
    ours, theirs, xla = (record.run[side] * 1e3 for side in ("grad", "jax", "xla"))
    times = digits(ours), digits(theirs), f"{ours / theirs:.2f}×", digits(xla)
    scratch = (f"{record.scratch[side] / MEGABYTE:.1f}" for side in ("grad", "jax"))
    print_row([name, *times, digits(record.compile["grad"] * 1e3), *scratch])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="MODEL", help=f"by default: {', '.join(LOSSES)}")
    parser.add_argument("--seconds", type=float, default=0.5, help="for each side in each round")
    parser.add_argument("--keep", metavar="DIR", help="leave the programs and their inputs here")
    options = parser.parse_args()
    if unknown := set(options.names) - set(LOSSES):
        parser.error(f"no such model: {', '.join(sorted(unknown))}")
    print_headings(HEADINGS)
    for name in options.names or LOSSES:
        with tempfile.TemporaryDirectory() as temporary:
            pair = Pair(name, Maker(), Path(options.keep or temporary) / name)
            pair.check()
            print_model(name, pair.race(options.seconds))


if __name__ == "__main__":
    main()
