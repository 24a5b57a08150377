"""``rlbook status``."""

import sys
from pathlib import Path

import tyro

from rlbook._cores import map_in_threads, notebooks_at_once
from rlbook.course.catalog import learner_sources
from rlbook.course.classroom.exports import claims_in, read_folder
from rlbook.course.classroom.marking import Marker, Result
from rlbook.course.grading.limits import Limits
from rlbook.course.grading.tally import tally
from rlbook.course.workspace import PRIVATE


def status(directory: Path = Path(), /) -> None:
    """Show your progress by lesson, and what to do next. It reads the notebooks as last saved.

    Args:
        directory: Your copy of the course.
    """
    directory = directory.expanduser().resolve()
    directory = directory.parent if directory.name == "lessons" else directory
    if not (directory / "lessons").is_dir():
        raise ValueError(f"{directory} has no lessons folder. Make a copy with: rlbook start DIR")
    sources = learner_sources(directory / "lessons")
    files = read_folder(directory / "lessons")
    claims, _ = claims_in(files, sources)
    marker = Marker(directory / PRIVATE / "grades", Limits(), sources.values())
    present = [source for source in sources.values() if source.name in claims]
    results = map_in_threads(
        lambda source: marker.mark(source, claims[source.name], files),
        present,
        notebooks_at_once(),
        unit="lesson",
        leave=False,
        delay=1,
    )
    for result in results:
        statuses = {name: verdict.status for name, verdict in result.verdicts.items()}
        line = f"not graded: {result.failure}" if result.failure else tally(statuses, "exercises")
        print(f"{result.source.name:{max(map(len, claims))}}  {line}")
        for note in result.notes:
            print(f"  {note}")
    print(f"\n{_next_step(results)}")
    if any(result.failure for result in results):
        sys.exit(1)


def _next_step(results: list[Result]) -> str:
    if not results:
        return "There is no lesson here yet. Add them with: rlbook start ."
    unfinished = [r for r in results if not all(v.passed for v in r.verdicts.values())]
    # A lesson that has been begun comes before one that was skipped.
    begun = [r for r in unfinished if {v.status for v in r.verdicts.values()} != {"not attempted"}]
    for result in begun or unfinished:
        name, verdict = next(item for item in result.verdicts.items() if not item[1].passed)
        if verdict.status == "wrong":
            return f"Next: mend {name} in lessons/{result.file}.\n\n{verdict.message}"
        return f"Next: {name} in lessons/{result.file}."
    return "Every exercise that was graded passes."


def main(arguments: list[str]) -> None:
    tyro.cli(status, args=arguments, prog="rlbook status")
