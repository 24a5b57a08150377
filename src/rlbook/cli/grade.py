"""``rlbook grade``."""

import sys
from pathlib import Path

import tyro

from rlbook import _validate
from rlbook._cores import core_count, map_in_threads
from rlbook.course.catalog import choose, instructor_sources
from rlbook.course.classroom.exports import read_export
from rlbook.course.classroom.gradebook import Gradebook, Row
from rlbook.course.classroom.marking import Marker
from rlbook.course.classroom.roster import read_roster
from rlbook.course.classroom.students import Student, gather
from rlbook.course.grading.limits import Limits


def grade(
    submissions: Path,
    /,
    *,
    out: Path,
    lessons: tuple[str, ...] = (),
    roster: Path | None = None,
    exercises: Path | None = None,
    jobs: int | None = None,
    answer_timeout: float = Limits.seconds,
    memory: float = Limits.gigabytes,
) -> None:
    """Grade a class. This runs the students' code, and is not a sandbox.

    Args:
        submissions: A folder or a zip, with one folder or notebook for each student.
        out: The CSV to write. Feedback goes in a folder beside it.
        lessons: Grade these, by number (7), range (0-3) or name; by default, all that anyone sent.
        roster: A CSV with a column of student ids and one of names.
        exercises: The folder of your own assignments.
        jobs: Notebooks graded at once; by default one for each core.
        answer_timeout: Seconds allowed for each answer, and each statement that a student added.
        memory: Gigabytes allowed for each notebook.
    """
    limits = Limits(
        _validate.positive("--answer-timeout", answer_timeout),
        _validate.positive("--memory", memory),
    )
    jobs = _validate.count("--jobs", core_count() if jobs is None else jobs)
    sources = instructor_sources(exercises)
    chosen = choose(sources, lessons)
    enrolled = read_roster(roster) if roster else None
    gradebook = Gradebook(out, protected=[submissions, *filter(None, [roster])])
    students = gather(read_export(submissions), sources, enrolled, default_name=submissions.stem)
    chosen = chosen or choose(sources, {name for student in students for name in student.claims})
    if not chosen:
        hint = "" if exercises else " For assignments of your own, pass --exercises."
        raise ValueError(f"no notebook in {submissions} opens a lesson of the course.{hint}")
    marker = Marker(gradebook.folder / ".graded", limits, chosen)

    def grade_one(student: Student) -> Row:
        results = [marker.mark(s, student.claims.get(s.name, []), student.files) for s in chosen]
        return gradebook.record(student, results)

    try:
        rows = map_in_threads(grade_one, students, jobs, unit="student")
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to carry on from here.", file=sys.stderr)
        sys.exit(130)
    gradebook.close(rows, chosen)

    print(f"Graded {', '.join(source.name for source in chosen)}.")
    print(f"Ran {marker.runs} notebooks. Any others had been graded as they are.")
    for row in rows:
        for note in row.notes:
            print(f"{row.student}: {note}")
    print(f"Wrote {out} and {gradebook.folder / 'summary.html'}")
    if failed := sum(row.failed for row in rows):
        sys.exit(f"The grader failed for {failed} of the students. Their scores are left blank.")


def main(arguments: list[str]) -> None:
    tyro.cli(grade, args=arguments, prog="rlbook grade")
