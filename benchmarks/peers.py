"""FORM and FeynGraph on the Gaussian jobs. Both come with the `bench` extra.

python peers.py form|feyngraph quartic|vector LEGS VERTICES    how many connected diagrams there are
python peers.py form wishart|norm K                            <tr (X X^T)^K> or <(z.z)^K>, in powers of n

Neither has a vertex with two index strands, so the vector action is two cubic vertices on an auxiliary line.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory


def diagrams_program(action: str, legs: int, vertices: int) -> str:
    vertex = "Vertex z,z,z,z:g^2;" if action == "quartic" else "Particle s,1; Vertex z,z,s:g;"
    side = "{" + ",".join("z" * (legs // 2)) + "}"
    return f"""
Model Action; Particle z,1; {vertex} EndModel;
Vector q1,...,q8,p1,...,p80;
Set Legs:q1,...,q8;
Set Lines:p1,...,p80;
Local F = diagrams_(Action,{side},{side},Legs,Lines,{vertices + 1 - legs // 2},0);
.sort
#$diagrams = termsin_(F);
#write "%$", $diagrams
"""


def moment_program(moment: str, power: int) -> str:
    """Mark one field, contract it with each of the others, and merge equal terms before the next."""
    steps = range(1, power + 1)
    if moment == "wishart":
        fields = [f"X(i{k},j{k})*X(i{k % power + 1},j{k})" for k in steps]
        sums, rule = [f"i{k},j{k}" for k in steps], "Marked(i?,j?)*X(ii?,jj?) = d_(i,ii)*d_(j,jj)"
    else:
        fields = [f"X(i{k})^2" for k in steps]
        sums, rule = [f"i{k}" for k in steps], "Marked(i?)*X(ii?) = d_(i,ii)"
    return f"""
Symbol n;
Dimension n;
CFunction X,Marked;
AutoDeclare Index i,j;
Local F = {"*".join(fields)};
Sum {",".join(sums)};
.sort
#do line=1,{power}
  id once X(?a) = Marked(?a);
  id all {rule};
  .sort
#enddo
Print;
"""


def form(job: str, *sizes: int) -> None:
    program = diagrams_program(job, *sizes) if job in ("quartic", "vector") else moment_program(job, *sizes)
    with TemporaryDirectory() as folder:
        Path(folder, "job.frm").write_text(f"Off statistics;{program}.end\n")
        subprocess.run([Path(sys.executable).with_name("form"), "-q", "job.frm"], cwd=folder, check=True)


def feyngraph(action: str, legs: int, vertices: int) -> None:
    from feyngraph import Model, generate_diagrams

    model = Model.empty()
    for code, name in enumerate("zs", 1):
        model.add_particle(name, name, 0, 1, code, name, name, "dashed", False)
    fields = list("zzzz" if action == "quartic" else "zzs")
    model.add_vertex("vertex", fields, [-1] * len(fields), {"g": 1})
    side = ["z"] * (legs // 2)
    print(len(generate_diagrams(side, side, vertices + 1 - legs // 2, model=model)))


if __name__ == "__main__":
    peer, job, *sizes = sys.argv[1:]
    {"form": form, "feyngraph": feyngraph}[peer](job, *map(int, sizes))
