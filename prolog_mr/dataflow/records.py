"""What is known about a plan and a run, as the planner reports it and the store keeps it."""

from typing import NamedTuple


class Node(NamedTuple):
    """One box of a plan. Inputs are the numbers of earlier nodes, counted from 1."""

    lines: list[str]
    inputs: list[int]
    note: str
    hash: str


class Input(NamedTuple):
    """A file, or data in memory, by its hash. Kind is file, list or facts."""

    kind: str
    name: str
    hash: str


class Stage(NamedTuple):
    """The jobs that ran one fused chain of steps. Start is in seconds since the run began."""

    label: str
    rows_in: int
    rows_out: int
    start: float
    seconds: float


class Slice(NamedTuple):
    """A time that one worker spent on one stage, which is counted from 1."""

    stage: int
    rank: int
    worker: int
    start: float
    end: float
    items: int


class Steal(NamedTuple):
    """The moment at which one rank took work from another."""

    thief: int
    victim: int
    time: float


class Plan(NamedTuple):
    """A plan before and after optimisation."""

    hash: str
    summary: str
    text: str
    before: list[Node]
    after: list[Node]


class Run(NamedTuple):
    """A finished run. Status is done, failed or stopped; only the first has a result."""

    id: int
    started: float
    seconds: float
    status: str
    error: str
    workers: int
    processes: int
    code: str
    result: str
    plan: Plan
    inputs: list[Input]
    stages: list[Stage]
    slices: list[Slice]
    steals: list[Steal]


class Version(NamedTuple):
    """One version of a saved pipeline, with the hashes of its plan and code."""

    name: str
    version: int
    created: float
    plan: str
    code: str
    summary: str
