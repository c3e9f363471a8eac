"""Figures: a first SVG as a whole process, and the cost of each diagram on a long sheet.

Run by itself with a suffix and a number of diagrams, it draws that sheet and prints what each diagram took.
"""

import resource
import sys
import time

from harness import Job

QUARTIC = "g sum[x](z[x]^4)/24"
SHEET = 500
TARGET_MILLISECONDS = 5


def sheet_job(name: str, suffix: str, count: int = SHEET, family: str = "quartic") -> Job:
    return Job(name, f'python "$BENCHMARKS/figures.py" {suffix} {count} {family}', show_output=True)


JOBS = [
    Job("a small question with an SVG", 'wickery expand "<sum[i](z[i,a]^2)^3>" -o moment.svg', 1),
    Job("the V8 recursion with an SVG", "wickery recursion V8 -o v8.svg"),
    *(
        sheet_job(f"{SHEET} quartic diagrams as {kind}", kind)
        for kind in ("svg", "pdf", "tex", "html", "png")
    ),
    sheet_job(f"{SHEET} network diagrams as svg", "svg", family="network"),
    *(sheet_job(f"{count:,} quartic diagrams as svg", "svg", count) for count in (2 * SHEET, 8 * SHEET)),
]


def megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def draw_sheet(suffix: str, count: int, family: str) -> None:
    """The CPU time covers each diagram's graph, algebra, layout and typesetting, and the writing of the file."""
    import wickery as wk

    if family == "quartic":
        expansion = wk.expand("<z[a] z[b]>", action=QUARTIC, vertices=6 if count <= 1000 else 7)
    else:
        expansion = wk.recursion("V8", order=5)
    expansion.diagrams[0].save(f"first.{suffix}")  # the diagrams are found, and the libraries are loaded
    before, started = megabytes(), time.process_time()
    expansion.save(f"sheet.{suffix}", select=range(1, count + 1))
    milliseconds = 1000 * (time.process_time() - started) / count
    kilobytes = 1024 * (megabytes() - before) / count
    print(f"{milliseconds:.1f} ms (target {TARGET_MILLISECONDS}) and {kilobytes:.0f} kB a diagram")


if __name__ == "__main__":
    draw_sheet(sys.argv[1], int(sys.argv[2]), sys.argv[3])
