import subprocess
import sys

import pytest

from rlbook.cli import main
from rlbook.course import open_lesson, session, workspace
from rlbook.course.catalog import CONTENT, Source, lesson_names


def test_a_second_start_adds_what_is_missing_and_overwrites_nothing(tmp_path, capsys):
    main(["start", str(tmp_path / "a" / "b")])
    first, second, *_ = notebooks = sorted((tmp_path / "a" / "b" / "lessons").iterdir())
    assert [path.stem for path in notebooks] == lesson_names()
    original = second.read_bytes()
    first.write_text("my work")
    second.unlink()
    main(["start", str(tmp_path / "a" / "b")])
    assert (first.read_text(), second.read_bytes()) == ("my work", original)
    assert "Added 1 lesson to" in capsys.readouterr().out


def test_an_update_brings_the_new_stored_run_and_keeps_the_old_one_whole(tmp_path, capsys):
    def files(folder):
        return {file.name: file.read_bytes() for file in (folder / "pong").iterdir()}

    command = ["start", str(tmp_path), "--lessons", "18"]
    main(command)
    (tmp_path / "figures" / "pong" / "log.json").write_text("an earlier run")
    old = files(tmp_path / "figures")
    main(command)
    assert files(tmp_path / "figures") == old
    main([*command, "--update"])
    main([*command, "--update"])
    assert files(tmp_path / "figures") == files(CONTENT / "figures")
    (kept,) = (tmp_path / "earlier").iterdir()
    assert files(kept) == old
    assert capsys.readouterr().out.count(str(kept)) == 1


@pytest.mark.parametrize(("target", "words"), [(".", "course's source"), ("LICENSE", "is a file")])
def test_a_bad_target_is_refused(target, words):
    with pytest.raises(SystemExit, match=words):
        main(["start", str(CONTENT / target)])


def test_importing_and_asking_for_help_load_no_framework():
    program = (
        "import sys, contextlib, rlbook, rlbook.cli, rlbook.pytest_plugin\n"
        "with contextlib.suppress(SystemExit): rlbook.cli.main(['--help'])\n"
        "sys.exit(bool({'jax', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


def test_a_notebook_says_when_its_lesson_has_been_revised(tmp_path, monkeypatch):
    shown = []
    monkeypatch.setattr(session, "display", lambda bundle, **_: shown.append(bundle["text/plain"]))
    monkeypatch.setenv("XLA_FLAGS", "")  # or opening a lesson would set it for later tests
    workspace.copy_course(tmp_path, [Source("04_gridworld")], solutions=False)
    monkeypatch.chdir(tmp_path / "lessons")
    open_lesson("04_gridworld")
    assert shown == []
    given = tmp_path / workspace.PRIVATE / "as_given" / "04_gridworld.json"
    given.write_bytes(given.read_bytes().replace(b"reward", b"prize"))
    open_lesson("04_gridworld")
    assert "rlbook start . --update" in shown.pop()
    workspace.copy_course(tmp_path, [Source("04_gridworld")], update=True)
    open_lesson("04_gridworld")
    assert shown == []
