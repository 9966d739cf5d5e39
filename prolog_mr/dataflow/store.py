"""The SQLite file that keeps recorded runs and saved pipelines.

Homes are often on a network file system. SQLite's write-ahead log normally has an index in shared
memory, which hosts cannot share. So each transaction opens the file, locks it for itself, builds
that index in its own memory, and closes the file. A rollback journal would be as safe, but waits
for the disk in every transaction, which takes ten times as long as a small run.
"""

import json
import os
import random
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from sqlite3 import Connection

lazy import psutil

from .records import Input, Node, Plan, Run, Slice, Stage, Steal, Version

FORMAT = 1
LOCK_SECONDS = 30.0
LOG_BYTES = 1 << 20
LOCAL_LOCKS = {"nolock", "local_lock=all", "local_lock=posix", "localflock", "nobrl"}
"""Mount options of NFS, Lustre and SMB."""

# The lock is taken by the second line, and the first must come before any use of the log.
SETTINGS = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON
"""

SCHEMA = """
CREATE TABLE code (hash TEXT PRIMARY KEY, predicates TEXT NOT NULL, image TEXT NOT NULL);
CREATE TABLE plans (hash TEXT PRIMARY KEY, graph TEXT NOT NULL);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, started REAL NOT NULL, seconds REAL NOT NULL,
    status TEXT NOT NULL, error TEXT NOT NULL, workers INTEGER NOT NULL,
    processes INTEGER NOT NULL, code TEXT NOT NULL REFERENCES code, result TEXT NOT NULL,
    plan TEXT NOT NULL REFERENCES plans, summary TEXT NOT NULL, explanation TEXT NOT NULL,
    drawing TEXT NOT NULL);
CREATE INDEX runs_by_plan ON runs (plan);
CREATE TABLE inputs (
    run INTEGER REFERENCES runs ON DELETE CASCADE, position INTEGER,
    kind TEXT NOT NULL, name TEXT NOT NULL, hash TEXT NOT NULL,
    PRIMARY KEY (run, position)) WITHOUT ROWID;
CREATE TABLE stages (
    run INTEGER REFERENCES runs ON DELETE CASCADE, position INTEGER, label TEXT NOT NULL,
    rows_in INTEGER NOT NULL, rows_out INTEGER NOT NULL, start REAL NOT NULL,
    seconds REAL NOT NULL, PRIMARY KEY (run, position)) WITHOUT ROWID;
CREATE TABLE saved (
    name TEXT, version INTEGER, created REAL NOT NULL, plan TEXT NOT NULL REFERENCES plans,
    code TEXT NOT NULL REFERENCES code, summary TEXT NOT NULL, PRIMARY KEY (name, version))
"""


class StoreError(ValueError):
    """The store cannot be used, or lacks what was asked for."""


def default_home() -> Path:
    """The store's folder: PROLOG_MR_HOME, or prolog_mr among the user's data."""
    if home := os.environ.get("PROLOG_MR_HOME"):
        return Path(home).expanduser()
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "prolog_mr"


class Store:
    """One store. Any threads, processes and hosts may use it at once."""

    def __init__(self, home: Path | None = None) -> None:
        self.path = (home or default_home()).absolute() / "store.sqlite"

    @contextmanager
    def _transaction(self, *, write: bool = False, sync: bool = True) -> Iterator[Connection]:
        """What is written without `sync` stays in the log, and a power cut may lose it whole."""
        try:
            if write:
                _check_locks(self.path.parent)
            with closing(self._connect()) as db:
                with db:
                    db.execute("BEGIN")
                    yield db
                log = self.path.with_name(f"{self.path.name}-wal")
                if write and (sync or log.stat().st_size > LOG_BYTES):
                    db.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, False)
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"cannot use the store {self.path}: {error}") from error

    def _connect(self) -> Connection:
        """Two who wait for the lock would each hold a share of it, so they let go and try again."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):  # Closing any descriptor of an open store drops its locks.
            self.path.touch(mode=0o600, exist_ok=False)
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            with ExitStack() as unless_ready:
                db = sqlite3.connect(self.path, timeout=0, isolation_level=None)
                unless_ready.callback(db.close)
                try:
                    self._prepare(db)
                    unless_ready.pop_all()
                    return db
                except sqlite3.OperationalError as error:
                    busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                    if not busy or time.monotonic() > deadline:
                        raise
            time.sleep(random.SystemRandom().uniform(0.001, 0.02))

    def _prepare(self, db: Connection) -> None:
        db.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, True)
        db.executescript(SETTINGS)
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found == 0:
            db.executescript(f"BEGIN; {SCHEMA}; PRAGMA user_version = {FORMAT}; COMMIT")
        elif found != FORMAT:
            raise StoreError(
                f"the store {self.path} has format {found}, and this prolog_mr reads format"
                f" {FORMAT}; upgrade prolog_mr, or set PROLOG_MR_HOME to another folder"
            )

    def record(self, run: Run, graph: str, code: tuple[dict[str, str], str] | None) -> int | None:
        """Add a run and give its number, or None if the store lacks its code and none is given."""
        plan = run.plan
        drawing = json.dumps([plan.before, plan.after, run.slices, run.steals])
        with self._transaction(write=True, sync=False) as db:
            if not _add_program(db, plan.hash, graph, run.code, code):
                return None
            (number,) = db.execute(
                "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                (*run[1:9], plan.hash, plan.summary, plan.text, drawing),
            ).fetchone()
            db.executemany(
                "INSERT INTO inputs VALUES (?, ?, ?, ?, ?)",
                [(number, position, *row) for position, row in enumerate(run.inputs, 1)],
            )
            db.executemany(
                "INSERT INTO stages VALUES (?, ?, ?, ?, ?, ?, ?)",
                [(number, position, *row) for position, row in enumerate(run.stages, 1)],
            )
            return int(number)

    def runs(self, limit: int | None = None, plan: str | None = None) -> list[Run]:
        """The latest runs, newest first, optionally only those of the plan with that hash."""
        where, values = ("WHERE plan = ?", [plan]) if plan else ("", [])
        with self._transaction() as db:
            rows = db.execute(
                f"SELECT * FROM runs {where} ORDER BY id DESC LIMIT ?",
                (*values, -1 if limit is None else limit),
            ).fetchall()
            return [_run(db, row) for row in rows]

    def run(self, number: int | None = None) -> Run:
        """The run with that number, or the latest."""
        with self._transaction() as db:
            row = db.execute(
                "SELECT * FROM runs WHERE id = coalesce(?, (SELECT max(id) FROM runs))", (number,)
            ).fetchone()
            if row is None:
                missing = "no runs" if number is None else f"no run {number}"
                raise StoreError(f"the store {self.path} has {missing}")
            return _run(db, row)

    def program(self, plan: str, code: str) -> tuple[str, str]:
        """The graph and the code with these hashes, as Prolog text."""
        with self._transaction() as db:
            row = db.execute(
                "SELECT graph, image FROM plans, code WHERE plans.hash = ? AND code.hash = ?",
                (plan, code),
            ).fetchone()
        if row is None:
            raise StoreError(f"the plan has been pruned from the store {self.path}")
        return row[0], row[1]

    def predicates(self, code: str) -> dict[str, str]:
        """The hash of each predicate in the code with that hash."""
        with self._transaction() as db:
            row = db.execute("SELECT predicates FROM code WHERE hash = ?", (code,)).fetchone()
        return dict(json.loads(row[0])) if row else {}

    def save(
        self, name: str, plan: Plan, graph: str, code_hash: str, code: tuple[dict[str, str], str]
    ) -> int:
        """Keep a pipeline under a name and give its version, which is new if anything changed."""
        with self._transaction(write=True) as db:
            latest = db.execute(
                "SELECT version, plan, code FROM saved WHERE name = ? ORDER BY version DESC",
                (name,),
            ).fetchone() or (0, None, None)
            if latest[1:] == (plan.hash, code_hash):
                return int(latest[0])
            _add_program(db, plan.hash, graph, code_hash, code)
            db.execute(
                "INSERT INTO saved VALUES (?, ?, ?, ?, ?, ?)",
                (name, latest[0] + 1, time.time(), plan.hash, code_hash, plan.summary),
            )
            return int(latest[0] + 1)

    def upgraded(self, key: str, text: str | None = None) -> str | None:
        """What became of a function that an earlier Python stored. Given `text`, keep that.

        The original stays as it is, and the release that wrote it ignores this table.
        """
        with self._transaction(write=text is not None) as db:
            if text is not None:
                db.execute("CREATE TABLE IF NOT EXISTS upgraded (key TEXT PRIMARY KEY, text BLOB)")
                db.execute("REPLACE INTO upgraded VALUES (?, ?)", (key, text.encode("latin-1")))
            elif _has_upgraded(db):
                for (found,) in db.execute("SELECT text FROM upgraded WHERE key = ?", (key,)):
                    text = found.decode("latin-1")
        return text

    def saved(self) -> list[Version]:
        """Every version of every saved pipeline."""
        with self._transaction() as db:
            return [
                Version(*row) for row in db.execute("SELECT * FROM saved ORDER BY name, version")
            ]

    def forget(self, name: str) -> None:
        """Remove every version of a saved pipeline."""
        with self._transaction(write=True) as db:
            if not db.execute("DELETE FROM saved WHERE name = ?", (name,)).rowcount:
                raise StoreError(f"the store {self.path} has no pipeline named {name!r}")
        self._compact()

    def prune(self, keep: int = 0, before: float | None = None) -> int:
        """Remove all but the latest `keep` runs, sparing those that began at or after `before`."""
        with self._transaction(write=True) as db:
            removed = db.execute(
                "DELETE FROM runs WHERE (:before IS NULL OR started < :before)"
                " AND id NOT IN (SELECT id FROM runs ORDER BY id DESC LIMIT :keep)",
                {"keep": keep, "before": before},
            ).rowcount
        self._compact()
        return removed

    def _compact(self) -> None:
        with self._transaction(write=True) as db:
            for table, column in (("plans", "plan"), ("code", "code")):
                db.execute(
                    f"DELETE FROM {table} WHERE hash NOT IN"
                    f" (SELECT {column} FROM runs UNION SELECT {column} FROM saved)"
                )
            if _has_upgraded(db):
                used = "SELECT 1 FROM plans WHERE instr(graph, key)"
                db.execute(f"DELETE FROM upgraded WHERE NOT EXISTS ({used})")
            db.commit()
            db.execute("VACUUM")


def _has_upgraded(db: Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'upgraded'").fetchone())


@cache
def _check_locks(home: Path) -> None:
    """Refuse a network file system on which each host would have a lock of its own."""
    mounts = {Path(mount.mountpoint): mount.opts for mount in psutil.disk_partitions(all=True)}
    real = home.resolve()
    options = next((mounts[each] for each in (real, *real.parents) if each in mounts), "")
    if local := LOCAL_LOCKS.intersection(options.split(",")):
        raise StoreError(
            f"{home} is mounted with {min(local)}, so writers on two hosts could damage the store;"
            " set PROLOG_MR_HOME to a folder on another file system"
        )


def _add_program(
    db: Connection,
    plan_hash: str,
    graph: str,
    code_hash: str,
    code: tuple[dict[str, str], str] | None,
) -> bool:
    if code:
        predicates, image = code
        db.execute(
            "INSERT OR IGNORE INTO code VALUES (?, ?, ?)",
            (code_hash, json.dumps(predicates), image),
        )
    elif not db.execute("SELECT 1 FROM code WHERE hash = ?", (code_hash,)).fetchone():
        return False
    db.execute("INSERT OR IGNORE INTO plans VALUES (?, ?)", (plan_hash, graph))
    return True


def _run(db: Connection, row: sqlite3.Row) -> Run:
    *head, plan_hash, summary, text, drawing = row
    before, after, slices, steals = json.loads(drawing)
    inputs, stages = (
        db.execute(f"SELECT * FROM {table} WHERE run = ? ORDER BY position", head[:1]).fetchall()
        for table in ("inputs", "stages")
    )
    return Run._make(
        [
            *head,
            Plan(plan_hash, summary, text, [Node(*n) for n in before], [Node(*n) for n in after]),
            [Input(*values[2:]) for values in inputs],
            [Stage(*values[2:]) for values in stages],
            [Slice(*values) for values in slices],
            [Steal(*values) for values in steals],
        ]
    )
