"""Planted causes and null cases, in simulated runs, on both engines."""

import subprocess

import pytest

from perfvault.lake import publish
from perfvault.lake.__main__ import main

HOSTS = [f"node{number:02}" for number in range(12)]


def plant_hosts(runs):
    def job(application, hosts, weights, noise=0.01):
        def factor(host):
            return 1.2 if host == "node03" or (host == "node07" and application == "wave") else 1

        return runs.synchronised(
            hosts, [runs.noisy(weight * factor(host), noise) for host, weight in zip(hosts, weights, strict=True)]
        )

    for application in ("wave", "flow"):
        # The first rank has more to do, and the first node of a job is its lowest. node05 always runs beside node03.
        jobs = []
        for number in range(120):
            hosts = sorted(runs.random.sample([host for host in HOSTS if host != "node05"], 2))
            hosts = ["node03", "node05"] if "node03" in hosts else hosts
            jobs.append((number / 5, {"mesh": "small"}, job(application, hosts, [20, 10])))
        # The large mesh has a node of its own.
        jobs += [(number, {"mesh": "large"}, job(application, ["node09", "node10"], [90, 80])) for number in range(20)]
        jobs.append((3, {"mesh": "small"}, job(application, ["rare", "node01"], [40, 10])))
        runs.add(application, "jobs", jobs)
    # No one of these applications has enough runs to show that guest is slow.
    for application in range(8):
        hosts = ["guest", "guest", "node00", "node01", "node02", "node04", "node06", "node08"]
        jobs = [(at, {}, job(application, [host], [13 if host == "guest" else 10])) for at, host in enumerate(hosts)]
        runs.add(f"seldom{application}", "jobs", jobs)
    for application in ("noise1", "noise2"):
        hosts = [[f"even{runs.random.randrange(15)}"] for _ in range(200)]
        runs.add(application, "jobs", [(at / 10, {}, job(application, own, [10], 0.3)) for at, own in enumerate(hosts)])


def plant_maintenance(runs):
    """The maintenance is on day 59, the first of March."""

    def series(experiment, time_of, days=range(44, 74), tags_of=lambda day: {}, noise=0.01):
        jobs = [
            (day + 0.5, tags_of(day), [("a", {"solve": runs.noisy(time_of(day), noise), "io": 5.0})]) for day in days
        ]
        runs.add("service", experiment, jobs)

    def upgraded(day):
        return {"mpi_version": "5" if day >= 59 else "4", "commit": f"{day:07}", "site": "north"}

    series("slowed", lambda day: 57 if day >= 59 else 45, tags_of=upgraded)
    series("sped", lambda day: 35 if day >= 59 else 45)
    series("steady", lambda day: 45)
    series("earlier", lambda day: 57 if day >= 52 else 45)
    series("drifting", lambda day: 45 + (day - 44) * 0.2)
    series("noisy", lambda day: 45, noise=0.3)
    series("sparse", lambda day: 90 if day >= 59 else 45, days=range(50, 61))
    series(
        "regrown", lambda day: 90 if day >= 59 else 45, tags_of=lambda day: {"mesh": "large" if day >= 59 else "small"}
    )


def plant_losses(runs):
    hour = 3600.0
    # Working times of 1, 2, 3 and 6 in a run of 8, which the busiest rank fills with MPI.
    ranks = [("a", {"solve": u * hour, "MPI_Wait": (7.5 - u) * hour, "MPI_Init": 0.5 * hour}) for u in (1, 2, 3, 6)]
    runs.add("uneven", "e", [(0, {}, ranks)])
    runs.add("uneven", "same-again", [(0, {}, ranks)])
    runs.add("uneven", "serial", [(0, {}, [("a", {"solve": 5 * hour})])])
    runs.add("even", "e", [(0, {}, [("a", {"solve": 3 * hour, "MPI_Wait": hour})] * 2)])
    runs.add("untimed", "e", [(0, {}, [("a", {"solve": 2 * hour})] * 2)])


@pytest.fixture(scope="module")
def centre(tmp_path_factory, make_runs):
    folder = tmp_path_factory.mktemp("centre")
    runs = make_runs(folder / "store.db")
    for plant in (plant_hosts, plant_maintenance, plant_losses):
        plant(runs)
    publish([runs.store], folder / "lake")
    return folder / "lake"


def test_lost_hours_have_their_causes(centre, ask):
    rows, notes = ask(centre, "lost", app=["uneven", "even", "untimed"])
    keys = (
        "application core_hours judged_hours lost_hours imbalance_hours communication_hours startup_hours other_hours"
    )
    assert [[row[key] for key in keys.split()] for row in rows] == [
        pytest.approx(["uneven", 37, 32, 20, 12, 6, 2, 0]),
        pytest.approx(["even", 8, 8, 2, 0, 2, 0, 0]),
        pytest.approx(["untimed", 4, None, None, None, None, None, None]),
    ]
    assert rows[0]["lost_share"] == pytest.approx(1 - 0.375)
    assert "Not judged: 2 runs" in notes and "Counted once" in notes


def test_only_a_library_s_functions_are_pooled(centre, ask):
    rows, _ = ask(centre, "hottest", app=["uneven", "even", "untimed"], limit=3)
    assert [[row[key] for key in ("function", "library", "application", "core_hours", "share")] for row in rows] == [
        pytest.approx(["MPI_Wait", "(MPI)", None, 20, 20 / 49]),
        pytest.approx(["solve", "(not recorded)", "uneven", 17, 17 / 49]),
        pytest.approx(["solve", "(not recorded)", "even", 6, 6 / 49]),
    ]


def test_libraries_of_a_sampled_run(corpus, cli, tmp_path, lake, ask, program):
    store = tmp_path / "store.db"
    cli("import", "--db", store, "--app", "a", "--experiment", "e", corpus / "hpctoolkit/v4-lammps-openmp")
    publish([store], lake)
    rows, _ = ask(lake, "hottest", by="library", limit=0)
    query = """SELECT total(exclusive) / 3600 AS hours, total(iif(module LIKE '%libc-2.28.so', exclusive, 0)) / 3600 AS libc
        FROM measurement m JOIN thread h ON h.id = m.thread_id JOIN event e ON e.id = m.event_id
        WHERE is_processor AND metric = (SELECT time_metric FROM trial)"""
    [expected] = program(store, "sql", query)
    assert sum(row["core_hours"] for row in rows) == pytest.approx(expected["hours"], rel=1e-9)
    assert [row["core_hours"] for row in rows if row["library"] == "libc.so"] == pytest.approx([expected["libc"]])


def test_a_slow_host_is_found_and_no_other(centre, ask):
    rows, notes = ask(centre, "hosts")
    by_host = {row["host"]: row for row in rows}
    slow = {row["host"]: row["verdict"] for row in rows if row["verdict"].startswith("slow")}
    assert slow == {"node03": "slow", "guest": "slow", "node07": "slow in one application"}
    assert by_host["node03"]["slowdown"] == pytest.approx(0.2, abs=0.03)
    assert {by_host[host]["verdict"] for host in ("node00", "node05", "node09")} == {"not found slow"}
    assert by_host["rare"]["verdict"] == "too few runs"
    assert "Nothing can be said of 2 hosts." in notes


def test_only_a_step_at_the_date_is_blamed_on_the_maintenance(centre, ask):
    rows, notes = ask(centre, "maintenance", "1 March 2025", app="service")
    verdicts = {(row["experiment"], row["group"]): row["verdict"] for row in rows}
    assert verdicts.pop(("drifting", None)) in ("changed at another time", "unsure")
    assert verdicts == {
        ("slowed", "site=north"): "slower",
        ("sped", None): "faster",
        ("steady", None): "no change found",
        ("earlier", None): "changed at another time",
        ("noisy", None): "unsure",
        ("sparse", None): "too few runs",
        ("regrown", "mesh=small"): "too few runs",
        ("regrown", "mesh=large"): "too few runs",
    }
    assert rows[0]["change"] == pytest.approx(12 / 50, abs=0.015)
    assert (rows[0]["short_name"], rows[0]["also_changed"]) == ("solve", "mpi_version: 4 -> 5")
    assert "Not compared: 3 of 9 series" in notes


def test_the_report_tells_what_was_planted(centre, lake_cli, tmp_path):
    lake_cli("report", centre, "--maintenance", "2025-03-01", "-o", tmp_path / "centre.pdf")
    text = subprocess.run(
        ["pdftotext", tmp_path / "centre.pdf", "-"], capture_output=True, text=True, check=True
    ).stdout
    text = " ".join(text.split())
    for words in ("2 proved slow in two or more", "node03", "1 got slower at the date and 1 faster", "MPI_Wait"):
        assert words in text


@pytest.mark.parametrize("question", ["imbalance", "scaling", "lost", "hottest", "hosts", "changes", "maintenance"])
def test_an_answer_with_nothing_to_show_is_still_drawn(centre, question, tmp_path, capsys):
    date = ["2025-01-02"] if question == "maintenance" else []
    assert main([question, str(centre), *date, "--app", "untimed", "--pdf", str(tmp_path / "one.pdf")]) == 0
    assert (tmp_path / "one.pdf").read_bytes().startswith(b"%PDF")
    assert "100" not in capsys.readouterr().out or question in ("imbalance", "hottest")
