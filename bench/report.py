"""The tables and the chart of docs/performance.md."""

from pathlib import Path
from statistics import geometric_mean

from contest import Record
from matplotlib import pyplot

# For each program, the record of each variant.
Results = dict[str, dict[str, Record]]

PEERS = "xla", "torch"
MEGABYTE = 1e6
HEADINGS = [
    "Program", "Tenzr, ms", "XLA, ms", "PyTorch, ms", "Speed-up", "With AVX2", "Ragged", "f64",
    "Compiling, ms", "XLA's, ms", "Scratch, MB", "XLA's, MB",
]  # fmt: skip


def digits(number: float) -> str:
    return f"{number:.0f}" if number >= 100 else f"{number:#.3g}" if number >= 0.1 else f"{number:.3f}"


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_headings(headings: list[str]) -> None:
    print_row(headings)
    print("|---" + "|--:" * (len(headings) - 1) + "|")


def print_program(name: str, variants: dict[str, Record]) -> None:
    plain = variants["plain"]
    ratios = [plain.speedup(*PEERS, side=side) if side in plain.run else None for side in ("tenzr", "avx2")]
    ratios += [variants[other].speedup("xla") if other in variants else None for other in ("ragged", "f64")]
    print_row(
        [name]
        + [digits(plain.run[side] * 1e3) if side in plain.run else "" for side in ("tenzr", *PEERS)]
        + [f"{digits(ratio)}×" if ratio else "" for ratio in ratios]
        + [digits(plain.compile[side] * 1e3) for side in ("tenzr", "xla")]
        + [f"{plain.scratch[side] / MEGABYTE:.1f}" for side in ("tenzr", "xla")]
    )


def mean_speedup(results: Results, variant: str, *peers: str, side: str = "tenzr") -> float:
    return geometric_mean(variants[variant].speedup(*peers, side=side) for variants in results.values())


def print_summary(results: Results, dense: list[str]) -> None:
    plain = {name: variants["plain"] for name, variants in results.items()}
    worst = min(plain, key=lambda name: plain[name].speedup(*PEERS))
    print(f"\nSpeed-up: {mean_speedup(results, 'plain', *PEERS):.2f}×", end="")
    print(f", and at worst {plain[worst].speedup(*PEERS):.2f}× ({worst})")
    if set(dense) <= set(results):
        print(
            f"Dense programs: {mean_speedup({name: results[name] for name in dense}, 'plain', *PEERS):.2f}×"
        )
    if "avx2" in plain[worst].run:
        print(f"With AVX2: {mean_speedup(results, 'plain', *PEERS, side='avx2'):.2f}×")
    for variant in results[worst]:
        over_xla = mean_speedup(results, variant, "xla")
        print(
            f"Over XLA, {variant}: {over_xla:.2f}× ({over_xla / mean_speedup(results, 'plain', 'xla'):.0%})"
        )
    print(f"Compiling: {geometric_mean(record.compile_speedup() for record in plain.values()):.0f}×")
    ours, theirs = (sum(record.scratch[side] for record in plain.values()) for side in ("tenzr", "xla"))
    excess = max(record.scratch["tenzr"] - record.scratch["xla"] for record in plain.values())
    print(f"Scratch: {ours / MEGABYTE:.1f} MB to XLA's {theirs / MEGABYTE:.1f}", end="")
    print(f", and at most {excess / MEGABYTE:+.1f} MB in one program")


def draw_chart(results: Results, path: Path) -> None:
    speedups = {name: variants["plain"].speedup(*PEERS) for name, variants in results.items()}
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tenzr"})
    figure, axes = pyplot.subplots(figsize=(7, 1 + 0.24 * len(speedups)), layout="tight")
    bars = axes.barh(list(speedups), [speedup - 1 for speedup in speedups.values()], left=1)
    axes.bar_label(bars, [f"{digits(speedup)}×" for speedup in speedups.values()], padding=3)
    axes.set(xscale="log", xlabel="Speed-up over the faster of XLA and PyTorch")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.margins(0.12, 0.01)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
