"""What every command shares: options, outputs, messages, progress and Ctrl-C."""

import io
import json
import os
import pty
import signal
import subprocess
import sys
from datetime import date

import numpy as np
import polars as pl
import pytest

from graphage import progress
from graphage.cli import main, output, terminal

EDGES = "from;to;day\na;b;1\na;b;2\nb;[bold]c;3\nx;y;4\nb;d;9\n"
QUICK = ["--method", "degree", "--ignore-times"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edges.csv").write_text(EDGES)

    def run(*arguments):
        code = main(arguments)
        return code, *capsys.readouterr()

    return run


def python(script, **options):
    return subprocess.Popen([sys.executable, "-c", script], **options)


def test_standard_input_and_selections(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(EDGES.encode())))
    selections = ["--since", "-1", "--until", "4", "--first-contacts", "--largest-component"]
    code, table, summary = run("date", "-", *QUICK, *selections, "-o", "-")
    assert code == 0
    assert [line.split("\t")[:2] for line in table.splitlines()] == [
        ["source", "target"],
        ["a", "b"],
        ["b", "[bold]c"],
    ]
    assert "Keeping first contacts removed 1 of 4 edges" in summary


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["absent.csv"], 1, "absent.csv does not exist"),
        (["edges.csv", "--source", "[red]x"], 1, "no column '[red]x'"),
        (["edges.csv", "-o", "./edges.csv"], 1, "would replace the input"),
        (["absent.csv", "-o", "ranks.doc"], 1, "end it in .csv"),
        (["absent.csv", "-o", "no/ranks.csv"], 1, "folder does not exist"),
        (["edges.csv", "-o", "a.csv", "--nodes", "a.csv"], 1, "both named"),
        (["edges.csv", "--sorce", "x"], 2, "--source"),
        (["edges.csv", "--seed", "x"], 2, "--seed"),
        ([], 2, "graphage date --help"),
    ],
)
def test_a_mistake_gives_a_line_or_two(run, tmp_path, arguments, code, message):
    result = run("date", *arguments)
    assert result[:2] == (code, "")
    assert message in result[2]
    assert len(result[2].splitlines()) <= 2
    assert [path.read_text() for path in tmp_path.iterdir()] == [EDGES]


def test_the_other_files_are_read_as_the_first_is(run, tmp_path):
    rows = "kto;komu;jak;day\nMichał;Anna;x;01/02/2020\nAnna;Oleg;y;01/03/2020\n"
    texts = {"all": rows + "Oleg;Jula;z;\n", "first": rows, "people": "id,sex\nMichał,m\n"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text, "cp1250")
    (tmp_path / "plain").write_text("source,target\nMichał,Anna\n", "utf-8")
    given = ["all", "--source", "kto", "--target", "komu", "--encoding", "cp1250"]
    given += ["--date-format", "%d/%m/%Y", "--node-data", "people", "--method", "pretrained"]
    assert "includes the 2 starting" in run("date", *given, "--start", "first")[2]
    assert "includes the 1 starting" in run("date", *given, "--start", "plain")[2]
    assert "similar network" in run("date", *given, "--like", "first")[2]
    assert "would replace the input" in run("date", *given, "-o", "people")[2]


def test_a_link_to_the_input_is_the_input(run, tmp_path):
    os.link(tmp_path / "edges.csv", tmp_path / "link.csv")
    assert "would replace the input" in run("date", "edges.csv", "-o", "link.csv")[2]


@pytest.mark.parametrize(
    ("error", "message"),
    [(MemoryError(), "Out of memory"), (OSError(28, "No space left", "a.csv"), "a.csv: No space")],
)
def test_the_machines_limits_give_no_traceback(run, monkeypatch, error, message):
    def fail(_):
        raise error

    monkeypatch.setattr("graphage.cli.options.Input.load", fail)
    code, _, said = run("date", "edges.csv")
    assert (code, message in said) == (1, True)


def test_json_is_strict_and_labels_cannot_steer_the_terminal(capsys):
    frame = pl.DataFrame({"day": [date(2020, 1, 2)]})
    output.emit_json({"a": np.array([1, np.nan]), "b": np.int64(2), "c": frame})
    output.say("\x1b[2Jé")
    printed, said = capsys.readouterr()
    assert json.loads(printed) == {"a": [1, None], "b": 2, "c": [{"day": "2020-01-02"}]}
    assert said == "\\x1b[2Jé\n"


def test_help_and_version_import_nothing_heavy():
    script = (
        "import sys; from graphage.cli import main;"
        "codes = [main(['--help']), main(['date', '--help']), main(['--version'])];"
        "sys.exit(any(codes) or bool({'numpy', 'polars', 'numba', 'scipy'} & set(sys.modules)))"
    )
    assert python(script, stdout=subprocess.DEVNULL).wait() == 0


def test_a_closed_pipe_is_quiet():
    script = "from graphage.cli import main; raise SystemExit(main(['--version']))"
    reader, writer = os.pipe()
    os.close(reader)
    with python(script, stdout=writer, stderr=subprocess.PIPE) as process:
        os.close(writer)
        assert process.stderr.read() == b""


def test_ctrl_c_leaves_no_partial_file(tmp_path):
    script = """
import threading, time
from graphage.cli.terminal import interruptible
from graphage.io.destinations import replacing
threading.Thread(target=time.sleep, args=[60]).start()
with interruptible(), replacing("ranks.csv"):
    print("writing", flush=True)
    time.sleep(60)
"""
    with python(script, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert len(list(tmp_path.iterdir())) == 1
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
    assert not list(tmp_path.iterdir())


def test_progress_and_compiling_show_only_on_a_terminal(monkeypatch, capsys):
    import numba

    def work():
        with terminal.showing_progress(), progress.job("Sampling [b]") as update:
            numba.njit(lambda: 1)()
            update(0.5)

    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    work()
    assert capsys.readouterr().err == ""
    reader, writer = pty.openpty()
    with open(writer, "w") as screen, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", screen)
        work()
        screen.flush()
        shown = os.read(reader, 10**6).decode()
    os.close(reader)
    assert "Sampling [b]" in shown
    assert shown.count("Compiling") == 1


def test_suggest_says_why_it_names_nothing(run):
    assert "none to suggest" in run("date", "edges.csv", "--suggest", "2")[2]
