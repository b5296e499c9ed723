"""The methods that are made from the registry."""

import datetime
import inspect
import json
import pickle
import subprocess
import sys

import pandas as pd
import pytest

import perfvault

pytestmark = pytest.mark.filterwarnings("ignore::perfvault.Note")

# An analysis, its operands, and what else it needs. Each of its views is tried.
SIMULATED = {
    "activity": (["small/uneven"], {}),
    "changes": (["ocean/nightly"], {}),
    "compare": (["ocean/nightly/night-01", "ocean/nightly/night-30"], {}),
    "diagnose": (["ocean/strong"], {}),
    "groups": (["small/groups"], {}),
    "history": (["ocean/nightly"], {}),
    "imbalance": (["ocean/strong/ranks-32"], {}),
    "list": ([], {}),
    "model": (["ocean/strong"], {"over": "ranks"}),
    "scaling": (["ocean/strong"], {}),
    "show": (["small/uneven"], {}),
    "sweep": (["ocean/strong"], {"over": "ranks"}),
    "threads": (["small/uneven", "solve"], {}),
    "tree": (["ocean/strong/ranks-32"], {}),
}
REAL = {
    "calls": (["mpi", "MPI_Recv"], {}),
    "critical-path": (["mpi"], {}),
    "gpu": (["gpu"], {}),
    "messages": (["mpi"], {}),
    "replay": (["mpi"], {}),
    "timeline": (["mpi"], {}),
    "top": (["gpu"], {}),
    "waits": (["mpi"], {}),
}
VIEW_VALUES = {"at": 1.5, "longest": "MPI_Recv"}  # any other view without a value is chosen by a flag


def as_json(value):
    if isinstance(value, pd.Timestamp):
        return value.isoformat().replace("+00:00", "Z")
    return None if pd.isna(value) else value


def check_every_view(cli, store, analysis, operands, needed):
    views = store.sql("select chosen_by, chosen_by_value from analysis_function where analysis = ?", [analysis])
    for name, value in views.itertuples(index=False):
        choice = {} if pd.isna(name) else {name: VIEW_VALUES.get(name, True) if pd.isna(value) else value}
        keywords = needed | choice
        options = ["--" + key.replace("_", "-") + ("" if to is True else f"={to}") for key, to in keywords.items()]
        printed = cli(analysis, *operands, *options, "--format", "json", "--db", store.path)
        result = getattr(store, analysis.replace("-", "_"))(*operands, **keywords)

        rows = [{key: as_json(cell) for key, cell in row.items() if key != "call"} for row in result.to_dict("records")]
        assert rows == json.loads(printed.stdout), keywords
        assert rows or keywords != needed
        assert sum("may be more" not in note for note in result.notes) == printed.stderr.count("note: ")


@pytest.mark.parametrize("analysis", SIMULATED)
def test_equals_the_command_line(cli, store, analysis):
    check_every_view(cli, store, analysis, *SIMULATED[analysis])


@pytest.mark.parametrize("analysis", REAL)
def test_equals_the_command_line_on_real_traces(cli, real_store, analysis):
    check_every_view(cli, real_store, analysis, *REAL[analysis])


def test_every_analysis_is_a_method(store):
    analyses = set(store.sql("select analysis from analysis_function").analysis)
    assert analyses >= {*SIMULATED, *REAL}
    for analysis in analyses:
        assert "Returns" in getattr(store, analysis.replace("-", "_")).__doc__


def test_values_worked_by_hand(store):
    study = store.scaling("small/strong", processors_from="ranks")
    assert study.processors.tolist() == [1, 2, 4]
    assert study.speedup.tolist() == [1, 2, 2.5]
    assert study.efficiency.tolist() == [1, 1, 0.625]
    assert store.imbalance("small/uneven").load_balance.item() == 7 / 8
    assert store.top(1).set_index("event").exclusive_sum.to_dict() == {"solve": 14, "MPI_Barrier": 2}


def test_types_do_not_depend_on_the_rows(store):
    found, none = store.changes("ocean/nightly"), store.changes("ocean/nightly", last=8)
    assert found.trial.tolist() == ["night-20"] and none.empty
    for result in (found, none):
        types = result.dtypes[["trial_id", "trial", "started_at", "change"]]
        assert types.map(str).tolist() == ["Int64", "string", "datetime64[us, UTC]", "float64"]
    assert none.columns.tolist() == found.columns.tolist()
    assert store.top(1).calls.dtype == "Int64" and store.top(1).calls.isna().all()


def test_takes_pythons_values(store):
    def selected(*operands, **keywords):
        return store.list(*operands, **keywords).trial_id.tolist()

    listed = store.list("small/strong")
    assert selected(listed.trial_id) == selected(listed.trial_id.astype(float)) == listed.trial_id.tolist()
    assert selected(tag={"size": 30}) == selected(tag="size>=30") == selected(tag=["size=30,40"]) == [1]
    assert selected(tag={"size": [20, 30]}) == [1]
    day = datetime.date(2026, 3, 31)
    assert selected("small", since=day, until=day) == [1]
    moment = pd.Timestamp("2026-03-31 16:05:06+02:00")
    assert selected("small", since=moment, until=moment) == [1]
    assert store.model("ocean/strong", over="ranks", predict={"ranks": 64}).prediction.notna().any()


def test_a_window_takes_durations(real_store):
    window = real_store.timeline("mpi", from_=datetime.timedelta(seconds=2), to="2500ms")
    assert set(window.from_s) == {2} and set(window.to_s) == {2.5}
    assert set(real_store.timeline("mpi", ranks=range(1, 4, 2), at=2)["rank"]) == {1, 3}


def test_names_that_look_like_options_stay_text(store):
    assert store.threads("--help/-n", "--db", tag={"-k": "-v"}).exclusive.item() == 3
    assert store.threads("--help/-n", event="it's é").exclusive.item() == 1


def test_notes_are_warnings_at_the_callers_line_in_pythons_words(store):
    with pytest.warns(perfvault.Note, match="limit=0") as caught:
        result = store.activity("small/uneven", by="event", limit=1)
    assert [str(warning.message) for warning in caught] == list(result.notes)
    assert {warning.filename for warning in caught} == {__file__}


def test_rows_are_not_cut_without_a_word(store):
    with pytest.warns(perfvault.Note, match="the first 20 rows"):
        assert store.top("small/many").exclusive_sum.sum() == sum(range(6, 26))
    assert store.top("small/many", limit=0).exclusive_sum.sum() == sum(range(26))
    assert not store.top("small/many", limit=20).notes


def test_advice_is_in_pythons_words(store):
    with pytest.raises(perfvault.NotAvailable, match="Keep them apart with pair_by='processors'"):
        store.compare("ocean/strong", "ocean/strong/ranks-32", fail_above=5)


def test_a_gate_gives_its_verdict(store):
    failed = store.compare("small/before", "small/after", fail_above=5).verdict
    assert not failed and "20.0%" in failed.reasons[0]
    assert store.compare("small/before", "small/after", fail_above="25%").verdict.passed
    assert store.compare("small/before", "small/after").verdict is None


def test_a_finding_offers_a_call_that_works(cli, store):
    diagnosis = store.diagnose("ocean/strong")
    printed = cli("diagnose", "ocean/strong", "--db", store.path).stdout
    assert diagnosis.conclusion in " ".join(printed.split())
    for finding in diagnosis.itertuples():
        assert len(eval(finding.call, {"store": store})) == len(store.sql(finding.query)) > 0


def test_what_is_derived_is_a_plain_frame(store):
    study = store.scaling("small/strong", processors_from="ranks")
    assert type(study[study.processors > 1]) is pd.DataFrame
    assert pickle.loads(pickle.dumps(study)).notes == study.notes


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda store: store.top(1, limit=-1), perfvault.UsageError, "limit= takes a whole number"),
        (lambda store: store.scaling("ocean", pop=True, model=True), perfvault.UsageError, "pop=True"),
        (lambda store: store.top(1, from_="soon"), perfvault.UsageError, "from_= takes a time"),
        (lambda store: store.list([]), perfvault.UsageError, "selects nothing"),
        (lambda store: store.top(pd.NA), perfvault.UsageError, "missing value"),
        (lambda store: store.top("\udcff"), perfvault.UsageError, "not valid text"),
        (lambda store: store.timeline(1), perfvault.NotAvailable, "trace"),
        (lambda store: store.top("nothing"), perfvault.Error, "nothing"),
        (lambda store: store.top(), TypeError, "trials"),
        (lambda store: store.top(1, limt=3), TypeError, "limt"),
        (lambda store: store.top(1, metric=["a", "b"]), TypeError, "metric="),
        (lambda store: store.changes("ocean", fail_above=True), TypeError, "fail_above="),
    ],
)
def test_errors_have_a_type_and_name_the_keyword(store, call, error, words):
    with pytest.raises(error, match=words):
        call(store)


def test_help_describes_a_method(store):
    parameters = inspect.signature(store.threads).parameters
    assert list(parameters)[:2] == ["trials", "event"]
    assert parameters["sorted"].default is False and parameters["sorted"].kind is inspect.Parameter.KEYWORD_ONLY
    assert inspect.signature(store.top).parameters["limit"].default == 20
    assert "Result, with by='event'" in store.scaling.__doc__ and ">>> store.scaling(" in store.scaling.__doc__
    assert "critical_path" in dir(store)


def test_a_store_can_be_handed_to_another_process(store):
    worker = "import pickle, sys; print(pickle.load(sys.stdin.buffer).top(1).event[0])"
    done = subprocess.run([sys.executable, "-c", worker], input=pickle.dumps(store), capture_output=True, check=True)
    assert done.stdout == b"solve\n"
