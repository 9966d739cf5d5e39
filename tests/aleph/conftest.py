import random

import pytest

DECLARATIONS = """
:- set(verbosity, 0), set(i, 3), set(nodes, 500), set(noise, 5), set(minpos, 2).
:- modeh(1, good(+box)).
:- modeb(*, holds(+box, -thing)).
:- modeb(1, next(+box, -box)).
:- modeb(1, red(+thing)).
:- modeb(1, big(+thing)).
:- modeb(*, above(+thing, -thing)).
:- modeb(1, weight(+thing, #int)).
:- determination(good/1, holds/2), determination(good/1, next/2).
:- determination(good/1, red/1), determination(good/1, big/1).
:- determination(good/1, above/2), determination(good/1, weight/2).
:- dynamic red/1, prune/1, cost/3, redundant/2.

int(N) :- between(1, 5, N).
thing(Thing) :- weight(Thing, _).
above(A, B) :- on(A, B).
above(A, C) :- on(A, B), above(B, C).
seen(_) :- flag(seen, N, N + 1), N mod 3 =\\= 0.
"""


@pytest.fixture
def boxes(tmp_path):
    """The stem of a noisy problem: a good box holds a thing that is red and big."""
    rng = random.Random(5)
    facts, examples = [], {True: [], False: []}
    for box in range(60):
        things = [f"t{4 * box + place}" for place in range(rng.randint(2, 4))]
        red = [rng.random() < 0.5 for _ in things]
        big = [rng.random() < 0.5 for _ in things]
        facts += [f"box(b{box}).", f"next(b{box}, b{rng.randrange(60)})."]
        for place, thing in enumerate(things):
            facts += [f"holds(b{box}, {thing}).", f"weight({thing}, {rng.randint(1, 5)})."]
            facts += [f"red({thing})."] * red[place] + [f"big({thing})."] * big[place]
            facts += [f"on({thing}, {below})." for below in things[place + 1 : place + 2]]
        good = any(red[place] and big[place] for place in range(len(things)))
        examples[good != (rng.random() < 0.07)].append(f"good(b{box}).\n")
    stem = tmp_path / "boxes"
    stem.with_suffix(".b").write_text(DECLARATIONS + "\n".join(facts) + "\n")
    stem.with_suffix(".f").write_text("".join(examples[True]))
    stem.with_suffix(".n").write_text("".join(examples[False]))
    return stem


@pytest.fixture
def pack(aleph):
    """The directory with both of Aleph's files."""
    places = [aleph, aleph / "prolog", aleph.parent]
    return next(place for place in places if (place / "aleph_orig.pl").is_file())
