"""The cluster that scripts/spark-cluster starts."""

import ipaddress
import json

import psutil

from perfvault.lake import publish
from perfvault.lake.__main__ import main


def test_two_workers_serve_a_query_and_all_listen_on_loopback(spark_master, runs, lake, capsys):
    runs.plain("a", 3)
    publish([runs.store], lake)
    query = "SELECT count(*) AS n, version() AS engine FROM measurement"
    assert main(["query", str(lake), query, "--master", spark_master, "--format", "json"]) == 0
    [row] = json.loads(capsys.readouterr().out)
    assert row["n"] == 12 and row["engine"].startswith("4.")

    java = [process for process in psutil.Process().children(recursive=True) if process.name() == "java"]
    classes = [word.rpartition(".")[2] for process in java for word in process.cmdline()]
    assert (classes.count("Master"), classes.count("Worker")) == (1, 2)
    for process in java:
        for socket in process.net_connections():
            address = ipaddress.ip_address(socket.laddr.ip)
            assert (getattr(address, "ipv4_mapped", None) or address).is_loopback, process.cmdline()[-8:]
