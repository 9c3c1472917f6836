"""Models' losses, each differentiated both by `tenzr --grad` and by JAX."""

from pathlib import Path

import jax
import workloads
from contest import ROUNDS, Contest, Record, WrongResult, is_close, keep_best, let_peers_rest, median_call
from workloads import Maker, Program, Workload


def mean_square(workload: Workload) -> Workload:
    def loss_of(make: Maker) -> Program:
        model, arguments = workload(make)
        return lambda *given: (model(*given) ** 2).mean(), arguments

    return loss_of


# Each loss, and how many of its first arguments are learned.
LOSSES = {
    "transformer": (workloads.gpt_loss, 1),
    "convnet": (workloads.convnet_loss, 1),
    "lstm": (mean_square(workloads.lstm), 1),
    "ode": (workloads.ode_loss, 1),
    "kalman_filter": (mean_square(workloads.kalman_filter), 2),
}


class Pair:
    """One loss, differentiated by Tenzr and by JAX."""

    def __init__(self, name: str, make: Maker, folder: Path) -> None:
        workload, learned = LOSSES[name]
        loss, arguments = workload(make)
        self.name = name
        self.forward = Contest((loss, arguments), folder / "forward")
        self.exported = Contest((jax.value_and_grad(loss, range(learned)), arguments), folder / "exported")
        self.options = "--grad", ",".join(map(str, range(len(jax.tree.leaves(arguments[:learned])))))

    def check(self) -> None:
        expected = jax.device_get(jax.tree.leaves(self.exported.peers["xla"]()))
        if not all(map(is_close, self.forward.results(len(expected), *self.options), expected)):
            raise WrongResult(f"{self.name}: --grad differs from jax.grad")

    def race(self, seconds: float) -> Record:
        record = Record()
        for _ in range(ROUNDS):
            let_peers_rest()
            for side, contest, options in ("grad", self.forward, self.options), ("jax", self.exported, ()):
                contest.time_tenzr(record, side, seconds, *options)
            keep_best(record.run, "xla", median_call(self.exported.peers["xla"], seconds))
        return record
