"""Layers and their gradients against JAX, optimisers against their formulas, and checkpoints as files."""

import ctypes
import itertools
import unittest
from ctypes import c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import safetensors.numpy
from binding import Dims, LibraryTest, Tensor, c_value, call, read
from jax import lax
from running import noise

CALLBACK = ctypes.CFUNCTYPE(None, Tensor, Tensor, c_void_p)
PADDINGS = {"VALID": 0, "SAME": 1}
SAFETENSORS = 2
KEY = np.array([7, 11], "u4")
DECAY_FIELDS = {"weight_decay": c_double, "exempt_vectors": c_bool, "exempt": c_char_p}
FIELDS = {
    "convolution": {
        **dict.fromkeys(("strides", "low", "high", "input_dilation", "kernel_dilation"), Dims),
        "groups": c_int64,
        "channels_first": c_bool,
    },
    "batch_norm": {"momentum": c_double, "epsilon": c_double, "channels_first": c_bool},
    "attention": {"is_causal": c_bool, "mask": Tensor, "scale": c_double},
    "sgd": {"momentum": c_double, "nesterov": c_bool, **DECAY_FIELDS},
    "adam": {"beta1": c_double, "beta2": c_double, "epsilon": c_double, **DECAY_FIELDS},
    "schedule": {"peak": c_double, "warmup": c_int64, "decay": c_int, "total": c_int64, "end": c_double},
}


def options(kind, **values):
    struct = type(kind, (ctypes.Structure,), {"_fields_": [("size", c_size_t), *FIELDS[kind].items()]})
    return ctypes.pointer(struct(ctypes.sizeof(struct), **values))


def handle(name, *arguments):
    """The tensor, set or function that tz_NAME returns."""
    return call(name, Tensor, *arguments)


def as_set(arrays):
    result = handle("set_new")
    for name, array in arrays.items():
        call("put", None, result, name, array)
    return result


def as_arrays(tensors):
    names = [
        call("set_name", c_char_p, tensors, i).decode() for i in range(call("set_count", c_int, tensors))
    ]
    return {name: read(handle("get", tensors, name)) for name in names}


def pull_back(layer, operands, cotangent):
    """The layer's result, and then each operand's cotangent."""
    inputs = {f"x{index}": operand for index, operand in enumerate(operands)}

    @CALLBACK
    def callback(given, out, _):
        call("put", None, out, "y", layer(*(handle("get", given, name) for name in inputs)))

    function = handle("vjp", handle("function_new", "layer", callback, None, None), ",".join(inputs), None)
    found = handle("function_apply", function, as_set({**inputs, "cotangent.y": cotangent}))
    return [read(handle("get", found, name)) for name in ("y", *(f"cotangent.{name}" for name in inputs))]


def normed(x, mean, variance, scale, bias):
    return (x - mean) * lax.rsqrt(variance + 0.01) * scale + bias


def label_losses(logits, labels):
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[..., None], -1)[..., 0]


class Layers(LibraryTest):
    def compare(self, formula, name, shapes, *settings, before=()):
        """tz_NAME(*before, *operands, *settings) and its gradients, against formula(*operands)."""

        @jax.jit
        def with_gradients(operands, cotangent):
            result, pull = jax.vjp(formula, *operands)
            return result, *pull(cotangent)

        operands = noise("f8", *shapes)
        cotangent = np.asarray(noise("f8", (), jax.eval_shape(formula, *operands).shape)[1] + 1)
        expected = with_gradients(operands, cotangent)
        for dtype in ("f4", "f8"):
            with self.subTest(name, shapes=shapes, settings=settings, dtype=dtype):
                results = pull_back(
                    lambda *tensors: handle(name, *before, *tensors, *settings),
                    [operand.astype(dtype) for operand in operands],
                    cotangent.astype(dtype),
                )
                self.assert_agree(results, [np.asarray(array, dtype) for array in expected])

    def test_linear_and_embedding(self):
        self.compare(lambda x, w, b: x @ w + b, "linear", [(2, 5, 19), (19, 7), (7,)])
        repeated = np.array([[3, 0, 3], [8, 3, 1]], "i4")
        self.compare(lambda table: table[repeated], "embedding", [(9, 21)], repeated)

    def test_activations(self):
        self.compare(lambda x: jax.nn.gelu(x, approximate=False), "gelu", [(100,)])
        for name, formula in {
            "gelu_tanh": jax.nn.gelu,
            "silu": jax.nn.silu,
            "softplus": jax.nn.softplus,
        }.items():
            self.compare(formula, name, [(100,)])
        self.compare(jax.nn.softmax, "softmax", [(5, 19)], -1)
        self.compare(lambda x: jax.nn.log_softmax(x, 0), "log_softmax", [(5, 19)], 0)

    def test_convolution(self):
        for padding, stride, dilation, groups in [("SAME", 1, 1, 1), ("SAME", 2, 2, 2), ("VALID", 3, 1, 2)]:

            def formula(x, kernel, bias, p=padding, s=stride, d=dilation, g=groups):
                layout = ("NHWC", "HWIO", "NHWC")
                return lax.conv_general_dilated(x, kernel, (s, 1), p, None, (1, d), layout, g) + bias

            chosen = options(
                "convolution",
                strides=Dims(2, (stride, 1)),
                kernel_dilation=Dims(2, (1, dilation)),
                groups=groups,
            )
            shapes = [(2, 8, 9, 4), (3, 2, 4 // groups, 6), (6,)]
            self.compare(formula, "convolution_layer", shapes, PADDINGS[padding], chosen)

    def test_convolution_with_channels_first(self):
        self.compare(
            lambda x, kernel, bias: lax.conv(x, kernel, (1,), "SAME") + bias[:, None],
            "convolution_layer",
            [(2, 3, 11), (5, 3, 4), (5,)],
            PADDINGS["SAME"],
            options("convolution", channels_first=True),
        )

    def test_pooling(self):
        for padding, (window, strides) in itertools.product(PADDINGS, [((2, 2), ()), ((3, 2), (2, 1))]):
            place = ((1, *window, 1), (1, *(strides or window), 1), padding)

            def maximum(x, place=place):
                return lax.reduce_window(x, -np.inf, lax.max, *place)

            def average(x, place=place):
                return lax.reduce_window(x, 0.0, lax.add, *place) / lax.reduce_window(
                    jnp.ones_like(x), 0.0, lax.add, *place
                )

            for name, formula in {"max_pool": maximum, "average_pool": average}.items():
                self.compare(formula, name, [(2, 8, 7, 3)], window, strides, PADDINGS[padding])

    def test_layer_norm_and_rms_norm(self):
        shapes = [(2, 3, 21), (21,), (21,)]
        self.compare(lambda x, s, b: jax.nn.standardize(x, epsilon=0.01) * s + b, "layer_norm", shapes, 0.01)
        self.compare(
            lambda x, s: normed(x, 0, (x * x).mean(-1, keepdims=True), s, 0), "rms_norm", shapes[:2], 0.01
        )

    def test_batch_norm(self):
        shapes, axes = [(4, 5, 3), (3,), (3,)], (0, 1)
        running = {"mean": np.array([1, -2, 0.5]), "variance": np.array([0.25, 1, 4])}
        chosen = options("batch_norm", momentum=0.75, epsilon=0.01)
        self.compare(
            lambda x, s, b: normed(x, *running.values(), s, b), "batch_norm", shapes, as_set(running), chosen
        )

        def training(x, scale, bias):
            return normed(x, x.mean(axes), x.var(axes), scale, bias)

        operands, statistics = noise("f8", *shapes), as_set(running)
        handle("batch_norm_training", *operands, statistics, chosen)
        measured = operands[0].mean(axes), operands[0].var(axes)
        expected = [0.75 * old + 0.25 * new for old, new in zip(running.values(), measured, strict=True)]
        self.assert_agree(as_arrays(statistics).values(), expected)

        result, pull = jax.vjp(training, *operands)
        cotangent = np.cos(operands[0])
        results = pull_back(
            lambda *tensors: handle("batch_norm_training", *tensors, as_set(running), chosen),
            operands,
            cotangent,
        )
        self.assert_agree(results, [result, *pull(cotangent)])

    def test_dropout_draws_the_mask_that_jax_does(self):
        kept = jax.random.bernoulli(KEY, np.float32(0.75), (9, 11))
        self.compare(lambda x: jnp.where(kept, x / 0.75, 0), "dropout", [(9, 11)], 0.25, before=[KEY])

    def test_attention(self):
        mask = (noise("f4", (2, 1, 7, 7))[0] > 0) | np.eye(7, dtype=bool)
        for heads, settings in [(4, {}), (4, {"is_causal": True}), (2, {"mask": mask, "scale": 0.3})]:
            shapes = [(2, 7, 4, 8), (2, 7, heads, 8), (2, 7, heads, 8)]
            operands = noise("f4", *shapes)  # JAX's softmax is in f32 whatever the operands are
            result, pull = jax.vjp(jax.jit(partial(jax.nn.dot_product_attention, **settings)), *operands)
            cotangent = np.cos(operands[0])
            chosen = options(
                "attention", **{name: c_value(v) if name == "mask" else v for name, v in settings.items()}
            )
            with self.subTest(heads=heads, settings=list(settings)):
                results = pull_back(
                    lambda *x, chosen=chosen: handle("attention", *x, chosen), operands, cotangent
                )
                self.assert_agree(results, [result, *pull(cotangent)])

    def test_cross_entropy(self):
        labels = np.arange(15, dtype="i4").reshape(3, 5) % 11
        mask = labels % 3 > 0
        self.compare(lambda x: label_losses(x, labels).mean(), "cross_entropy", [(3, 5, 11)], labels)
        self.compare(
            lambda x: label_losses(x, labels).mean(where=mask),
            "cross_entropy_masked",
            [(3, 5, 11)],
            labels,
            mask,
        )

    def test_initializers(self):
        names = itertools.product(("lecun", "glorot", "he"), ("normal", "uniform"))
        for (index, words), shape in itertools.product(enumerate(names), [(20, 30), (3, 2, 10, 10)]):
            expected = getattr(jax.nn.initializers, "_".join(words))()(KEY, shape, "f4")
            self.check(expected, "random_weights", KEY, np.dtype("f4"), shape, index)


class Optimisers(LibraryTest):
    def setUp(self):
        super().setUp()
        self.parameters = dict(zip(("layer.weights", "layer.bias"), noise("f8", (5, 19), (19,)), strict=True))

    def follow(self, kind, state, chosen, formula):
        """Twenty steps on the sum of cos(parameter). formula(parameter, gradient, moments, step) is one."""
        expected = dict(self.parameters)
        moments = {name: [0, 0] for name in expected}
        for step in range(1, 21):
            held = as_arrays(handle("get_group", state, "parameters"))
            gradients = as_set({name: -np.sin(array) for name, array in held.items()})
            state = handle(f"{kind}_update", state, gradients, np.array(0.05), chosen)
            expected = {name: formula(x, -np.sin(x), moments[name], step) for name, x in expected.items()}
        self.assert_agree(as_arrays(handle("get_group", state, "parameters")).values(), expected.values())
        self.assertEqual(read(handle("get", state, "step")), 20)

    def test_sgd(self):
        for momentum, nesterov in [(0, False), (0.9, False), (0.9, True)]:

            def formula(x, gradient, moments, _, momentum=momentum, nesterov=nesterov):
                gradient = gradient + 0.01 * x
                moments[0] = momentum * moments[0] + gradient
                return x - 0.05 * (momentum * moments[0] + gradient if nesterov else moments[0])

            chosen = options("sgd", momentum=momentum, nesterov=nesterov, weight_decay=0.01)
            with self.subTest(momentum=momentum, nesterov=nesterov):
                self.follow("sgd", handle("sgd_init", as_set(self.parameters), chosen), chosen, formula)

    def test_adamw(self):
        def formula(x, gradient, moments, step):
            moments[:] = 0.8 * moments[0] + 0.2 * gradient, 0.95 * moments[1] + 0.05 * gradient**2
            direction = moments[0] / (1 - 0.8**step) / (np.sqrt(moments[1] / (1 - 0.95**step)) + 1e-3)
            return x - 0.05 * (direction + (0.1 * x if x.ndim > 1 else 0))

        chosen = options("adam", beta1=0.8, beta2=0.95, epsilon=1e-3, weight_decay=0.1, exempt_vectors=True)
        self.follow("adam", handle("adam_init", as_set(self.parameters), None), chosen, formula)

    def test_clipping(self):
        norm = np.linalg.norm(np.concatenate([x.ravel() for x in self.parameters.values()]))
        for limit in (0.5, 100.0):
            clipped = as_arrays(handle("clip_by_global_norm", as_set(self.parameters), limit))
            self.assert_agree(clipped.values(), [x * min(1, limit / norm) for x in self.parameters.values()])

    def test_schedules(self):
        steps = np.arange(130)
        progress = np.clip((steps - 10) / 90, 0, 1)
        decays = [
            2,
            2 - 1.5 * progress,
            0.5 + 1.5 * (1 + np.cos(np.pi * progress)) / 2,
            2 * 0.25**progress,
            2 * np.sqrt(10 / np.maximum(steps, 1)),
        ]
        for index, decay in enumerate(decays):
            chosen = options("schedule", peak=2, warmup=10, decay=index, total=100, end=0.5)
            self.check(np.where(steps < 10, steps / 5, decay).astype("f4"), "learning_rate", steps, chosen)

    def test_checkpoints_are_plain_safetensors(self):
        path = str(self.folder / "state.safetensors")
        state = handle("adam_init", as_set(self.parameters), None)
        self.assertEqual(call("set_save", c_int, state, path, SAFETENSORS, None), 0)
        saved = safetensors.numpy.load_file(path)
        np.testing.assert_equal(saved, as_arrays(state))
        changed = {name: np.asarray(array + 1) for name, array in saved.items()}
        safetensors.numpy.save_file(changed, path)
        np.testing.assert_equal(as_arrays(handle("set_restore", path, state)), changed)


if __name__ == "__main__":
    unittest.main()
