import pytest

import perfvault

# Worked by hand in the tests: rank 0 computes for 6 s and waits for 2 s, and rank 1 computes for 8 s.
UNEVEN = "rank,region,time\n0,solve,6\n0,MPI_Barrier,2\n1,solve,8\n"
STRONG = "ranks,time\n1,100\n2,50\n4,40\n"


@pytest.fixture(scope="session")
def store(cli, simulate, tmp_path_factory):
    """Small tables of known values, and simulated studies. Trial 1 is small/uneven."""
    folder = tmp_path_factory.mktemp("store")

    def add(application, experiment, *words):
        cli("import", "--db", folder / "a.db", f"--app={application}", f"--experiment={experiment}", *words)

    def table(name, text):
        (folder / name).write_text(text)
        return folder / name

    add("small", "uneven", table("run.csv", UNEVEN), "--date", "2026-03-31T14:05:06Z", "--tag", "size=30")
    add("small", "strong", table("strong.csv", STRONG))
    add("small", "before", table("before.csv", "run,time\n1,10.0\n2,10.1\n3,9.9\n"))
    add("small", "after", table("after.csv", "run,time\n1,12.0\n2,12.1\n3,11.9\n"))
    two_roles = "".join(f"{rank},{'pme' if rank % 4 == 0 else 'solve'},5\n" for rank in range(16))
    add("small", "groups", table("groups.csv", "rank,region,time\n" + two_roles))
    add("small", "many", table("many.csv", "region,time\n" + "".join(f"f{n},{n}\n" for n in range(1, 26))))
    add("--help", "-n", table("odd.csv", "rank,region,time\n0,--db,3\n0,it's é,1\n"), "--tag=-k=-v")
    add("ocean", "strong", *simulate("scaling", folder / "strong", "--ranks", 32).stdout.split())
    nights = simulate("nightly", folder / "nightly", "--ranks", 4, "--nights", 30, "--step-at", 20)
    add("ocean", "nightly", *nights.stdout.split())
    return perfvault.open(folder / "a.db")


@pytest.fixture(scope="session")
def real_store(cli, corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("real") / "a.db"
    cli("import", "--db", path, "--app", "mpi", corpus / "scorep/late-sender-4ranks.tar.gz")
    cli("import", "--db", path, "--app", "gpu", corpus / "gpu/nsys-cloverleaf.sqlite")
    return perfvault.open(path)
