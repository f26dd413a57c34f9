"""Invented nvprof databases: the importers' fixture, and random runs with the same tables."""

import random
import sqlite3
import struct
from contextlib import closing

from harness import ROOT

FIXTURES = ROOT / "tests" / "import" / "fixtures"
TABLE = "CUPTI_ACTIVITY_KIND_"
PID = 4242
SYMBOLS = [
    "_Z5saxpyifPfS_",
    "_Z4tileILi32EfLb1EEvPKT0_",
    "_Z5emptyv",
    "plain_c_kernel",
    "_ZN2ns6reduceILj256ExEEvPVT0_Rym",
    "_Z5applyPFfffEPK6float4PKPKd",
    "_ZN12_GLOBAL__N_14fillEPhs",
    "_Z4sortILy7ELx8ELm9ELl1ELc65ELs2ELh3EL4Mode1EEvRKfRVi",
    "_Z4scanI4PairIKiLi2EELin3EEvv",
]
# A count, a throughput, a percentage, a level and a ratio; and how each is stored.
METRICS = [(16, "q", 1e11), (34, "q", 3e12), (47, "d", 400), (61, "q", 10), (118, "d", 9000)]
VOLTA, WARPS_LAUNCHED = 0x1400000, 100663364
LAUNCH, MEMCPY, MEMSET, OTHER_CALLS = 211, 31, 49, [20, 22, 131, 165]


def write(path, *scripts, sql=""):
    with closing(sqlite3.connect(path)) as database:
        text = "".join((FIXTURES / script).read_text() for script in scripts)
        database.executescript("PRAGMA synchronous = OFF;" + text + sql)
    return path


class Run:
    """Random work, whose times and sizes span many units."""

    def __init__(self, database, seed):
        self.database = database
        self.random = random.Random(seed)
        self.longest = self.random.uniform(3, 10)
        self.now = 10**9
        self.id = 0

    def insert(self, table, *values):
        marks = ", ?" * len(values)
        self.database.execute(f"INSERT INTO {TABLE}{table} VALUES (NULL{marks})", values)

    def span(self):
        start = self.now + self.random.randrange(1, 5000)
        self.now = start + int(10 ** self.random.uniform(self.longest - 2.5, self.longest)) + 1
        return start, self.now

    def size(self, digits):
        return int(10 ** self.random.uniform(0, digits))

    def place(self):
        return self.random.choice([(0, 1, 7), (0, 1, 13), (1, 2, 17)])

    def call(self, number, thread):
        self.id += 1
        self.insert("RUNTIME", number, *self.span(), PID, thread, self.id, 0)

    def kernel(self, thread):
        self.call(LAUNCH, thread)
        shape = [self.size(digits) for digits in (6, 2, 1, 3, 1, 1)]
        shared = [self.random.choice([0, self.size(4.6)]) for _ in range(2)]
        name = 100 + self.random.randrange(len(SYMBOLS))
        head = [b"\0", 1, self.size(2.4), 1, 1, *self.span(), 0, *self.place()]
        self.insert("CONCURRENT_KERNEL", *head, *shape, *shared, 0, 0, self.id, 1, name, *[0] * 5)

    def copy(self, thread):
        self.call(MEMCPY, thread)
        kinds = self.random.choice([(1, 1, 3), (2, 3, 2), (8, 3, 5), (3, 2, 4), (9, 1, 1)])
        self.insert("MEMCPY", *kinds, 0, self.size(10), *self.span(), *self.place(), self.id, 0)

    def memset(self, thread):
        self.call(MEMSET, thread)
        self.insert("MEMSET", 0, self.size(8), *self.span(), *self.place(), self.id, 0, 3)

    def other(self, thread):
        self.call(self.random.choice(OTHER_CALLS), thread)

    def managed(self, _):
        kind, device = self.random.choice([1, 2, 4]), self.random.randrange(2)
        amount = self.size(2) * (1 if kind == 4 else 4096 * self.size(3))
        ends = (0, device) if kind == 1 else (device, 0)
        self.insert("UNIFIED_MEMORY_COUNTER", kind, amount, *self.span(), 1 << 46, *ends, 0, PID, 1)

    def range(self, thread):
        self.id += 1
        number, owner = self.id, struct.pack("<3I", PID, thread, 0)
        name, domain = self.random.choice([5, 6, 9]), self.random.choice([0, 0, 8, 7])
        self.insert("MARKER", 2, self.span()[1], number, 2, owner, name, domain)
        for _ in range(self.random.randrange(3)):
            self.random.choice([self.kernel, self.copy, self.other, self.range])(thread)
        self.insert("MARKER", 4, self.span()[1], number, 2, owner, 0, domain)

    def counted(self, thread):
        self.kernel(thread)
        self.insert("EVENT", WARPS_LAUNCHED, self.size(12), 0, self.id)
        for number, form, most in METRICS:
            value = most ** self.random.random()
            value = struct.pack(f"<{form}", int(value) if form == "q" else value)
            self.insert("METRIC", VOLTA + number, value, self.id, 0)


def write_random(path, seed):
    """Every third seed has metrics, and every sixth has a trace beside them."""
    write(path, "nvprof.sql", "nvprof-metrics.sql")
    with closing(sqlite3.connect(path)) as database, database:
        emptied = "RUNTIME DRIVER CONCURRENT_KERNEL MEMCPY MEMCPY2 MEMSET UNIFIED_MEMORY_COUNTER"
        for table in [*emptied.split(), "MARKER", "METRIC", "EVENT"]:
            database.execute(f"DELETE FROM {TABLE}{table}")
        database.executemany("INSERT INTO StringTable VALUES (?, ?)", enumerate(SYMBOLS, 100))
        run = Run(database, seed)
        steps = run.random.sample([run.copy, run.memset, run.other, run.managed, run.range], 3)
        steps = [run.kernel, *steps] if seed % 3 else [run.counted, *[run.copy] * (seed % 2)]
        for step in steps + run.random.choices(steps, k=12):
            step(run.random.choice([41, 42]))
        if seed % 6 == 0:
            database.execute(f"DELETE FROM {TABLE}RUNTIME")
    return path
