"""Random trains, after Michalski's: one goes east if it has a short, closed car with a triangle."""

import itertools
import random
from pathlib import Path

from aleph_demo.files import declarations, write_background, write_examples

PROPERTIES = [
    ["short", "long"],
    ["closed", "open_top"],
    ["two_wheels", "three_wheels"],
    ["triangle", "circle", "hexagon", "diamond", "rectangle"],
    ["one_load", "two_loads", "three_loads"],
    ["red", "green", "blue", "yellow", "black", "white"],
]
EASTBOUND = {"short", "closed", "triangle"}


def write_problem(stem: Path, count: int, *, seed: int = 0) -> None:
    rng = random.Random(seed)
    facts, examples = [], []
    for train in range(count):
        cars = [[rng.choice(kind) for kind in PROPERTIES] for _ in range(rng.randint(3, 8))]
        for place, properties in enumerate(cars):
            car = f"car{train}_{place}"
            facts.append(f"has_car(train{train}, {car}).")
            facts += [f"{name}({car})." for name in properties]
        examples.append((f"eastbound(train{train})", any({*car} >= EASTBOUND for car in cars)))
    body = ["has_car(+train,-car)", *(f"{name}(+car)" for kind in PROPERTIES for name in kind)]
    settings = [":- set(clauselength, 5)."]
    write_background(stem, [*declarations("eastbound(+train)", body), *settings, *facts])
    write_examples(stem, examples)


def candidates() -> list[str]:
    """Every rule about one car with up to three properties, or two cars with three between them."""

    def cars(variable: str, size: int) -> list[str]:
        return [
            ", ".join([f"has_car(A, {variable})", *(f"{name}({variable})" for name in names)])
            for kinds in itertools.combinations(PROPERTIES, size)
            for names in itertools.product(*kinds)
        ]

    bodies = [*cars("B", 1), *cars("B", 2), *cars("B", 3)]
    bodies += map(", ".join, itertools.product(cars("B", 2), cars("C", 1)))
    return [f"eastbound(A) :- {body}." for body in bodies]
