"""usage: programs.py SEED COUNT
Prints a Lua chunk with COUNT random tensor programs, each with the values that NumPy gives for it.

Steps whose rounding may differ from NumPy's are only checked. All others are exact, so they go on to feed comparisons,
casts and writes. Views share memory as NumPy's do."""
import random
import sys
import warnings

import numpy as np
import scipy.ndimage

if np.__version__ < "2":
    np._set_promotion_state("weak")
warnings.simplefilter("ignore")

TYPES = dict(bool="?", char="i1", uchar="u1", short="i2", ushort="u2", int="i4", uint="u4", long="i8", ulong="u8",
             half="f2", float="f4", double="f8", cfloat="c8", cdouble="c16")
NAMES = {np.dtype(code): name for name, code in TYPES.items()}
OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.true_divide, "//": np.floor_divide, "%": np.mod,
             "&": np.bitwise_and, "|": np.bitwise_or, "~": np.bitwise_xor, "<<": np.left_shift, ">>": np.right_shift}
METHODS = dict(lt=np.less, le=np.less_equal, gt=np.greater, ge=np.greater_equal, eq=np.equal, ne=np.not_equal,
               minimum=np.minimum, maximum=np.maximum)
EXACT = dict(abs=np.abs, real=np.real, imag=np.imag, isnan=np.isnan, isfinite=np.isfinite, sign=np.sign)
ROUNDED = dict(sqrt=np.sqrt, exp=np.exp, log=np.log, sin=np.sin, cos=np.cos, tanh=np.tanh, atan=np.arctan,
               log1p=np.log1p, abs=np.abs)


class Unsuitable(Exception):
    pass


def need(condition):
    if not condition:
        raise Unsuitable


def lua(value):
    if isinstance(value, (list, tuple)):
        return "{" + ",".join(map(lua, value)) + "}"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, complex):
        return lua([value.real, value.imag])
    if isinstance(value, int):
        return str(value) if abs(value) < 2**63 else hex(value % 2**64)
    return {"nan": "0/0", "inf": "1/0", "-inf": "-1/0"}.get(repr(value), repr(value))


def is_tame(a):
    return a.dtype.kind not in "fc" or bool(np.all(np.abs(a) < 200))


class Program:
    def __init__(self, chance):
        self.chance, self.values, self.lines = chance, [], []
        self.types = chance.sample(sorted(TYPES), 2) + ["float"]
        self.shape = [self.length() for _ in range(chance.choice([1, 2, 2, 2, 3, 3]))]
        if chance.random() < 0.15:
            self.shape = chance.sample([chance.randint(1100, 20000), chance.choice([1, 2, 3])], 2)
        while np.prod(self.shape) > 4000 and len(self.shape) > 2:
            self.shape.pop()
        self.new(self.shape)

    def length(self):
        return self.chance.choice([0] + [1, 2, 3, 4, 5, 8, 16, 17, 33, 40] * 3 + [150])

    def keep(self, code, value):
        need(np.size(value) <= 70000 and np.ndim(value) <= 5)
        self.values.append(np.asarray(value))
        self.lines.append(f"t[{len(self.values)}] = {code}")
        return f"t[{len(self.values)}]", self.values[-1]

    def fresh(self, code, value):
        return self.keep(code, np.array(value, order="C"))

    def check(self, code, value, scale=None):
        value = np.asarray(value)
        tolerance = 0 if scale is None or value.dtype.kind not in "fc" else 16 * float(np.finfo(value.dtype).eps)
        values = lua(value.ravel().tolist())
        self.lines.append(f'check({code}, "{NAMES[value.dtype]}", {lua(value.shape)}, {values}, {tolerance}, {lua(float(scale or 0))})')

    def new(self, shape, name=None):
        name = name or self.chance.choice(self.types)
        kind = np.dtype(TYPES[name]).kind
        numbers = np.random.default_rng(self.chance.getrandbits(32)).integers(-9, 10, (*shape, 2))
        value = {"b": numbers[..., 0] > 0, "u": numbers[..., 0] + 9, "i": numbers[..., 0], "f": numbers[..., 0] / 4,
                 "c": numbers @ [0.25, 0.25j]}[kind]
        value = np.array(value, TYPES[name])
        if kind == "f" and value.size and self.chance.random() < 0.15:
            value.flat[self.chance.randrange(value.size)] = self.chance.choice([np.nan, np.inf, -np.inf])
        return self.fresh(f'tensor.new(ctx, "{name}", {lua(shape)}, {lua(value.ravel().tolist())})', value)

    def pick(self):
        index = max(self.chance.randrange(len(self.values)) for _ in range(3))
        return f"t[{index + 1}]", self.values[index]

    def axis(self, a):
        need(a.ndim > 0)
        return self.chance.randrange(a.ndim)

    def partner(self, a):
        roll = self.chance.random()
        if roll < 0.3:
            number = self.chance.choice([0, 1, 2, 3, 7, 0.5, -1.25] + ([] if a.dtype.kind == "u" else [-1, -3]))
            return f"({number})", number
        if roll < 0.75:
            return self.pick()
        return self.new([self.chance.choice([n, n, 1]) for n in a.shape][self.chance.randint(0, a.ndim // 2):])

    def step_operator(self, x, a):
        symbol, (y, b) = self.chance.choice(list(OPERATORS) + list("+-*+-*")), self.partner(a)
        # NumPy 1 promotes a Python number against bool, and in a quotient, by its value.
        need(not np.isscalar(b) or (a.dtype.kind != "b" and (symbol != "/" or a.dtype.kind in "fc")))
        if self.chance.random() < 0.3:
            x, a, y, b = y, b, x, a
        value = np.asarray(OPERATORS[symbol](a, b))
        if value.dtype.kind == "c" and symbol in "*/":
            need(is_tame(value) and is_tame(np.asarray(a)) and is_tame(np.asarray(b)))
            return self.check(f"{x} {symbol} {y}", value, np.abs(value).max(initial=0))
        self.fresh(f"{x} {symbol} {y}", value)

    def step_method(self, x, a):
        name, (y, b) = self.chance.choice(list(METHODS)), self.partner(a)
        need(name in ("eq", "ne") or not np.iscomplexobj(a) and not np.iscomplexobj(b))
        need(not np.isscalar(b) or a.dtype.kind != "b")
        need({a.dtype.name, np.asarray(b).dtype.name} != {"uint64", "int64"})
        # Which zero wins a tie is not defined.
        value = METHODS[name](a, b)
        self.fresh(f"{x}:{name}({y}) + false", value + np.zeros((), value.dtype))

    def step_unary(self, x, a):
        name = self.chance.choice(list(EXACT) + ["-", "^ 2", "round"])
        need(a.dtype.kind != "c" or name in ("real", "imag", "isnan", "-"))
        need(a.dtype.kind != "b" or name != "^ 2")
        if name in EXACT:
            value = EXACT[name](a)
            need(name != "sign" or not np.any(np.signbit(a) & (a == 0)))
            return self.fresh(f"{x}:{name}()", value)
        need(name != "round" or a.dtype.kind == "f")
        self.fresh(*{"-": lambda: (f"-{x}", -a), "^ 2": lambda: (f"{x} ^ 2", a * a), "round": lambda: (f"{x}:round()", np.rint(a))}[name]())

    def step_rounded(self, x, a):
        name = self.chance.choice(list(ROUNDED) + ["^"])
        need(a.dtype.kind != "c" or name not in ("atan", "log1p") and np.all(np.abs(a) < 8))
        if name == "^":
            y, b = self.partner(a)
            need(a.dtype.kind != "b" and np.all(np.abs(b) < 10) and np.all(np.isfinite(a)) and np.result_type(a, b).kind != "c")
            return self.check(f"{x} ^ {y}", np.power(a, b), 0)
        self.check(f"{x}:{name}()", ROUNDED[name](a), 1 if a.dtype.kind == "c" else 0)

    def step_cast(self, x, a):
        name = self.chance.choice(self.types)
        self.fresh(f'{x}:cast "{name}"', self.converted(a, np.dtype(TYPES[name])))

    def converted(self, a, dtype):
        if a.dtype.kind in "fc" and dtype.kind in "iu":
            need(np.all(np.abs(a) < 100) and (dtype.kind == "i" or np.all(a.real >= 0)))
        return a.astype(dtype)

    def step_where(self, x, a):
        (y, b), (z, c) = self.pick(), self.pick()
        self.fresh(f"tensor.where({x}, {y}, {z})", np.where(a.astype(bool), b, c))

    def step_slice(self, x, a):
        axis = self.axis(a)
        need(a.shape[axis] > 0)
        first, last = sorted(self.chance.randrange(a.shape[axis]) for _ in range(2))
        step = self.chance.choice([1, 1, 1, 2, 3, -1, -2])
        if step < 0:
            first, last = last, first
        stop = last + (1 if step > 0 else -1)
        index = (slice(None),) * axis + (slice(first, stop if stop >= 0 else None, step),)
        self.keep(f"{x}:slice({axis + 1}, {first + 1}, {last + 1}, {step})", a[index])

    def step_transpose(self, x, a):
        order = self.chance.sample(range(a.ndim), a.ndim)
        self.keep(f"{x}:transpose {lua([axis + 1 for axis in order])}", a.transpose(order))

    def step_reshape(self, x, a):
        shape = list(a.shape)
        if self.chance.random() < 0.5:
            shape.insert(self.chance.randint(0, a.ndim), 1)
            return self.keep(f"{x}:reshape {lua(shape)}", a.reshape(shape))
        shape = self.chance.choice([shape[::-1], [a.size]])
        self.fresh(f"{x}:copy():reshape {lua(shape)}", a.reshape(shape))

    def step_roll(self, x, a):
        axis, shift = self.axis(a), self.chance.choice([1, -1, 1, -1, 0, 5, -19, 1000])
        self.fresh(f"{x}:roll({shift}, {axis + 1})", np.roll(a, shift, axis))

    def step_pad(self, x, a):
        mode = self.chance.choice(["constant", "edge", "reflect", "symmetric", "wrap"])
        need(0 < a.ndim < 4 and a.size > 0)
        widths = [[self.chance.choice([0, 0, 1, 2, 9]) for _ in range(2)] for _ in a.shape]
        value = np.pad(a, widths) if mode == "constant" else a
        for axis, (before, after) in enumerate(widths if mode != "constant" else []):
            # NumPy 1 loses the period of a margin that is wider than the array, unless both are as wide.
            n, width = a.shape[axis], 20 * a.shape[axis]
            value = value.take(np.pad(np.arange(n), width, mode)[width - before:width + n + after], axis)
        self.fresh(f'{x}:pad({lua(widths)}, {{ mode = "{mode}" }})', value)

    def step_concatenate(self, x, a):
        axis, parts = self.axis(a), [(x, a)]
        for _ in range(self.chance.choice([1, 1, 2, 5])):
            shape = a.shape[:axis] + (self.length(),) + a.shape[axis + 1:]
            parts.append(self.chance.choice([lambda: (x, a), lambda: self.new(shape, NAMES[a.dtype])])())
        self.chance.shuffle(parts)
        codes, values = zip(*parts)
        self.fresh(f"tensor.concatenate({{{','.join(codes)}}}, {axis + 1})", np.concatenate(values, axis))

    def step_take(self, x, a):
        axis = self.axis(a)
        need(a.shape[axis] > 0)
        shape = [self.length() for _ in range(self.chance.choice([1, 1, 2]))]
        need(np.prod(shape) < 2000)
        places = np.random.default_rng(self.chance.getrandbits(32)).integers(0, a.shape[axis], shape)
        positions = f'tensor.new(ctx, "int", {lua(shape)}, {lua((places + 1).ravel().tolist())})'
        self.fresh(f"{x}:take({positions}, {axis + 1})", a.take(places, axis))

    def step_reduce(self, x, a):
        name = self.chance.choice("sum sum mean min max argmin argmax any all std".split())
        axis, keep = self.chance.choice([None] + 2 * list(range(a.ndim))), self.chance.random() < 0.5
        code = f"{x}:{name}({'nil' if axis is None else axis + 1}, {{ keep = {lua(keep)} }})"
        need(a.dtype.kind != "c" or name in ("sum", "mean", "any", "all"))
        value = np.asarray(getattr(np, name)(a, axis, keepdims=keep))
        if name in ("sum", "mean", "std") and value.dtype.kind in "fc":
            need(np.all(np.abs(a[np.isfinite(a)]) < 200) and (a.dtype != "f2" or a.size < 200 and name != "std"))
            precise = getattr(np, name)(a.astype(np.result_type(a, "f8")), axis, keepdims=keep)
            scale = np.abs(a[np.isfinite(a)].astype("c16")).max(initial=0) * (max(a.shape, default=1) if name == "sum" else 1)
            return self.check(code, np.asarray(precise).astype(value.dtype), scale)
        self.fresh(code + " + false", value + (1 if name.startswith("arg") else np.zeros((), value.dtype)))

    def step_centre(self, x, a):
        name = self.chance.choice(["min", "max", "sum"])
        need(a.ndim > 1 and a.dtype.name in ("float32", "float64") and is_tame(a) and np.all(a * 16 % 1 == 0))
        self.fresh(f"{x} - {x}:{name}(-1, {{ keep = true }}) + 0", a - getattr(a, name)(-1, keepdims=True) + 0)

    def step_cumsum(self, x, a):
        axis = self.axis(a)
        need(a.dtype.kind not in "fc" or np.all((a * 16).real % 1 == 0) and is_tame(a) and a.dtype != "f2")
        self.check(f"{x}:cumsum({axis + 1})", np.cumsum(a, axis), 1)

    def step_sort(self, x, a):
        axis = self.axis(a)
        need(a.dtype.name in ("float32", "int64", "bool"))
        self.check(f"{x}:sort({axis + 1})", np.sort(a, axis))
        self.fresh(f"{x}:argsort({axis + 1})", np.argsort(a, axis, kind="stable") + 1)

    def step_convolve(self, x, a):
        need(a.dtype.name in ("float32", "float64") and 0 < a.ndim < 4 and min(a.shape) > 3 and is_tame(a))
        y, b = self.new([self.chance.randint(1, 4) for _ in a.shape], NAMES[a.dtype])
        need(is_tame(b))
        mode, theirs = self.chance.choice([("constant", "constant"), ("edge", "nearest"), ("wrap", "wrap"), ("reflect", "mirror")])
        self.check(f'{x}:convolve({y}, {{ mode = "{mode}" }})', scipy.ndimage.convolve(a, b, mode=theirs), 10 * np.abs(a).max())

    def step_assign(self, x, a):
        y, b = self.partner(a)
        need(a.dtype.kind == "c" or not np.iscomplexobj(b))
        a[...] = self.converted(np.asarray(b), a.dtype)
        self.lines.append(f"{x}:assign({y})")

    def step_kernel(self, x, a):
        need(a.dtype == "f4" and a.size > 0)
        a[...] = a + np.arange(a.size, dtype="f4").reshape(a.shape) % 3
        self.lines.append(f"add_positions({x})")

    def step_evaluate(self, x, _):
        self.lines.append(f"tensor.evaluate({x}, {self.pick()[0]})")

    def write(self):
        steps = [name for name in dir(self) if name.startswith("step_")]
        steps += ["step_" + name for name in "operator operator operator slice slice roll reduce centre assign".split()]
        done = 0
        while done < 12:
            try:
                getattr(self, self.chance.choice(steps))(*self.pick())
                done += 1
            except (Unsuitable, TypeError, ValueError, OverflowError, MemoryError):
                pass
        last = len(self.values) - 1
        for index in dict.fromkeys([last] + self.chance.choices(range(last + 1), k=3)):
            self.check(f"t[{index + 1}]", self.values[index])
        return "function(tensor, ctx, check, add_positions) local t = {}\n" + "\n".join(self.lines) + "\nend,"


seed, count = map(int, sys.argv[1:])
print("return {", *(Program(random.Random(number)).write() for number in range(seed, seed + count)), "}", sep="\n")
