"""Small random ILP problems and settings, for comparing the learner with Aleph."""

import itertools
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

EVALFNS = [
    *("coverage", "compression", "accuracy", "laplace", "mestimate", "auto_m"),
    *("wracc", "entropy", "gini", "pbayes"),
]
TYPES = ["a", "b", "c"]
SPELLINGS = {"a": "a{}", "b": "ж{}", "c": "'猫😀{}'"}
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
    settings: dict[str, str] = field(default_factory=dict)
    strategy: str = "induce"

    def allow(self, indicator: str, *modes: str) -> None:
        """Let clause bodies use a predicate, in the given `Recall,Template` modes."""
        self.body.append(indicator)
        self.modes += modes

    def define_type(self, name: str, values: Iterable[object]) -> None:
        self.background += [f"{name}({value})." for value in values]

    def write(self, stem: Path) -> None:
        lines = [f":- modeh(1,{self.head})."]
        lines += [f":- modeb({mode})." for mode in self.modes]
        lines += [f":- determination({self.target},{body})." for body in self.body]
        lines += [f":- set({name},{value})." for name, value in self.settings.items()]
        for suffix, text in {
            ".b": "\n".join([*lines, *self.background, ""]),
            ".f": "".join(f"{atom}.\n" for atom in self.pos),
            ".n": "".join(f"{atom}.\n" for atom in self.neg),
        }.items():
            stem.with_suffix(suffix).write_text(text, encoding="utf-8")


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


def write_random_problem(stem: Path, seed: int, topic: str | None = None) -> str:
    """Write the files of the problem numbered `seed`, and return the strategy to learn it with.

    Two problems in three try one of the TOPICS, unless `topic` names the one to try.
    """
    rng = random.Random(seed)
    draft = rng.choices([relational, lists, reachability], [8, 1, 1])[0](rng)
    draft.settings = random_settings(rng)
    if rng.random() < 0.12:
        user_cost(rng, draft)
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
    if topic := topic or USUAL_TOPICS[seed // 3 % len(USUAL_TOPICS)] * (seed % 3 > 0):
        for name in topic.split("+"):
            TOPICS[name](rng, draft)
    draft.write(stem)
    return draft.strategy


def body_test(rng: random.Random, draft: Draft) -> str:
    name, arity = rng.choice(draft.body).split("/")
    uses = f"has_literal(Body, L), functor(L, {name}, {arity})"
    return rng.choice([uses, uses, f"\\+ ({uses})", "Body = (_, _, _)", "Body == true"])


def relational(rng: random.Random) -> Draft:
    """Random relations over three small types, and examples that follow one of them loosely."""
    values = {kind: [*map(SPELLINGS[kind].format, range(rng.randint(4, 12)))] for kind in TYPES}
    head = rng.choice(HEADS).split(",")
    draft = Draft(f"t/{len(head)}", f"t({','.join(head)})")
    for number in range(rng.randint(3, 7)):
        add_relation(rng, draft, f"p{number}", values)
    for kind in TYPES:
        draft.define_type(kind, values[kind])
    for add in (add_numbers, add_chain, add_pairs, add_negation, add_structures, add_open_answers):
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
    draft.define_type("n", range(1, 7))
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


def add_open_answers(rng: random.Random, draft: Draft, values: dict[str, list[str]]) -> None:
    """Squares of a board, and relations that leave a coordinate of their answer unbound."""
    for value in rng.choices(values["a"], k=14):
        draft.background.append(f"at({value},[{rng.randrange(3)},{rng.randrange(3)}]).")
    draft.background += ["same_row([X,_],[X,_]).", "beside([_,0],[_,1]).", "beside([_,1],[_,2])."]
    draft.allow("at/2", "*,at(+a,-square)")
    draft.allow("same_row/2", "*,same_row(+square,-square)")
    draft.allow("beside/2", "*,beside(+square,-square)")


def lists(rng: random.Random) -> Draft:
    """List membership or last element: structured modes and recursion."""
    draft = Draft("t/2", "t(+item,+list)")
    draft.allow("t/2", "*,t(+item,+list)")
    draft.allow("(=)/2", "1,(+list)=([-item|-list])")
    draft.allow("empty/1", "1,empty(+list)")
    draft.background.append("empty([]).")
    draft.define_type("item", range(4))
    draft.define_type("list", [[], [0], [1, 2], [3, 0, 1]])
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
    draft.define_type("node", (f"n{x}" for x in nodes))
    edges = {(x, y) for x, y in itertools.permutations(nodes, 2) if rng.random() < 0.14} | {(0, 1)}
    draft.background += [f"edge(n{x},n{y})." for x, y in sorted(edges)]
    paths = set(edges)
    for via, x, y in itertools.product(nodes, repeat=3):
        if (x, via) in paths and (via, y) in paths:
            paths.add((x, y))
    for x, y in sorted(itertools.product(nodes, repeat=2), key=lambda pair: pair not in edges):
        (draft.pos if (x, y) in paths else draft.neg).append(f"t(n{x},n{y})")
    return draft


type Topic = Callable[[random.Random, Draft], None]


def setting(**choices: list[object]) -> Topic:
    def choose(rng: random.Random, draft: Draft) -> None:
        draft.settings |= {name: str(rng.choice(values)) for name, values in choices.items()}

    return choose


def strategy(name: str, **choices: list[object]) -> Topic:
    def choose(rng: random.Random, draft: Draft) -> None:
        draft.strategy = name
        setting(**choices)(rng, draft)

    return choose


def user_cost(rng: random.Random, draft: Draft) -> None:
    """A cost that may also be infinite, fail, or be left for the learner to evaluate."""
    draft.settings["evalfn"] = "user"
    cost = rng.choice(["Cost is N - P", "Cost is 3*N - 2*P + L", "Cost is (N + 1) / (P + 1)"])
    test = rng.choice(["fail", "L =:= 1", "L =:= 2", "N > P"])
    unusual = rng.choice(["Cost = inf", "Cost is inf", "fail", "Cost = N - P"])
    draft.background.append(f"cost(_, [P,N,L], Cost) :- ( {test} -> {unusual} ; {cost} ).")


def redundant_literals(rng: random.Random, draft: Draft) -> None:
    draft.settings["check_redundant"] = "true"
    name, arity = rng.choice(draft.body).split("/")
    where = rng.choice(["bottom", "(_ :- _)", "(_ :- _, _)", "_"])
    draft.background.append(f"redundant({where}, L) :- functor(L, {name}, {arity}).")


def positives_only(rng: random.Random, draft: Draft) -> None:
    """Aleph draws its random examples while it reads the problem."""
    setting(evalfn=["posonly"], gsamplesize=[5, 20, 100], seed=[0, 1, 2])(rng, draft)
    draft.background.append(f":- set_random(seed({draft.settings['seed']})).")


def contradictions(rng: random.Random, draft: Draft) -> None:
    draft.settings["lazy_on_contradiction"] = "true"
    draft.background.append(f"false :- hypothesis(_, Body, _), {body_test(rng, draft)}.")


def user_refinement(rng: random.Random, draft: Draft) -> None:
    """An operator that adds a literal on a variable of the clause, or drops the first literal."""
    setting(refine=["user"], construct_bottom=["saturation", "false"])(rng, draft)
    name, arity = draft.target.split("/")
    draft.background += [
        f"refine(Clause, Head) :- Clause == false, !, functor(Head, {name}, {arity}).",
        "refine((Head :- _, Rest), (Head :- Rest))." if rng.random() < 0.3 else "",
        "refine(Clause, (Head :- Body)) :- clause_to_list(Clause, [Head|Old]),",
        "    term_variables(Clause, Variables), usable(New), arg(1, New, First),",
        "    aleph_member(First, Variables), append(Old, [New], All), list_to_goals(All, Body).",
    ]
    for indicator in draft.body:
        if indicator.startswith(("p", "edge", "empty", "odd")):
            name, arity = indicator.split("/")
            draft.background.append(f"usable(Literal) :- functor(Literal, {name}, {arity}).")


def abduction(rng: random.Random, draft: Draft) -> None:
    """The background defines the target by a predicate that it lacks, if the head is simple."""
    setting(abduce=["true"], max_abducibles=[1, 2, 2, 3], nodes=[5, 20, 60])(rng, draft)
    if draft.head.startswith("t(+a"):
        head = ",".join("XYZ"[: int(draft.target[-1])])
        kind = rng.choice("ab")
        draft.background += [":- abducible(gap/1).", f":- modeh(1,gap(+{kind}))."]
        draft.background.append(f":- dynamic {draft.target}.")
        bodies = {
            "a": ["gap(X)", "gap(X), pair(X,W), gap(W)", "pair(X,W), W \\== X, gap(W)"],
            "b": ["pair(X,W), gap(W)", "pair(X,W), gap(W), pair(X,V), gap(V)"],
        }[kind]
        draft.background += [f"t({head}) :- {body}." for body in rng.sample(bodies, 2)]
        draft.background += [
            f"pair(a{rng.randrange(8)},{SPELLINGS[kind].format(rng.randrange(6))})."
            for _ in range(12)
        ]


def blind_cost(rng: random.Random, draft: Draft) -> None:
    """A cost that never looks at the label."""
    setting(evalfn=["user"], noise=[0, 50, 50])(rng, draft)
    draft.background = [line for line in draft.background if not line.startswith("cost(")]
    draft.background.append("cost(Clause, _, Cost) :- term_variables(Clause, Variables),")
    draft.background.append("    length(Variables, Count), nlits(Clause, L), Cost is Count - 2*L.")


TOPICS: dict[str, Topic] = {
    "cost": user_cost,
    "interactive": setting(interactive=["true"]),
    "language": setting(language=[1, 1, 2]),
    "newvars": setting(newvars=[0, 1, 2]),
    "caching": setting(caching=["true"]),
    "check_useless": setting(check_useless=["true"]),
    "check_redundant": redundant_literals,
    "splitvars": setting(splitvars=["true"]),
    "lazy_negs": setting(lazy_negs=["true"]),
    "lazy_on_cost": setting(lazy_on_cost=["true"]),
    "lazy_on_contradiction": contradictions,
    "time": setting(searchtime=[600], prooftime=["inf", 600]),
    "auto": setting(refine=["auto"], lookahead=[1, 1, 2, 3]),
    "no_bottom": setting(construct_bottom=["false"], lookahead=[1, 1, 2]),
    "reduction": setting(construct_bottom=["reduction"]),
    "user": user_refinement,
    "samplesize": setting(samplesize=[1, 2, 5], seed=[0, 1, 2]),
    "posonly": positives_only,
    "cover": strategy("cover"),
    "max": strategy("max"),
    "features": strategy("features", max_features=["inf", "inf", 3, 10]),
}
USUAL_TOPICS = [*TOPICS]  # A case's number chooses among these.
TOPICS |= {
    "ils": setting(search=["ils"]),
    "sld": setting(proof_strategy=["sld"]),
    "abduce": abduction,
    "blind_cost": blind_cost,
    "minposfrac": setting(minposfrac=[0.1, 0.25, 0.5]),
}
