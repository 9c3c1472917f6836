"""Checks the GPT-2 example against transformers, and times the two. A wrong result ends the run."""

import argparse
import os
import random
import statistics
import subprocess
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import huggingface_hub
import torch
import transformers

COMMAND = os.environ.get("GPT2", "build/gpt2")
MODELS = "distilbert/distilgpt2", "openai-community/gpt2"
FILES = [
    "config.json",
    "model.safetensors",
    "vocab.json",
    "merges.txt",
    "tokenizer.json",
]  # the last for the peer
TOKENS = 50
RANDOM_TEXTS = 40
# The last is long enough for the cache to grow on the way.
PROMPTS = (
    "The meaning of life is",
    "def fibonacci(n):\n    if n < 2:",
    "In 1843, Ada Lovelace published her notes on the Analytical Engine, a machine that was never built. "
    "She wrote that it",
)
AWKWARD_TEXTS = (
    "I'm sure they'll say it's John's, but WE'RE not; 'tis ''s o’clock, y'all'd've",
    "  two before,   three between, and four after    ",
    "lines\n\n\nand\r\nreturns \n \t\ttabs\v\f\n",
    "naïve café, cafe\u0301, Ελληνικά, русский, 日本語のテキスト。 العربية हिन्दी",
    "👩‍👩‍👧 🇳🇿 ½ ² ٣٤ Ⅷ 3.14159 1,000,000 0x1F",
    "a\u00a0b \u2003 c \u0085d \u180e e \u200b\ufeff f \u2028g \x1c\x1f h \x01\x7f \u00ad",
    "one<|endoftext|>two  <|endoftext|> <|endoftext|><|endoftext|>'s <|endoftext",
    "-- ### #version !!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!! aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
)


def random_texts(count: int) -> Iterator[str]:
    """Short runs of each of Unicode's categories, among spaces and bits of English."""
    kinds: dict[str, list[str]] = {
        "English": "'s 't 're 'LL the ing 1984 . --".split(),
        "space": [*"   \n\t"],
    }
    for character in map(chr, range(1, sys.maxunicode)):
        kinds.setdefault(unicodedata.ucd_3_2_0.category(character), []).append(character)
    del kinds["Cn"], kinds["Cs"]  # what a newer Unicode may assign, and what UTF-8 cannot hold
    pools = [*kinds.values(), *[kinds["English"], kinds["space"]] * 10]
    source = random.Random(0)
    for _ in range(count):
        yield "".join(piece for pool in source.choices(pools, k=100) for piece in source.choices(pool, k=2))


@dataclass
class Run:
    """The new tokens, and the seconds from the start until each came."""

    tokens: list[int]
    times: list[float]

    def tokens_per_second(self) -> float:
        return (len(self.times) - 1) / (self.times[-1] - self.times[0])


def record(tokens: Iterator[int]) -> Run:
    start = time.perf_counter()
    arrivals = [(token, time.perf_counter() - start) for token in tokens]
    return Run([token for token, _ in arrivals], [seconds for _, seconds in arrivals])


def require(is_right: bool, problem: str) -> None:
    if not is_right:
        sys.exit(f"error: {problem}")


class Example:
    def __init__(self, folder: str, threads: int) -> None:
        self.command = [COMMAND, folder, "--threads", str(threads)]

    def output(self, prompt: str, *options: str) -> bytes:
        return subprocess.check_output([*self.command, *options, "--", prompt])

    def encode(self, text: str) -> list[int]:
        return [int(line) for line in self.output(text, "--numbers", "--tokens", "0").split()]

    def stream(self, prompt: str, count: int) -> Iterator[int]:
        """The prompt's tokens and then the new ones, from a new process."""
        words = [*self.command, "--numbers", "--tokens", str(count), "--", prompt]
        with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
            yield from map(int, process.stdout or ())
        require(process.returncode == 0, f"{COMMAND} failed")

    def generate(self, prompt: str, count: int) -> Run:
        known = len(self.encode(prompt))
        run = record(self.stream(prompt, count))
        return Run(run.tokens[known:], run.times[known:])


class Peer:
    def __init__(self, folder: str) -> None:
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)
        self.model: Any = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        for weights in self.model.parameters():
            weights.data = weights.data.clone()  # or they stay at the file's odd addresses

    def greedy_tokens(self, prompt: str) -> list[int]:
        given = self.tokenizer(prompt, return_tensors="pt")
        text = self.model.generate(**given, max_new_tokens=TOKENS, do_sample=False)
        return list(text[0, given.input_ids.shape[1] :].tolist())

    def stream(self, prompt: str, count: int) -> Iterator[int]:
        """A bare loop over the model and its cache, so that the bookkeeping of `generate` is not timed."""
        unseen, cache = self.tokenizer(prompt, return_tensors="pt").input_ids, None
        with torch.inference_mode():
            for _ in range(count):
                result = self.model(unseen, cache=cache, use_cache=True, logits_to_keep=1)
                unseen, cache = result.logits.argmax(-1), result.cache
                yield int(unseen)

    def generate(self, prompt: str, count: int) -> Run:
        return record(self.stream(prompt, count))


def check(example: Example, peer: Peer) -> None:
    for text in *AWKWARD_TEXTS, *PROMPTS, *random_texts(RANDOM_TEXTS):
        require(example.encode(text) == peer.tokenizer.encode(text), f"the tokens of {text!r} differ")
        require(example.output(text, "--tokens", "0").decode() == text + "\n", f"{text!r} does not come back")
    for prompt in PROMPTS:
        expected = peer.greedy_tokens(prompt)
        require(len(expected) == TOKENS, f"the text after {prompt!r} ends early")
        require(example.generate(prompt, TOKENS).tokens == expected, f"the tokens after {prompt!r} differ")
        require(peer.generate(prompt, TOKENS).tokens == expected, f"the bare loop differs after {prompt!r}")


def race(sides: list[Callable[[], Run]], rounds: int) -> list[list[Run]]:
    """The sides take turns, so that noise favours neither."""
    runs: list[list[Run]] = [[] for _ in sides]
    for _ in range(rounds):
        for side, its_runs in zip(sides, runs, strict=True):
            time.sleep(0.3)  # for PyTorch's workers to stop spinning
            its_runs.append(side())
    return runs


def measure(name: str, options: argparse.Namespace) -> None:
    folder = huggingface_hub.snapshot_download(name, allow_patterns=FILES)
    example, peer = Example(folder, options.threads), Peer(folder)
    check(example, peer)
    runs = race(
        [partial(side.generate, PROMPTS[0], options.tokens) for side in (example, peer)], options.rounds
    )
    ours, theirs = (statistics.median(run.tokens_per_second() for run in side) for side in runs)
    first = max(run.times[0] for run in runs[0])
    print(f"{name:24}{ours:10.1f}{theirs:14.1f}{ours / theirs:8.2f}{first:13.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS, metavar="MODEL", help="a name on Hugging Face")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--tokens", type=int, default=TOKENS, help="in each timed run")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    del sys.path[0]  # or transformers takes kernels.py for the package of that name
    torch.set_num_threads(options.threads)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    print(f"Tokens a second on {options.threads} threads (median), and the first token's time (slowest)")
    print(f"{'':24}{'Tenzr':>10}{'transformers':>14}{'ratio':>8}{'first token':>15}")
    for name in options.models:
        measure(name, options)
    print(f"The tokenizers agree, and so do {TOKENS} greedy tokens on each of {len(PROMPTS)} prompts.")


if __name__ == "__main__":
    main()
