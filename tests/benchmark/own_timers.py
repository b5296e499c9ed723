#!/usr/bin/env python3
"""Sets what `record --profile` finds in LAMMPS and GROMACS beside their own timing tables.

usage: own_timers.py PERFVAULT [FOLDER [STEPS]]

It needs Debian's lammps, gromacs and openmpi-bin, and two idle cores, since the programs' timers also count the
time that they wait for one. FOLDER keeps the inputs, the logs and the store.
"""
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "-np", "2"]

# In both systems the matter fills three quarters of the box, so one rank has about twice the work of the other.
LAMMPS_INPUT = """units lj
processors 2 1 1
lattice fcc 0.8442
region box block 0 32 0 10 0 10
create_box 1 box
region part block 0 24 0 10 0 10
create_atoms 1 region part
mass 1 1.0
velocity all create 0.5 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neigh_modify delay 0 every 20 check no
fix 1 all nve
run ${steps}
"""
TOPOLOGY = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""
PARAMETERS = """dt = 0.001
coulombtype = reaction-field
gen-vel = yes
gen-seed = 1
"""


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed: {done.stderr}")
    return done.stdout


def rows(*arguments):
    return json.loads(run(perfvault, *arguments, "--format", "json"))


def record(application, *command):
    run(perfvault, "record", "--profile", "--app", application, "--", *MPIRUN, *command)


def seconds_by_rank(application, function):
    return [row["s"] for row in rows("sql", f"""
        select total(inclusive) as s from measurement m join event e on e.id = event_id
        where trial_id = (select max(id) from trial where application = '{application}')
          and metric = 'real_time' and short_name glob '{function}' group by thread_id""")]


def mean(values):
    return sum(values) / len(values)


def compare(what, own, found):
    print(f"  {what:<44}{own:>10.3f}{found:>11.3f}")


def compare_loop(application, loop, own_seconds, own_mpi_share, own_balance):
    """The programs time their loop of steps, so the start and the end are left out here too."""
    point = rows("scaling", application, "--last", "1", "--within", loop)[0]
    whole = mean(seconds_by_rank(application, loop))
    compare("Seconds in the loop of steps", own_seconds, whole)
    compare("MPI's share of the loop", own_mpi_share, 1 - point["parallel_efficiency"] * point["runtime_s"] / whole)
    compare("Load balance", own_balance, point["load_balance"])


def lammps():
    Path("in.lj").write_text(LAMMPS_INPUT)
    record("lammps", "lmp", "-in", "in.lj", "-var", "steps", steps)
    log = Path("log.lammps").read_text()
    loop = float(re.search(r"Loop time of (\S+)", log)[1])
    average, most = {}, {}
    for section, mean_s, max_s in re.findall(r"^(\w+) *\| *\S+ *\| *([\d.e-]+) *\| *([\d.e-]+)", log, re.MULTILINE):
        average[section], most[section] = float(mean_s), float(max_s)
    work = ["Pair", "Neigh", "Modify"]
    compare_loop("lammps", "LAMMPS_NS::Verlet::run", loop, average["Comm"] / loop,
                 sum(average[section] for section in work) / sum(most[section] for section in work))
    pair = seconds_by_rank("lammps", "LAMMPS_NS::PairLJCut::compute")
    compare("Seconds in pair forces, mean", average["Pair"], mean(pair))
    compare("Seconds in pair forces, slower rank", most["Pair"], max(pair))


def gromacs():
    Path("topol.top").write_text(TOPOLOGY)
    Path("grompp.mdp").write_text(PARAMETERS)
    run(*shlex.split("gmx solvate -cs spc216.gro -box 5.58618 3.72412 3.72412 -o water.gro -p topol.top"))
    run(*shlex.split("gmx editconf -f water.gro -box 7.5 3.72412 3.72412 -noc -o conf.gro"))
    run(*shlex.split("gmx grompp -maxwarn 3"))
    record("gromacs", *shlex.split("gmx_mpi mdrun -ntomp 1 -dlb no -dd 2 1 1 -noconfout -nsteps"), steps)
    log = Path("md.log").read_text()

    def timer(name):
        table = log[log.index("T I M E   A C C O U N T I N G"):]
        return float(re.search(rf"^ {re.escape(name)} +(?:\d+ +){{0,3}}(\d+\.\d+) ", table, re.MULTILINE)[1])

    waits = timer("Comm. coord.") + timer("Wait + Comm. F") + timer("Comm. energies")
    imbalance = float(re.search(r"Average load imbalance: ([\d.]+)%", log)[1]) / 100
    compare_loop("gromacs", "gmx::LegacySimulator::do_md", timer("Total"), waits / timer("Total"), 1 / (1 + imbalance))
    compare("Seconds in forces, mean", timer("Force"), mean(seconds_by_rank("gromacs", "*::dispatchNonbondedKernel")))


if not 2 <= len(sys.argv) <= 4:
    sys.exit(__doc__)
perfvault = os.path.abspath(sys.argv[1])
steps = sys.argv[3] if len(sys.argv) > 3 else "3000"
with tempfile.TemporaryDirectory() as scratch:
    folder = sys.argv[2] if len(sys.argv) > 2 else scratch
    os.makedirs(folder, exist_ok=True)
    os.chdir(folder)
    os.environ.update(PERFVAULT_DB=os.path.abspath("perfvault.db"), GMX_MAXBACKUP="-1")
    for case in (lammps, gromacs):
        print(f"{case.__name__:<46}{'its own':>10}{'perfvault':>11}", flush=True)
        case()
