"""What a function depends on besides its code: the caller's settings, and random generators."""

import hashlib
import os
import pickle
import random
import sys
import time
import types
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from importlib import import_module
from typing import Any, NamedTuple

from prolog_mr.pickling import packages, reading
from prolog_mr.pickling.writing import Call, SteadyPickler

type Draws = dict[int, tuple[Any, bytes, int]]
"""For each generator: itself, its state after the latest draw, and what was drawn."""

_DECIMAL_SETTINGS = "prec", "rounding", "Emin", "Emax", "capitals", "clamp"
_ALWAYS_READ = "TZ", "LC_ALL"


class Context(NamedTuple):
    """Settings that differ from the defaults, and a digest of those that the process has."""

    search_path: list[str]
    decimal: dict[str, Any] | None
    numpy_errors: dict[str, str] | None
    surroundings: str

    def enter_process(self, *, elsewhere: bool) -> None:
        """Take on the caller's import path and, in another process, its environment."""
        sys.path.extend([entry for entry in self.search_path if entry not in sys.path])
        if elsewhere:
            own = [entry for entry in self.search_path if not packages.is_installed(entry)]
            sys.path[:] = dict.fromkeys([*own, *sys.path])
            os.reload_environ()  # Prolog has set the caller's variables behind Python's back.
            time.tzset()

    def applied(self) -> AbstractContextManager[None]:
        """While this is entered, the thread has the caller's decimal and NumPy settings."""
        return self._settings() if self.decimal or self.numpy_errors else nullcontext()

    @contextmanager
    def _settings(self) -> Iterator[None]:
        with ExitStack() as stack:
            if self.decimal:
                decimal = import_module("decimal")
                traps = [getattr(decimal, name) for name in self.decimal["traps"]]
                settings = decimal.Context(**{**self.decimal, "traps": traps})
                stack.enter_context(decimal.localcontext(settings))
            if self.numpy_errors:
                stack.enter_context(import_module("numpy").errstate(**self.numpy_errors))
            yield


def current(words: Iterable[str] | None) -> Context:
    """The digest is of the directory, and of the environment variables among `words`.

    It is there for checkpoints and caches. The values themselves may be secrets.
    """
    digest = ""
    if words is not None:
        names = sorted(os.environ.keys() & {*words, *_ALWAYS_READ})
        read = ascii((os.getcwd(), [(name, os.environ[name]) for name in names]))
        digest = hashlib.sha256(read.encode()).hexdigest()
    return Context(list(map(os.fspath, sys.path)), _decimal(), _numpy_errors(), digest)


def _decimal() -> dict[str, Any] | None:
    if (decimal := sys.modules.get("decimal")) is None:
        return None
    now, usual = (
        {name: getattr(context, name) for name in _DECIMAL_SETTINGS}
        | {"traps": sorted(signal.__name__ for signal, on in context.traps.items() if on)}
        for context in (decimal.getcontext(), decimal.Context(28, "ROUND_HALF_EVEN"))
    )
    return None if now == usual else now


def _numpy_errors() -> dict[str, str] | None:
    usual = {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"}
    now: dict[str, str] = sys.modules["numpy"].geterr() if "numpy" in sys.modules else usual
    return None if now == usual else now


class FunctionPickler(SteadyPickler):
    """Pickles `(function, seeds)`, drawing a seed from each random generator that it meets.

    So the caller's generator moves on, as it would in a plain loop. One that has not been used
    since the draw that `draws` remembers gives the same seed again. `needed` and `modules` are
    for packages.follow.
    """

    def __init__(self, *, draws: Draws, **settings: Any) -> None:
        super().__init__(**settings)
        self.needed: list[str] = []
        self.modules: dict[str, tuple[str, packages.Settings]] = {}
        self._draws = draws
        self._seeds: list[tuple[Any, int]] = []

    def text(self, value: Any) -> str:
        """The pickle of `(value, seeds)`."""
        return super().text((value, self._seeds))

    def reducer_override(self, value: Any) -> Any:
        """Pickle's hook, which notes each random generator."""
        if isinstance(value, random.SystemRandom):
            return type(value), ()
        numpy = sys.modules.get("numpy.random")
        if isinstance(value, random.Random) or (numpy and isinstance(value, numpy.BitGenerator)):
            self._seeds.insert(0, (value, self._drawn(value)))
        elif numpy and isinstance(value, numpy.RandomState):
            self._seeds.append((value, 0))
        return super().reducer_override(value)

    def _package(self, package: str, needed: types.ModuleType) -> Call | None:
        self.needed.append(needed.__name__)
        objects = []
        for module in packages.modules_of(package):
            if module.__name__ in self.modules:
                continue
            settings: packages.Settings = {}
            self.modules[module.__name__] = packages.stamp(module), settings
            for name, value in list(vars(module).items()):
                if packages.defined_there(module, name, value):
                    continue
                if _is_scripts_or_random(value):
                    objects.append((module.__name__, name, value))
                elif setting := packages.setting(value):
                    settings[name] = setting
        return Call(reading.put_in_packages, objects) if objects else None

    def _drawn(self, generator: Any) -> int:
        def state() -> bytes:
            return pickle.dumps(generator.getstate() if plain else generator.state)

        plain = isinstance(generator, random.Random)
        if id(generator) not in self._draws or self._draws[id(generator)][1] != state():
            seed = generator.getrandbits(64) if plain else int(generator.random_raw())
            self._draws[id(generator)] = generator, state(), seed
        return self._draws[id(generator)][2]


def _is_scripts_or_random(value: Any) -> bool:
    """Such a global of a package must be pickled with the function."""
    home = str((value if isinstance(value, type | types.FunctionType) else type(value)).__module__)
    is_generator = home == "random" or home.startswith("numpy.random.")
    return home == "__main__" or (is_generator and not callable(value))


def reseed(seeds: list[tuple[Any, int]], place: Iterable[int]) -> None:
    """Give each generator a stream of its own for the item at this place."""
    for generator, seed in seeds:
        if isinstance(generator, random.Random):
            generator.seed(str([seed, *place]))
        elif hasattr(generator, "random_raw"):
            generator.__init__([seed, *place])
        else:  # A RandomState, which keeps a normal deviate in reserve.
            generator.__init__(generator._bit_generator)
