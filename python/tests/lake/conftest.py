import csv
import json
import math
import os
import random
import subprocess
import sys
import warnings
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import perfvault.lake
from perfvault.errors import Note

ROOT = Path(__file__).parents[3]


class Runs:
    """Simulated runs with known times, which are imported as a table."""

    def __init__(self, cli, store):
        self.cli, self.store, self.random = cli, store, random.Random(1)

    def add(self, application, experiment, runs, *options):
        """A run is (day of 2025, tags, ranks), and a rank (host, {region: seconds})."""
        rows = [
            {"run": f"r{number}", "date": (datetime(2025, 1, 1) + timedelta(days=day)).isoformat(timespec="seconds")}
            | {"rank": rank, "host": host, "region": region, "time": repr(seconds), **tags}
            for number, (day, tags, ranks) in enumerate(runs)
            for rank, (host, regions) in enumerate(ranks)
            for region, seconds in regions.items()
        ]
        table = self.store.with_suffix(".csv")
        with open(table, "w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        self.cli("import", "--db", self.store, f"--app={application}", "--experiment", experiment, *options, table)

    def noisy(self, seconds, noise=0.01):
        return seconds * math.exp(self.random.gauss(0, noise))

    def synchronised(self, hosts, work):
        """Each rank waits for the slowest."""
        return [
            (host, {"solve": own, "MPI_Allreduce": 1 + max(work) - own}) for host, own in zip(hosts, work, strict=True)
        ]

    def plain(self, application, count=3, experiment="e", first_day=0):
        ranks = [self.synchronised("ab", [self.noisy(10), self.noisy(8)]) for _ in range(count)]
        self.add(application, experiment, [(first_day + at / 100, {}, own) for at, own in enumerate(ranks)])


@pytest.fixture(scope="session")
def make_runs(cli):
    return lambda store: Runs(cli, store)


@pytest.fixture
def runs(make_runs, tmp_path):
    return make_runs(tmp_path / "store.db")


@pytest.fixture
def stores(make_runs, tmp_path):
    """Each has a trial of its own."""
    runs = make_runs(None)
    for name in "abcdef":
        runs.store = tmp_path / f"{name}.db"
        runs.plain("app", 1, name)
    return sorted(tmp_path.glob("*.db"))


@pytest.fixture
def lake(tmp_path):
    return tmp_path / "lake"


@pytest.fixture(scope="session")
def lake_cli():
    def run(*words, status=0, **options):
        command = [sys.executable, "-m", "perfvault.lake", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


@pytest.fixture(scope="session")
def sql():
    """The rows of a query on DuckDB, as tuples."""

    def run(path, query):
        with perfvault.lake.open(path) as lake:
            return [tuple(row.values()) for row in records(lake.sql(query))]

    return run


@pytest.fixture(scope="session")
def spark_master():
    """The project's cluster, and one application on it for all tests."""
    report = 'echo "$SPARK_MASTER"; echo "$SPARK_CONF_DIR"; read -r _ || true'
    command = [ROOT / "scripts/spark-cluster", "bash", "-c", report]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cluster:
        master, folder = (cluster.stdout.readline().strip() for _ in range(2))
        assert master.startswith("spark://127.0.0.1:")
        os.environ["SPARK_CONF_DIR"] = folder
        with open(Path(folder, "spark-defaults.conf"), "a") as settings:
            # On a few rows, generating code and planning again take longer than the work.
            settings.write("spark.sql.codegen.wholeStage false\nspark.sql.adaptive.enabled false\n")
            settings.write("spark.sql.codegen.factoryMode NO_CODEGEN\nspark.sql.autoBroadcastJoinThreshold -1\n")
        from perfvault.lake.spark_engine import Spark

        application = Spark(master)
        yield master
        application.close()
    assert cluster.returncode == 0
    assert not os.path.exists(folder)


@pytest.fixture(scope="session", params=["duckdb", "spark"])
def engine(request):
    return {"master": request.getfixturevalue("spark_master")} if request.param == "spark" else {}


@pytest.fixture(scope="session")
def ask(engine):
    """Puts a question to a lake on each engine. Gives its rows, and its notes as one text."""

    def run(path, question, *arguments, app=(), since=None, until=None, **options):
        with perfvault.lake.open(path, app=app, since=since, until=until, **engine) as lake:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", Note)
                frame = getattr(lake, question)(*arguments, **options)
            return records(frame), "\n".join(str(one.message) for one in caught if one.category is Note)

    return run


@pytest.fixture(scope="session")
def program(cli):
    """The program's own rows."""
    return lambda store, *words: json.loads(cli(*words, "--db", store, "--format", "json").stdout)
