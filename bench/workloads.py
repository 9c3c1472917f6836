"""Tensor programs that people really run, written in JAX.

A workload takes a Maker and returns a function and its arguments, which may be nested.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

Tree = Any
Program = tuple[Callable[..., Tree], tuple[Tree, ...]]


@dataclass
class Maker:
    """Makes the sizes and the numbers of one variant of a workload."""

    dtype: type = np.float32
    is_ragged: bool = False
    random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def size(self, round_size: int) -> int:
        """A ragged size is odd, so that no vector or tile divides it."""
        return round_size * 15 // 16 | 1 if self.is_ragged else round_size

    def normal(self, *shape: int, scale: float = 1) -> NDArray[Any]:
        return (self.random.standard_normal(shape) * scale).astype(self.dtype)

    def uniform(self, low: float, high: float, count: int) -> NDArray[Any]:
        return self.random.uniform(low, high, count).astype(self.dtype)

    def indices(self, end: int, *shape: int) -> NDArray[Any]:
        return self.random.integers(0, end, shape, np.int32)

    def dense(self, inputs: int, outputs: int) -> Tree:
        return self.normal(inputs, outputs, scale=inputs**-0.5), self.normal(outputs, scale=0.01)

    def norm(self, width: int) -> Tree:
        return 1 + self.normal(width, scale=0.1), self.normal(width, scale=0.1)

    def filters(self, size: int, inputs: int, outputs: int) -> NDArray[Any]:
        return self.normal(size, size, inputs, outputs, scale=(size * size * inputs) ** -0.5)

    def block(self, width: int) -> Tree:
        return {
            "ln1": self.norm(width),
            "qkv": self.dense(width, 3 * width),
            "out": self.dense(width, width),
            "ln2": self.norm(width),
            "up": self.dense(width, 4 * width),
            "down": self.dense(4 * width, width),
        }


Workload = Callable[[Maker], Program]


def layer_norm(x: Array, gain: Array, bias: Array) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    return centred * lax.rsqrt((centred**2).mean(-1, keepdims=True) + 1e-5) * gain + bias


def cross_entropy(logits: Array, labels: Array) -> Array:
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[..., None], -1).mean()


def adam_step(program: Program) -> Program:
    """One training step on a loss, from an optimiser's state in the middle of training."""
    loss, (parameters, *batch) = program

    def step(parameters: Tree, m: Tree, v: Tree, *batch: Tree) -> Tree:
        value, gradients = jax.value_and_grad(loss)(parameters, *batch)
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, gradients)
        v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, gradients)
        parameters = jax.tree.map(lambda p, m, v: p - 1e-3 * m / (jnp.sqrt(v) + 1e-8), parameters, m, v)
        return value, parameters, m, v

    m = jax.tree.map(lambda p: np.full_like(p, 1e-3), parameters)
    v = jax.tree.map(lambda p: np.full_like(p, 1e-4), parameters)
    return step, (parameters, m, v, *batch)


def affine(x: Array, layer: tuple[Array, Array]) -> Array:
    return x @ layer[0] + layer[1]


def feed_forward(x: Array, p: Tree) -> Array:
    return x + affine(jax.nn.gelu(affine(layer_norm(x, *p["ln2"]), p["up"])), p["down"])


def block(x: Array, p: Tree, heads: int) -> Array:
    batch, length, width = x.shape
    qkv = affine(layer_norm(x, *p["ln1"]), p["qkv"]).reshape(batch, length, 3, heads, -1)
    q, k, v = qkv[:, :, 0], qkv[:, :, 1], qkv[:, :, 2]
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) * (width // heads) ** -0.5
    scores = jnp.where(jnp.tril(jnp.ones((length, length), bool)), scores, -1e9)
    mixed = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), v).reshape(x.shape)
    return feed_forward(x + affine(mixed, p["out"]), p)


def conv(x: Array, w: Array, stride: int = 1) -> Array:
    layout = "NHWC", "HWIO", "NHWC"
    return lax.conv_general_dilated(x, w, (stride, stride), "SAME", dimension_numbers=layout)


def max_pool(x: Array, size: int, stride: int) -> Array:
    pooled: Array = lax.reduce_window(
        x, -jnp.inf, lax.max, (1, size, size, 1), (1, stride, stride, 1), "SAME"
    )
    return pooled


# Dense: bound by the multiply-add units.


def matmul(make: Maker) -> Program:
    n = make.size(1024)
    return jnp.matmul, (make.normal(n, n), make.normal(n, n))


def mlp_train(make: Maker) -> Program:
    def loss(layers: Tree, x: Array, labels: Array) -> Array:
        for layer in layers[:-1]:
            x = jnp.tanh(affine(x, layer))
        return cross_entropy(affine(x, layers[-1]), labels)

    batch, pixels, hidden = map(make.size, (128, 784, 512))
    layers = [make.dense(pixels, hidden), make.dense(hidden, hidden), make.dense(hidden, 10)]
    return adam_step((loss, (layers, make.normal(batch, pixels), make.indices(10, batch))))


def convnet_loss(make: Maker) -> Program:
    def loss(p: Tree, x: Array, labels: Array) -> Array:
        x = max_pool(jax.nn.relu(conv(x, p["c1"])), 2, 2)
        x = max_pool(jax.nn.relu(conv(x, p["c2"])), 2, 2)
        x = jax.nn.relu(affine(x.reshape(len(x), -1), p["d1"]))
        return cross_entropy(affine(x, p["d2"]), labels)

    batch, side, first, second, hidden = map(make.size, (64, 28, 32, 64, 128))
    p = {
        "c1": make.filters(3, 1, first),
        "c2": make.filters(3, first, second),
        "d1": make.dense(7 * 7 * second, hidden),
        "d2": make.dense(hidden, 10),
    }
    return loss, (p, make.normal(batch, side, side, 1), make.indices(10, batch))


def convnet_train(make: Maker) -> Program:
    return adam_step(convnet_loss(make))


def resnet18(make: Maker) -> Program:
    def unit(size: int, inputs: int, outputs: int) -> Tree:
        return make.filters(size, inputs, outputs), *make.norm(outputs)

    def apply(x: Array, u: tuple[Array, Array, Array], stride: int = 1) -> Array:
        return conv(x, u[0], stride) * u[1] + u[2]

    def model(stem: Tree, blocks: Tree, head: Tree, x: Array) -> Array:
        x = max_pool(jax.nn.relu(apply(x, stem, 2)), 3, 2)
        for first, second, *shortcut in blocks:
            skip = apply(x, shortcut[0], 2) if shortcut else x
            x = jax.nn.relu(apply(jax.nn.relu(apply(x, first, 2 if shortcut else 1)), second) + skip)
        return affine(x.mean((1, 2)), head)

    widths = [make.size(width) for width in (64, 64, 64, 128, 128, 256, 256, 512, 512)]
    blocks = [
        [unit(3, a, b), unit(3, b, b)] + [unit(1, a, b)] * (a != b)
        for a, b in zip(widths[:-1], widths[1:], strict=True)
    ]
    side = make.size(224)
    head = make.dense(widths[-1], make.size(1000))
    return model, (unit(7, 3, widths[0]), blocks, head, make.normal(1, side, side, 3))


def gpt_loss(make: Maker) -> Program:
    def loss(p: Tree, tokens: Array) -> Array:
        x = p["embed"][tokens[:, :-1]] + p["position"]
        for layer in p["layers"]:
            x = block(x, layer, heads=4)
        return cross_entropy(x @ p["embed"].T, tokens[:, 1:])

    words, length, width = make.size(2048), make.size(128), 4 * make.size(64)
    p = {
        "embed": make.normal(words, width, scale=0.05),
        "position": make.normal(length, width, scale=0.05),
        "layers": [make.block(width) for _ in range(4)],
    }
    return loss, (p, make.indices(words, 4, length + 1))


def gpt_train(make: Maker) -> Program:
    return adam_step(gpt_loss(make))


def attention(make: Maker) -> Program:
    def model(q: Array, k: Array, v: Array) -> Array:
        return jnp.einsum("hqk,hkd->hqd", jax.nn.softmax(jnp.einsum("hqd,hkd->hqk", q, k) / 8), v)

    return model, tuple(make.normal(*map(make.size, (8, 1024, 64))) for _ in range(3))


# Streaming: bound by memory or by vector maths.


def gpt_decode(make: Maker) -> Program:
    heads, length, depth = map(make.size, (12, 256, 64))

    def step(layers: Tree, caches: Tree, x: Array, position: Array) -> Tree:
        fresh = []
        for p, (keys, values) in zip(layers, caches, strict=True):
            q, k, v = affine(layer_norm(x, *p["ln1"]), p["qkv"]).reshape(3, heads, 1, depth)
            corner = np.int32(0), position, np.int32(0)
            all_keys = lax.dynamic_update_slice(keys, k, corner)
            all_values = lax.dynamic_update_slice(values, v, corner)
            scores = jnp.where(jnp.arange(length) <= position, q @ all_keys.swapaxes(1, 2) / 8, -1e9)
            x = feed_forward(x + affine((jax.nn.softmax(scores) @ all_values).reshape(1, -1), p["out"]), p)
            fresh.append((k, v))
        return x, fresh

    caches = [(make.normal(heads, length, depth), make.normal(heads, length, depth)) for _ in range(6)]
    layers = [make.block(heads * depth) for _ in range(6)]
    return step, (layers, caches, make.normal(1, heads * depth), np.int32(200))


def norm_softmax(make: Maker) -> Program:
    def model(x: Array, gain: Array, bias: Array) -> Array:
        return jax.nn.softmax(layer_norm(x, gain, bias))

    rows, width = make.size(4096), make.size(1024)
    return model, (make.normal(rows, width), make.normal(width), make.normal(width))


def black_scholes(make: Maker) -> Program:
    def price(spot: Array, strike: Array, years: Array) -> Array:
        spread = 0.3 * jnp.sqrt(years)
        d1 = (jnp.log(spot / strike) + 0.065 * years) / spread
        cdf = jax.scipy.stats.norm.cdf
        return spot * cdf(d1) - strike * jnp.exp(-0.02 * years) * cdf(d1 - spread)

    ranges, count = ((5, 30), (1, 100), (0.25, 10)), make.size(1 << 20)
    return jax.vmap(jax.value_and_grad(price)), tuple(make.uniform(low, high, count) for low, high in ranges)


def nbody(make: Maker) -> Program:
    def energy(x: Array, mass: Array) -> Array:
        gap = x[:, None] - x[None]
        return -(mass[:, None] * mass[None] * lax.rsqrt((gap**2).sum(-1) + 0.01)).sum()

    bodies = make.size(1024)
    return jax.grad(energy), (make.normal(bodies, 3), make.uniform(0.5, 1.5, bodies))


def heat_stencil(make: Maker) -> Program:
    def step(_: Array, u: Array) -> Array:
        p = jnp.pad(u, 1)
        return u + 0.2 * (p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - 4 * u)

    return lambda u: lax.fori_loop(0, 50, step, u), (make.normal(make.size(512), make.size(512)),)


def message_passing(make: Maker) -> Program:
    def model(x: Array, source: Array, target: Array, weight: Array) -> Array:
        return jax.ops.segment_sum(x[source] * weight[:, None], target, len(x))

    nodes, edges, width = map(make.size, (20_000, 200_000, 64))
    return model, (make.normal(nodes, width), *make.indices(nodes, 2, edges), make.normal(edges))


def argsort(make: Maker) -> Program:
    return jnp.argsort, (make.normal(make.size(64), make.size(4096)),)


# Looping: many small steps, bound by overhead.


def lstm(make: Maker) -> Program:
    steps, batch, inputs, hidden = map(make.size, (256, 4, 64, 128))

    def model(layer: Tree, xs: Array) -> Tree:
        def cell(state: Tree, x: Array) -> Tree:
            h, c = state
            i, f, g, o = jnp.split(affine(jnp.concatenate([x, h], -1), layer), 4, -1)
            c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
            h = jax.nn.sigmoid(o) * jnp.tanh(c)
            return (h, c), h

        return lax.scan(cell, (jnp.zeros((batch, hidden)),) * 2, xs)[1]

    return model, (make.dense(inputs + hidden, 4 * hidden), make.normal(steps, batch, inputs))


def ode_loss(make: Maker) -> Program:
    def miss(rates: Array, start: Array) -> Array:
        def slope(y: Array) -> Array:
            prey = rates[0] * y[0] - rates[1] * y[0] * y[1]
            return jnp.stack([prey, rates[2] * y[0] * y[1] - rates[3] * y[1]])

        def rk4(y: Array, _: None, h: float = 0.002) -> tuple[Array, Array]:
            a = slope(y)
            b = slope(y + h / 2 * a)
            c = slope(y + h / 2 * b)
            y = y + h / 6 * (a + 2 * b + 2 * c + slope(y + h * c))
            return y, y

        return ((lax.scan(rk4, start, length=make.size(2000))[1] - 1) ** 2).mean()

    return miss, (np.array([1.5, 1, 1, 3], make.dtype), np.ones(2, make.dtype))


def ode_gradient(make: Maker) -> Program:
    miss, arguments = ode_loss(make)
    return jax.value_and_grad(miss), arguments


def kalman_filter(make: Maker) -> Program:
    states, sensors = make.size(6), make.size(3)

    def model(move: Array, sense: Array, readings: Array) -> Tree:
        def step(state: Tree, z: Array) -> Tree:
            mean, spread = move @ state[0], move @ state[1] @ move.T + 0.1 * jnp.eye(states)
            factor = jax.scipy.linalg.cho_factor(sense @ spread @ sense.T + jnp.eye(sensors))
            gain = jax.scipy.linalg.cho_solve(factor, sense @ spread).T
            mean = mean + gain @ (z - sense @ mean)
            return (mean, spread - gain @ sense @ spread), mean

        return lax.scan(step, (jnp.zeros(states), jnp.eye(states)), readings)[1]

    move = 0.8 * np.eye(states, dtype=make.dtype) + make.normal(states, states, scale=0.03)
    return model, (move, make.normal(sensors, states), make.normal(make.size(1000), sensors))


def langevin_sampler(make: Maker) -> Program:
    count, features = make.size(500), make.size(20)

    def model(x: Array, y: Array, seed: Array) -> Tree:
        def log_density(w: Array) -> Array:
            return jax.nn.log_sigmoid(y * (x @ w)).sum() - 0.5 * w @ w

        def step(w: Array, key: Array) -> Tree:
            w = w + 1e-3 * jax.grad(log_density)(w) + 0.045 * jax.random.normal(key, w.shape)
            return w, w

        return lax.scan(step, jnp.zeros(features), jax.random.split(jax.random.key(seed), count))[1]

    return model, (make.normal(count, features), np.sign(make.normal(count)), np.uint32(7))


def control_rollout(make: Maker) -> Program:
    def model(layers: Tree, start: Array) -> Tree:
        def step(x: Array, _: None) -> Tree:
            action = x
            for layer in layers:
                action = jnp.tanh(affine(action, layer))
            return 0.9 * x + 0.1 * jnp.tile(action, 4), action

        return lax.scan(step, start, length=make.size(500))[1]

    actions, hidden = make.size(12), make.size(128)
    layers = [make.dense(4 * actions, hidden), make.dense(hidden, hidden), make.dense(hidden, actions)]
    return model, (layers, make.normal(4 * actions))


DENSE = matmul, mlp_train, convnet_train, resnet18, gpt_train, attention
STREAMING = gpt_decode, norm_softmax, black_scholes, nbody, heat_stencil, message_passing, argsort
LOOPING = lstm, ode_gradient, kalman_filter, langevin_sampler, control_rollout
WORKLOADS: dict[str, Workload] = {workload.__name__: workload for workload in DENSE + STREAMING + LOOPING}
