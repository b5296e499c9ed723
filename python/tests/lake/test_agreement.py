"""The lake's answers against the program's, on both engines."""

import gzip
import json
import os
import shutil
from pathlib import Path

import pytest

from perfvault.lake import publish

REAL_RUNS = {
    "gromacs": ["tau/gromacs/*.ppk"],
    "lammps": ["hpctoolkit/v4-lammps-openmp"],
    "cpi": ["hpctoolkit/legacy-cpi-4", "scorep/cpi-4ranks-sampled.cubex"],
    "btmz": ["scorep/fastest-16ranks.cubex", "scorep/btmz-2x4-bad-checksums.cubex"],
    "cholesky": ["paje/starpu14-cholesky-2cpu.trace", "paje/starpu13-cholesky-3gpu-simulated.trace"],
    "lulesh": ["caliper/lulesh-weak-spot", "caliper/lulesh-8ranks.json"],
    "sampled": ["perf/mpi-2ranks-dwarf", "perf/rank-0.folded"],
    "counted": ["papi/openmp-7.0", "papi/mpi-7.0"],
    "cuda": ["gpu/nsys-saxpy-mpi-rank0.sqlite"],
}


@pytest.fixture(scope="module")
def published(tmp_path_factory, cli, simulate, make_runs):
    """Simulated runs, and real ones where the corpus is at hand."""
    folder = tmp_path_factory.mktemp("agreement")
    store = folder / "store.db"
    for job, seed, options in [
        ("scaling", 1, []),
        ("scaling", 2, []),
        ("nightly", 1, ["--nights", 30, "--step-at", 17]),
    ]:
        files = simulate(job, folder / f"{job}{seed}", "--ranks", 8, "--seed", seed, *options).stdout.split()
        cli("import", "--db", store, "--app", "ocean", "--experiment", job, "--tag", f"batch={seed}", *files)
    cli("rules", "--db", store, "--app", "ocean", "--add", "overhead", "write_output")

    runs = make_runs(store)
    study = [
        (count, {"nodes": nodes, "size": size}, runs.synchronised("ab", [runs.noisy(size * time), runs.noisy(size)]))
        for size in (10, 40)
        for nodes, time, repeats in [(1, 9, 3), (2, 5, 4), (4, 30, 1)]
        for count in range(repeats)
    ]
    runs.add("repeats", "nodes", study)
    runs.add("blind", "e", [(0, {}, [("a", {"solve": 5.0}), ("b", {"solve": 4.0})])])
    runs.add("only-mpi", "e", [(0, {}, [("a", {"MPI_Init": 5.0}), ("b", {"MPI_Init": 4.0, "MPI_Send": 1.0})])])
    # Two regions cancel out in the total from the 15th run; the total itself falls at the 30th.
    swap = [{"pack": 30 + 9 * (day >= 15), "solve": 60 - 9 * (day >= 15) - 12 * (day >= 30)} for day in range(45)]
    swap = [{region: runs.noisy(time) for region, time in own.items()} for own in swap]
    runs.add("swap", "nightly", [(day, {}, [("a", own)]) for day, own in enumerate(swap)])
    (folder / "clocked.csv").write_text("ranks,time\n1,100\n2,55\n4,32.5\n")
    cli("import", "--db", store, "--app", "clocked", "--experiment", "e", folder / "clocked.csv")

    if corpus := os.environ.get("PERFVAULT_CORPUS"):
        for application, patterns in REAL_RUNS.items():
            for number, pattern in enumerate(patterns):
                files = sorted(Path(corpus).glob(pattern))
                cli("import", "--db", store, "--app", application, "--experiment", f"e{number}", *files)
    assert publish([store], folder / "lake").problems == []
    return store, folder / "lake"


def assert_same(ours, theirs, keys, least):
    """Every column that both have must agree."""
    assert len(theirs) >= least

    def order(row):
        return [str(row[key]) for key in keys]

    assert sorted(map(order, ours)) == sorted(map(order, theirs))
    for own, other in zip(sorted(ours, key=order), sorted(theirs, key=order), strict=True):
        shared = (own.keys() & other.keys()) - {"series"}
        assert len(shared) >= 5
        assert {key: own[key] for key in shared} == pytest.approx(
            {key: other[key] for key in shared}, rel=1e-9, abs=1e-12
        )


def test_the_real_runs_are_of_several_formats(published, corpus, sql):
    assert len(sql(published[1], "SELECT DISTINCT format FROM trial")) >= 9
    assert sql(published[1], "SELECT DISTINCT role FROM thread ORDER BY 1") == [
        ("gpu_stream",),
        ("helper",),
        ("processor",),
    ]


def test_imbalance(published, ask, program):
    store, lake = published
    rows, notes = ask(lake, "imbalance", category="all")
    keys = ["application", "experiment", "trial", "category", "threads"]
    theirs = program(store, "imbalance", "*", "--category", "all")
    for row in rows + theirs:
        row["rough"] = round(float(row["mean"] or 0), 6)  # the two ocean studies have trials of the same names
    assert_same(rows, theirs, [*keys, "rough"], 400)
    assert any(row["load_balance"] is None for row in rows)
    assert "without times by thread" in notes and "upper bounds" in notes


@pytest.mark.parametrize(
    ("app", "options", "words"),
    [
        ((), {"group_by": ["experiment"]}, ["--group-by", "experiment"]),
        ("repeats", {"weak": True, "processors_from": "nodes"}, ["--weak", "--processors-from", "nodes"]),
        (
            ["repeats"],
            {"group_by": ["size", "ranks"], "processors_from": "nodes", "baseline": 2},
            ["--group-by", "size", "--group-by", "ranks", "--processors-from", "nodes", "--baseline", "2"],
        ),
    ],
)
def test_scaling(published, ask, program, app, options, words):
    store, lake = published
    rows, notes = ask(lake, "scaling", app=app, **options)
    theirs = program(store, "scaling", "repeats" if app else "*", *words)
    assert_same(rows, theirs, ["application", "experiment", "group", "processors"], 3)
    assert ("different settings" in notes) == ("baseline" not in options)


def test_scaling_of_runs_that_were_clocked_from_outside(published, ask):
    rows, _ = ask(published[1], "scaling", app="clocked", processors_from="ranks")
    assert [row["karp_flatt"] for row in rows] == pytest.approx([None, 0.1, 0.1])
    assert [row["efficiency"] for row in rows] == pytest.approx([1, 100 / 110, 100 / 130])
    assert {row["parallel_efficiency"] for row in rows} == {None}


def test_lost_hours_are_what_parallel_efficiency_lacks(published, corpus, ask, program):
    store, lake = published
    applications = ["gromacs", "lammps", "cpi", "btmz", "cholesky", "lulesh"]
    rows, _ = ask(lake, "lost", app=applications)
    assert len(rows) == len(applications)
    for row in rows:
        runs = program(store, "scaling", row["application"], "--group-by", "experiment")
        hours = [run["processors"] * run["runtime_s"] / 3600 for run in runs]
        lost = sum(cost * (1 - run["parallel_efficiency"]) for cost, run in zip(hours, runs, strict=True))
        causes = sum(
            row[f"{cause}_hours"] or 0
            for cause in ("imbalance", "communication", "startup", "idle", "overhead", "other")
        )
        # A Spot file's sum over ranks is a little more than its ranks times its run time.
        error = 1e-3 if row["application"] == "lulesh" else 1e-9
        assert (row["core_hours"], row["lost_hours"], causes) == pytest.approx((sum(hours), lost, lost), rel=error)


def test_changes(published, ask, program):
    store, lake = published
    rows, notes = ask(lake, "changes")
    found = [(row["application"], row["runs_before"], row["direction"], row["short_name"]) for row in rows]
    planted = [("ocean", 16, "worse", "apply_stencil"), ("swap", 15, "hidden", "pack"), ("swap", 15, "better", "solve")]
    assert [one for one in found if one[0] in ("ocean", "swap")] == planted
    theirs = [row for app in ("ocean", "swap", "repeats") for row in program(store, "changes", app, "--metric", "time")]
    assert_same(rows, theirs, ["application", "experiment", "started_at"], 3)
    assert "could not be searched" in notes


@pytest.mark.parametrize("table", ["measurement", "profile"])
def test_values_are_those_of_the_store(published, sql, program, table):
    values = (
        "calls exclusive inclusive" if table == "measurement" else "calls exclusive_mean inclusive_max exclusive_stddev"
    )
    sums = ", ".join(f"count({value}) AS n_{value}, sum({value}) AS sum_{value}" for value in values.split())
    query = f"SELECT t.application AS application, metric, {sums} FROM {table} m JOIN trial t ON {{}} GROUP BY 1, 2 ORDER BY 1, 2"
    theirs = program(published[0], "sql", query.format("t.id = m.trial_id"))
    ours = sql(published[1], query.format("t.trial_key = m.trial_key"))
    assert len(ours) == len(theirs) > 5
    for own, other in zip(ours, theirs, strict=True):
        assert own == pytest.approx(tuple(other.values()), rel=1e-9)


@pytest.mark.parametrize("name", ["format-1", "format-1-rules", "format-2"])
def test_released_stores(name, tmp_path, lake, program, lake_cli):
    store = tmp_path / "old.db"
    with gzip.open(Path(__file__).parents[3] / f"tests/stores/{name}.db.gz") as packed, open(store, "wb") as file:
        shutil.copyfileobj(packed, file)
    before = store.read_bytes()
    assert publish([store], lake).new == len(program(store, "list"))
    assert store.read_bytes() == before
    rows = json.loads(lake_cli("imbalance", lake, "--format", "json").stdout)
    assert_same(rows, program(store, "imbalance", "*"), ["application", "experiment", "trial"], 1)
