"""The grammar of pipelines."""

import re

import numpy as np

from .stages import COMPARISONS, SIGNS

TOKEN = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|@?\w+|[<>]=|\S"
PRECEDENCE = [tuple(COMPARISONS), ("+", "-"), ("*", "/")]
# The arguments, by place and by name, in which a word is a stage.
FORMULAS = {"shift": (0, "by"), "histogram2": (0, 1, "first", "second")}


def is_constant(value):
    return isinstance(value, int | float | np.ndarray)


class Reader:
    """Works a pipeline out as it reads it. Each method takes `x`, the data at that place."""

    def __init__(self, text, arrays, apply):
        self.tokens = [*re.findall(TOKEN, re.sub(r"#.*", "", text)), "", ""]
        self.arrays, self.apply = arrays, apply

    def accept(self, *marks):
        return self.tokens.pop(0) if self.tokens[0] in marks else None

    def label(self, mark):
        return (self.tokens.pop(0), self.tokens.pop(0))[0] if self.tokens[1] == mark else None

    def places(self, close):
        """Counts the items of a list, while the caller reads each."""
        place = 0
        while not self.accept(close):
            yield place
            place += 1
            self.accept(",")

    def pipeline(self, x, name=""):
        while not self.accept("{"):
            x = self.term(x)
            if not self.accept("|"):
                return {name: x}
        outputs = {}
        for _ in self.places("}"):
            outputs |= self.pipeline(x, self.label(":"))
        return outputs

    def chain(self, x):
        x = self.term(x)
        return self.chain(x) if self.accept("|") else x

    def term(self, x, level=0):
        if level == len(PRECEDENCE):
            return self.unary(x)
        left = self.term(x, level + 1)
        while sign := self.accept(*PRECEDENCE[level]):
            left = self.operate(x, sign, left, self.term(x, level + 1))
        return left

    def operate(self, x, sign, left, right):
        if not (is_constant(left) and is_constant(right)):
            return self.apply("operation", x, sign, left, right)
        one = np.float64(1)
        value = one * SIGNS[sign](one * left, one * right)
        return value if value.ndim else int(value) if value % 1 == 0 else float(value)

    def unary(self, x):
        token = self.tokens.pop(0)
        if token in ("+", "-"):
            value, factor = self.unary(x), int(token + "1")
            return factor * value if type(value) is int else self.operate(x, "*", value, factor)
        if token == "(":
            value = self.chain(x)
            self.accept(")")
            return value
        if token == "[":
            return np.array([self.term(x) for _ in self.places("]")], "f8")
        if token[0] == "@":
            return np.asarray(self.arrays[token[1:]])
        if token[0] in ".0123456789" or token in ("inf", "nan"):
            return int(token) if token.isdigit() else float(token)
        return x if token == "x" else self.call(x, token)

    def call(self, x, name):
        arguments, named = [], {}
        for place in self.places(")") if self.accept("(") else ():
            label = self.label("=")
            is_word = self.tokens[0].isidentifier() and self.tokens[0] not in ("inf", "nan")
            if is_word and (label or place) not in FORMULAS.get(name, ()):
                value = self.tokens.pop(0)
            else:
                value = self.chain(x)
            if label:
                named[label] = value
            else:
                arguments.append(value)
        return self.apply(name, x, *arguments, **named)
