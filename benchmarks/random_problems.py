"""Small random ILP problems and settings, for comparing the learner with Aleph."""

import itertools
import random
from dataclasses import dataclass, field
from pathlib import Path

EVALFNS = [
    *("coverage", "compression", "accuracy", "laplace", "mestimate", "auto_m"),
    *("wracc", "entropy", "gini", "pbayes"),
]
TYPES = ["a", "b", "c"]
HEADS = ["+a", "+a", "+a,+a", "+a,+a", "+a,+b", "+a,#c", "+a,-b", "+a,-a", "+a,-b,-c"]


@dataclass
class Draft:
    """The text of a problem under construction."""

    target: str
    head: str
    modes: list[str] = field(default_factory=list)
    body: list[str] = field(default_factory=list)
    background: list[str] = field(default_factory=list)
    pos: list[str] = field(default_factory=list)
    neg: list[str] = field(default_factory=list)

    def allow(self, indicator: str, *modes: str) -> None:
        """Let clause bodies use a predicate, in the given `Recall,Template` modes."""
        self.body.append(indicator)
        self.modes += modes

    def write(self, stem: Path, settings: dict[str, str]) -> None:
        lines = [f":- modeh(1,{self.head})."]
        lines += [f":- modeb({mode})." for mode in self.modes]
        lines += [f":- determination({self.target},{body})." for body in self.body]
        lines += [f":- set({name},{value})." for name, value in settings.items()]
        stem.with_suffix(".b").write_text("\n".join([*lines, *self.background, ""]))
        stem.with_suffix(".f").write_text("".join(f"{atom}.\n" for atom in self.pos))
        stem.with_suffix(".n").write_text("".join(f"{atom}.\n" for atom in self.neg))


def random_settings(rng: random.Random) -> dict[str, str]:
    """Draw settings that suit any problem."""
    choices: dict[str, tuple[float, list[object]]] = {
        "nodes": (1.0, [5, 20, 60, 150, 300]),
        "i": (0.5, [1, 2, 3]),
        "clauselength": (0.6, [2, 3, 4, 5, 6]),
        "noise": (0.6, [0, 1, 2, 5, 20]),
        "minacc": (0.25, [0.3, 0.6, 0.75, 0.9]),
        "minpos": (0.35, [1, 2, 3, 5]),
        "minposfrac": (0.15, [0.1, 0.25, 0.5]),
        "minscore": (0.15, [0, 0.05, 0.6, 2, 4]),
        "depth": (0.2, [2, 3, 4, 5, 6, 20]),
        "explore": (0.2, ["true"]),
        "openlist": (0.2, [1, 2, 5, 20]),
        "search": (0.5, ["bf", "df", "heuristic"]),
        "evalfn": (0.6, [*EVALFNS]),
        "m": (0.3, [0.5, 2, 10]),
    }
    return {
        name: str(rng.choice(values))
        for name, (chance, values) in choices.items()
        if rng.random() < chance
    }


def write_random_problem(stem: Path, seed: int) -> None:
    """Write the files of the problem numbered `seed`."""
    rng = random.Random(seed)
    settings = random_settings(rng)
    draft = rng.choices([relational, lists, reachability], [8, 1, 1])[0](rng)
    if rng.random() < 0.12:
        settings["evalfn"] = "user"
        cost = rng.choice(["N - P", "3*N - 2*P + L", "(N + 1) / (P + 1)"])
        draft.background.append(f"cost(_, [P,N,L], Cost) :- Cost is {cost}.")
    if rng.random() < 0.12:
        draft.background.append(f"prune((_ :- Body)) :- {body_test(rng, draft)}.")
    if rng.random() < 0.12:
        draft.background.append(f"false :- hypothesis(_, Body, _), {body_test(rng, draft)}.")
    draft.background += [
        "has_literal((A, B), L) :- !, ( has_literal(A, L) ; has_literal(B, L) ).",
        "has_literal(L, L).",
    ]
    if rng.random() < 0.15:
        for indicator in draft.body:
            if indicator.startswith("p") and rng.random() < 0.6:
                draft.background.append(
                    f":- {rng.choice(['commutative', 'symmetric'])}({indicator})."
                )
    draft.write(stem, settings)


def body_test(rng: random.Random, draft: Draft) -> str:
    name, arity = rng.choice(draft.body).split("/")
    uses = f"has_literal(Body, L), functor(L, {name}, {arity})"
    return rng.choice([uses, uses, f"\\+ ({uses})", "Body = (_, _, _)", "Body == true"])


def relational(rng: random.Random) -> Draft:
    """Random relations over three small types, and examples that follow one of them loosely."""
    values = {kind: [f"{kind}{n}" for n in range(rng.randint(4, 12))] for kind in TYPES}
    head = rng.choice(HEADS).split(",")
    draft = Draft(f"t/{len(head)}", f"t({','.join(head)})")
    for number in range(rng.randint(3, 7)):
        add_relation(rng, draft, f"p{number}", values)
    for add in (add_numbers, add_chain, add_pairs, add_negation, add_structures):
        if rng.random() < 0.35:
            add(rng, draft, values)
    rng.shuffle(draft.body)
    rows = list(itertools.product(*(values[argument[1:]] for argument in head)))
    rng.shuffle(rows)
    favoured = set(rng.sample(values["a"], len(values["a"]) // 2))
    for row in rows[:50] + rng.sample(rows, 2):
        positive = rng.random() < (0.85 if row[0] in favoured else 0.2)
        (draft.pos if positive or not draft.pos else draft.neg).append(f"t({','.join(row)})")
    return draft


def add_relation(rng: random.Random, draft: Draft, name: str, values: dict[str, list[str]]) -> None:
    kinds = [rng.choice("aabbc") for _ in range(rng.choice([1, 1, 2, 2, 2, 3]))]
    rows = list(itertools.product(*(values[kind] for kind in kinds)))
    if len(kinds) > 1 and rng.random() < 0.4:
        rows = [(first, *rng.choice(rows)[1:]) for first in values[kinds[0]] if rng.random() < 0.9]
    else:
        rows = rng.sample(rows, min(len(rows) // 2 + 1, rng.randint(3, 25)))
    draft.background += [f"{name}({','.join(row)})." for row in rows]
    modes = []
    for _ in range(rng.choice([1, 1, 2])):
        signs = [rng.choice("+--#") for _ in kinds]
        if rng.random() < 0.95:
            signs[rng.choice([0, 0, len(kinds) - 1])] = "+"
        arguments = ",".join(sign + kind for sign, kind in zip(signs, kinds, strict=True))
        modes.append(f"{rng.choice('**12')},{name}({arguments})")
    draft.allow(f"{name}/{len(kinds)}", *modes)


def add_numbers(rng: random.Random, draft: Draft, values: dict[str, list[str]]) -> None:
    kind = rng.choice("ab")
    draft.background += [f"size({value},{rng.randint(1, 6)})." for value in values[kind]]
    draft.allow("size/2", f"1,size(+{kind},-n)")
    draft.allow("atleast/2", f"{rng.choice('1*2')},atleast(+n,#n)")
    if rng.random() < 0.5:
        draft.background += [
            ":- lazy_evaluate(atleast/2).",
            *([":- positive_only(atleast/2)."] if rng.random() < 0.3 else []),
            "atleast([Pos,Neg], Y) :- !, append(Neg, Pos, All), member(Y, All), Y > 1.",
        ]
    draft.background += ["atleast(X, Y) :- var(Y), !, Y = X.", "atleast(X, Y) :- X >= Y."]
    if rng.random() < 0.5:
        draft.allow("(=)/2", rng.choice(["1,(+n)=(#n)", "1,(+n)=(+n)"]))


def add_chain(rng: random.Random, draft: Draft, values: dict[str, list[str]]) -> None:
    """A rule that can loop, so that the depth bound matters."""
    draft.background += [f"link({value},{rng.choice(values['a'])})." for value in values["a"]]
    draft.background += ["path(X, Y) :- link(X, Y).", "path(X, Y) :- link(X, Z), path(Z, Y)."]
    draft.allow("path/2", rng.choice(["*,path(+a,#a)", "3,path(+a,-a)", "1,path(+a,+a)"]))


def add_pairs(rng: random.Random, draft: Draft, values: dict[str, list[str]]) -> None:
    kind = rng.choice("ab")
    pairs = [pair for pair in itertools.combinations(values[kind], 2) if rng.random() < 0.4]
    draft.background += [f"near({x},{y}). near({y},{x})." for x, y in pairs]
    draft.background.append(f":- {rng.choice(['commutative', 'symmetric'])}(near/2).")
    draft.allow("near/2", f"*,near(+{kind},+{kind})")


def add_negation(rng: random.Random, draft: Draft, values: dict[str, list[str]]) -> None:
    draft.background += [f"odd({value})." for value in rng.sample(values["a"], 3)]
    draft.allow("odd/1", "1,odd(+a)")
    draft.allow("(not)/1", "1,not(odd(+a))")


def add_structures(rng: random.Random, draft: Draft, values: dict[str, list[str]]) -> None:
    for _ in range(8):
        a, b, c = (rng.choice(values[kind]) for kind in TYPES)
        draft.background.append(f"holds({a},box({b},[{c}])).")
    draft.allow("holds/2", "*,holds(+a,box(-b,[#c]))", "2,holds(-a,box(+b,[-c|-rest]))")


def lists(rng: random.Random) -> Draft:
    """List membership or last element: structured modes and recursion."""
    draft = Draft("t/2", "t(+item,+list)")
    draft.allow("t/2", "*,t(+item,+list)")
    draft.allow("(=)/2", "1,(+list)=([-item|-list])")
    draft.allow("empty/1", "1,empty(+list)")
    draft.background.append("empty([]).")
    window = rng.choice([slice(None), slice(-1, None)])
    for length in sorted(rng.choices([1, 2, 3, 4], k=30)):
        item, items = rng.randrange(4), rng.choices(range(4), k=length)
        (draft.pos if item in items[window] or not draft.pos else draft.neg).append(
            f"t({item},{items})"
        )
    return draft


def reachability(rng: random.Random) -> Draft:
    """Paths in a random graph: recursion that can loop."""
    draft = Draft("t/2", "t(+node,+node)")
    draft.allow("edge/2", "*,edge(+node,-node)")
    draft.allow("t/2", rng.choice(["*,t(+node,+node)", "*,t(+node,-node)"]))
    nodes = range(7)
    edges = {(x, y) for x, y in itertools.permutations(nodes, 2) if rng.random() < 0.14} | {(0, 1)}
    draft.background += [f"edge(n{x},n{y})." for x, y in sorted(edges)]
    paths = set(edges)
    for via, x, y in itertools.product(nodes, repeat=3):
        if (x, via) in paths and (via, y) in paths:
            paths.add((x, y))
    for x, y in sorted(itertools.product(nodes, repeat=2), key=lambda pair: pair not in edges):
        (draft.pos if (x, y) in paths else draft.neg).append(f"t(n{x},n{y})")
    return draft
