import json
import shutil
import sqlite3
from contextlib import closing

import pyarrow.parquet as pq
import pytest

import perfvault.lake
from perfvault.errors import UsageError
from perfvault.lake import LakeError, QueryError, compact, publish, withdraw
from perfvault.lake.__main__ import main

NAMES = [
    "007",
    "NULL",
    "null",
    "__HIVE_DEFAULT_PARTITION__",
    "..",
    "_tmp",
    "a=b%41+ c",
    'it\'s "x" \\ ${y} :z',
    "*?[a]{b}",
    "Größe-模型",
]


def test_only_what_is_new_is_written(runs, lake, lake_cli, sql):
    runs.plain("a", 3)
    assert lake_cli("publish", runs.store, lake).stdout == "Published 3 trials.\n"
    runs.plain("a", 2, first_day=40)
    assert lake_cli("publish", runs.store, lake).stdout == "Published 2 trials; 3 there already.\n"
    files = sorted(lake.rglob("*"))
    assert publish([runs.store], lake).held == 5
    assert sorted(lake.rglob("*")) == files
    assert sql(lake, "SELECT month, count(*) FROM measurement GROUP BY 1 ORDER BY 1") == [
        ("2025-01", 12),
        ("2025-02", 8),
    ]


def test_the_same_content_under_another_date_is_not_published_again(cli, simulate, tmp_path, lake):
    [file] = simulate("scaling", tmp_path / "runs", "--ranks", 1).stdout.split()
    for date in ("2025-01-01", "2025-06-01"):
        cli("import", "--db", tmp_path / f"{date}.db", "--app", "a", "--experiment", "e", "--date", date, file)
    assert [publish([store], lake).new for store in sorted(tmp_path.glob("*.db"))] == [1, 0]


def test_names_come_back_as_they_were(runs, tmp_path, ask):
    lake = tmp_path / "a [lake]'s {100%} *"
    for name in NAMES:
        runs.plain(name, 1)
    assert publish([runs.store], lake).new == len(NAMES)
    assert len(list(lake.glob("trial/*/*/*.parquet"))) == len(NAMES)
    rows, _ = ask(lake, "sql", "SELECT application, application = :name AS is_it FROM trial", name=NAMES[7])
    assert {row["application"]: row["is_it"] for row in rows} == {name: name == NAMES[7] for name in NAMES}
    assert ask(lake, "sql", "SELECT application FROM trial", app=NAMES[-1])[0] == [{"application": NAMES[-1]}]


def test_a_name_that_no_folder_can_have_is_left_out(runs, lake):
    runs.plain("x" * 250, 1)
    runs.plain("y", 1)
    done = publish([runs.store], lake)
    assert done.new == 1 and "perfvault rename" in done.problems[0]


def test_one_application_s_month_reads_only_its_own_files(runs, lake, ask):
    for application in ("a", "b"):
        runs.plain(application, 2)
        runs.plain(application, 3, first_day=40)
    publish([runs.store], lake)
    for file in lake.rglob("*.parquet"):
        if "application=b/month=2025-02" not in str(file):
            file.write_text("not to be read")
    query = "SELECT count(*) AS n FROM measurement WHERE application = 'b' AND month = '2025-02'"
    assert ask(lake, "sql", query)[0] == [{"n": 12}]
    assert len(ask(lake, "imbalance", app="b", since="2025-02-01", until="2025-02-28")[0]) == 3
    with pytest.raises(QueryError, match=r"month=2025-01"):
        ask(lake, "sql", "SELECT count(*) FROM measurement WHERE application = 'b'")


def test_changed_tags_and_rules_wait_for_replace(runs, cli, lake, lake_cli, sql):
    runs.plain("a", 2)
    publish([runs.store], lake)
    cli("tag", "--db", runs.store, "@1", "compiler=gcc")
    assert "of 1 trial differ" in lake_cli("publish", runs.store, lake).stderr
    query = "SELECT (SELECT count(*) FROM tag WHERE key = 'compiler'), count(*), count(nullif(idle_s, 0)) FROM activity"
    assert sql(lake, query) == [(0, 4, 0)]
    cli("rules", "--db", runs.store, "--app", "a", "--add", "idle", "solve")
    assert [publish([runs.store], lake, replace=True).replaced for _ in range(2)] == [2, 0]
    assert sql(lake, query) == [(1, 4, 4)]
    compact(lake, grace_hours=0)
    assert sql(lake, query) == sql(lake, query.replace("FROM ", "FROM stored_")) == [(1, 4, 4)]


def test_a_withdrawn_trial_stays_out_and_its_bytes_go(runs, cli, lake, sql):
    runs.add("a", "e", [(0, {"user": name}, [(name, {name: 1.0})]) for name in ("public", "secret")])
    publish([runs.store], lake)
    [(key,)] = sql(lake, "SELECT trial_key FROM trial WHERE name = 'r1'")
    assert withdraw(lake, ["a/e/r1"]) == ["a/e/r1"]
    assert withdraw(lake, [key]) == []

    def on_disk():
        """Also in a dictionary that no row refers to."""
        texts = set()
        for file in lake.rglob("*.parquet"):
            table = pq.ParquetFile(file, read_dictionary=pq.read_schema(file).names).read()
            texts |= {
                text for column in table.columns for part in column.chunks for text in getattr(part, "dictionary", [])
            }
        return any("secret" in text.as_py() for text in texts)

    cli("tag", "--db", runs.store, "a/e/r1", "more=secret")
    for grace, is_on_disk in [(24, True), (24, True), (0, False), (0, False)]:
        assert publish([runs.store], lake, replace=True).withdrawn == 1
        compact(lake, grace_hours=grace)
        assert sql(lake, "SELECT event FROM measurement") == [("public",)]
        assert on_disk() == is_on_disk


def test_withdrawing_is_refused_whole_unless_each_name_is_of_one_trial(runs, lake, sql):
    runs.plain("a", 2)
    runs.plain("a", 1, first_day=40)
    publish([runs.store], lake)
    with pytest.raises(UsageError, match="2 trials are called 'a/e/r0'"):
        withdraw(lake, ["a/e/r1", "a/e/r0"])
    with pytest.raises(LakeError, match="no trial 'a/e/r9'"):
        withdraw(lake, ["a/e/r1", "a/e/r9"])
    assert sql(lake, "SELECT count(*) FROM trial") == [(3,)]


def test_damage_is_named_and_the_rest_is_published(runs, tmp_path, lake, lake_cli, sql):
    runs.plain("a", 3)
    sound = shutil.copy(runs.store, tmp_path / "sound.db")
    with closing(sqlite3.connect(runs.store)) as store, store:
        store.execute("UPDATE stored_block SET checksum = 1 WHERE trial_id = 2 AND kind = 'totals'")
    (tmp_path / "text.db").write_text("no store" * 100)
    done = lake_cli("publish", runs.store, tmp_path / "text.db", tmp_path / "absent.db", lake, status=1)
    assert all(words in done.stderr for words in ("a/e/r1", "text.db", "absent.db"))
    assert sql(lake, "SELECT count(*) FROM measurement") == [(8,)]
    assert publish([sound], lake).new == 1
    compact(lake, grace_hours=0)
    assert sql(lake, "SELECT count(*) FROM stored_measurement") == [(12,)]


def test_an_inbox_is_drained_of_what_was_published(cli, simulate, tmp_path, lake):
    inbox = tmp_path / "inbox"
    for file in simulate("scaling", tmp_path / "runs", "--ranks", 8).stdout.split():
        cli("import", "--inbox", inbox, "--app", "a", "--experiment", "e", file)
    files = sorted(inbox.glob("*.trials"))
    files[0].chmod(0o600)
    files[0].write_bytes(files[0].read_bytes()[:-1] + b"\xfe")
    assert publish([inbox], lake).new == 3
    assert sorted(inbox.glob("*.trials")) == files
    done = publish([inbox], lake, drain=True)
    assert (done.held, len(done.problems)) == (3, 1)
    assert sorted(inbox.glob("*.trials")) == files[:1]


def test_a_newer_layout_is_refused_untouched(runs, lake, capsys):
    runs.plain("a")
    publish([runs.store], lake)
    (lake / "lake.json").write_text('{"layout": 2}')
    files = sorted(lake.rglob("*"))
    for words in (
        ["publish", runs.store, lake],
        ["compact", lake],
        ["withdraw", lake, "a/e/r0"],
        ["query", lake, "FROM trial"],
    ):
        assert main(list(map(str, words))) == 1
        assert "install a newer perfvault" in capsys.readouterr().err
    assert sorted(lake.rglob("*")) == files


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("publish LAKE STORE", 1, "neither a lake nor an empty folder"),
        ("lost STORE", 1, "there is no lake"),
        ("lost LAKE --app b", 1, "no application 'b'; it has a"),
        ("lost LAKE --since 2031-01-01", 1, "no trial in this selection"),
        ("lost LAKE --since never", 2, "never"),
        ("lost LAKE --pdf a.svg", 2, "must end in .pdf"),
        ("changes LAKE --group-by mesh", 2, "tag or metadata 'mesh'"),
        ("maintenance LAKE 2025-01-01 --days 0", 2, "1 or more"),
        ("query LAKE FROM(nothing)", 1, "nothing"),
    ],
)
def test_a_wrong_request_gets_its_cause(runs, lake, capsys, words, status, message):
    runs.plain("a")
    publish([runs.store], lake)
    assert main([{"LAKE": str(lake), "STORE": str(runs.store)}.get(word, word) for word in words.split()]) == status
    assert message in capsys.readouterr().err


def test_a_query_s_text_stays_text(runs, lake, capsys):
    runs.plain("=1+1\x1b[2J", 1)
    publish([runs.store], lake)

    def printed(form):
        assert (
            main(["query", str(lake), "--format", form, "SELECT application, sum(ranks) n FROM trial GROUP BY 1"]) == 0
        )
        return capsys.readouterr().out

    assert json.loads(printed("json")) == [{"application": "=1+1\x1b[2J", "n": 2}]
    assert printed("csv").startswith("application,n\n'=1+1")
    assert "\x1b" not in printed("table") + printed("csv")


def test_an_open_lake_sees_later_trials(runs, lake):
    runs.plain("a", 1)
    publish([runs.store], lake)
    with perfvault.lake.open(lake) as opened:
        assert len(opened.sql("SELECT * FROM trial")) == 1
        runs.plain("b", 1)
        publish([runs.store], lake)
        assert len(opened.sql("SELECT * FROM trial")) == 2
