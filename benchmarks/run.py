"""Time Wickery and its peers as whole processes, and print a Markdown table for each area.

python benchmarks/run.py                    everything
python benchmarks/run.py gaussian network   some areas
python benchmarks/run.py --only V12         the jobs whose names hold this text
"""

import argparse
import compileall
import os
import shutil
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import FOLDER, Job, Timing, timed

AREAS = ["gaussian", "network", "figures", "evaluation", "sampling", "learning"]
LONG = 8  # seconds, after which a command is not repeated


def best(command: str, folder: Path, repeats: int) -> Timing:
    runs = [timed(command, folder)]
    while len(runs) < repeats and sum(run.seconds for run in runs) < LONG:
        runs.append(timed(command, folder))
    return min(runs)


def row(job: Job, folder: Path, repeats: int) -> str:
    ours = best(job.command, folder, repeats)
    if job.peers and job.target_seconds is None:
        ours = min(ours, timed(job.command, folder))  # the first run may have had to compile
    peers = {name: best(command, folder, repeats) for name, command in job.peers.items()}
    for name, peer in peers.items():
        if job.agree and not job.agree(ours.output, name, peer.output):
            sys.exit(f"{job.name}: Wickery and {name} disagree.")
    fastest = min((peer.seconds for peer in peers.values()), default=None)
    target = job.target_seconds or (fastest and fastest / 2)
    met = (not target or ours.seconds <= target) and ours.megabytes <= (
        job.target_megabytes or ours.megabytes
    )
    cells = [
        job.name,
        f"{ours.seconds:.2f}",
        f"{ours.megabytes:.0f}",
        ", ".join(f"{name} {peer.seconds:.2f} s, {peer.megabytes:.0f} MB" for name, peer in peers.items()),
        f"{ours.seconds / fastest:.2f}" if fastest else "",
        f"{target:.3g} s, {'met' if met else '**missed**'}" if target else "",
    ]
    if job.show_output:
        print(ours.output, file=sys.stderr)
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("areas", nargs="*", default=AREAS, help=", ".join(AREAS))
    parser.add_argument("--only", default="")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for package in "wickery", "wickery_render":
        compileall.compile_dir(Path(find_spec(package).origin).parent, quiet=1)
    with TemporaryDirectory() as scratch:
        shutil.copytree(FOLDER.parent / "gallery" / "data", Path(scratch, "data"))
        for area in options.areas:
            print(f"\n## {area}\n\n| job | seconds | MB | peers | ratio | target |\n|{' --- |' * 6}")
            for job in import_module(area).JOBS:
                if options.only in job.name:
                    print(row(job, Path(scratch), options.repeats), flush=True)


if __name__ == "__main__":
    main()
