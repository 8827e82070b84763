"""No input, stream or environment gives a traceback, whatever the command."""

import copy
import json
import re
import subprocess
import sys

import click
import pytest
from lab import ROOT, parse
from made_up import ID, reply, user

from fleet.setup import completion, verbs
from fleet.system import errors

NEEDED = {"send": ["-m", "x"], "wait": ["--until", "gone"], "goal": ["--goal", "x"], "schedule": ["--at", "2d"]}
NEEDED |= {"queue": ["--cancel"], "install": ["--dry-run"], "selftest": ["tmux"]}
CRASH = "Traceback|of its own|Exception ignored"
FULL = ["full"] if sys.platform == "linux" else []
ODD_VALUES = [None, True, 10**400, float("nan"), "", "x\0y", "\ud83d", "9999-99-99T99:99:99Z", [[1]], {"a": 1}]


@pytest.fixture
def run_all(history):
    """Runs cases through forked.py, and sees that none crashes. There is one dead session, and none can start."""
    history.write(user("go"), reply())
    for name in "claude", "tmux", "fzf":
        history.lab.program(name, "exit 127")

    def run(cases):
        child = history.lab.popen([sys.executable, ROOT / "test/forked.py"], stdin=subprocess.PIPE)
        done = parse(child.communicate(json.dumps(cases))[0])
        assert len(done) == len(cases)
        crashed = [one for one in done if re.search(CRASH, one["said"]) or one["status"] not in (0, 1, 2, 130)]
        assert not crashed, ([(one["argv"], one["said"][-300:]) for one in crashed[:5]], history.lab.faults()[:1])
        return done

    return run


def case(verb, *arguments, **fields):
    stdin = json.dumps({"id": ID}) + "\n"
    return {"argv": [f"fleet-{verb}", *NEEDED.get(verb, []), *arguments], "stdin": stdin} | fields


def choosers():
    """The verbs that take sessions or tasks from a pipe."""
    named = {verb: {parameter.name for parameter in completion.parameters_of(verb)} for verb in verbs.ALL}
    return [verb for verb in verbs.ALL if named[verb] & {"words", "task_words"} and verb != "watch"]


def test_every_command_in_the_worst_of_surroundings(run_all, bare):
    (bare.tmp / "a file").touch()
    closed = dict.fromkeys(("stdin", "stdout", "stderr"), "closed")
    surroundings = [{"streams": closed}, *({"streams": {"stdout": how}} for how in ["left", *FULL])]
    surroundings += [{"cwd": "deleted", "env": {"COLUMNS": "9" * 30}}, {"env": {"HOME": f"{bare.tmp}/a file"}}]
    cases = [*map(case, verbs.ALL), {"argv": ["fleet", "--all"]}, {"argv": ["fleet", "sned"]}]
    run_all([one | around for one in cases for around in surroundings])


def test_help_for_a_reader_that_has_left_is_a_quiet_end(run_all):
    in_python = [name for name in completion.commands() if not (ROOT / "bin" / name).exists()]
    done = run_all([{"argv": [name, "--help"], "streams": {"stdout": "left"}} for name in ["fleet", *in_python]])
    assert {(one["status"], one["said"]) for one in done} == {(0, "")}


def test_each_failure_of_the_surroundings_is_named(run_all):
    cases = {"the working directory has been deleted\nTry: cd": case("scan", "--dir", ".", cwd="deleted")}
    cases["HOME is not set to an absolute path"] = case("scan", env={"HOME": "nowhere"})
    folder = {"FLEET_SCAN_CONFIG_DIRS": json.dumps(["/a\0"])}
    cases["a path or a command cannot hold a NUL character"] = case("scan", env=folder)
    if FULL:
        cases["cannot write to stdout: No space left on device"] = case("scan", "--all", streams={"stdout": "full"})
    done = run_all(list(cases.values()))
    assert [(one["status"], one["said"]) for one in done] == [(1, f"fleet-scan: {said}\n") for said in cases]


def test_a_message_that_cannot_be_written_keeps_its_status(run_all):
    streams = [{"stderr": how} for how in ["closed", "left", *FULL]]
    done = run_all([case("scan", word, streams=spoilt) for spoilt in streams for word in ("--nope", "nobody")])
    assert [one["status"] for one in done] == [2, 1] * len(streams)


def test_bytes_that_are_not_utf8_are_refused_in_every_option_but_a_path(run_all):
    # Those two skip click, and just find nothing of that name.
    cases = [case(verb, "a\udcff") for verb in choosers() if verb not in ("oracle", "diff")]
    for verb in verbs.ALL:
        options = [one for one in completion.parameters_of(verb) if isinstance(one, click.Option)]
        texts = [option for option in options if option.type is click.STRING and not option.is_flag]
        cases += [case(verb, f"{option.opts[-1]}=a\udcff") for option in texts]
    assert [one["argv"] for one in run_all(cases) if one["status"] != 2] == []
    assert run_all([case("scan", "--dir", "a\udcff")])[0]["status"] == 0


def test_huge_numbers(run_all):
    options = [(verb, option) for verb in verbs.ALL for option in completion.parameters_of(verb)]
    numeric = [(verb, one) for verb, one in options if one.callback and not one.is_eager or "int" in one.type.name]
    run_all([case(verb, f"{option.opts[-1]}={'9' * 400}") for verb, option in numeric])


def test_ids_that_no_session_can_have(run_all):
    stdin = "".join(json.dumps({"id": odd}) + "\n" for odd in ("a\0b", "\ud83d", "../" * 2000, 7, ["x"]))
    stdin += '{"id": "\udcff"}\n' + "[" * 100_000 + "\n" + '{"id": ' + "9" * 5000 + "}\n"
    done = run_all([case(verb, stdin=stdin) for verb in choosers()])
    assert {one["status"] for one in done if one["argv"][0] in ("fleet-send", "fleet-show")} == {1}


def places(value, path=()):
    """The path to each value in a record."""
    inside = value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    for key, item in inside:
        yield (*path, key)
        yield from places(item, (*path, key))


def with_value(record, path, value):
    part = whole = copy.deepcopy(record)
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    return whole


def test_any_field_of_any_record_may_have_any_type(run_all, bare):
    records = [*bare.records("fleet-demo"), *bare.records("fleet-schedule", ID, "--at", "2d")]
    records += [*bare.records("fleet-jobs"), *bare.records("fleet-log")]
    # Each field of each kind of record once.
    fields = {(*sorted(record), path): (record, path) for record in records for path in places(record)}.values()
    cases = []
    for odd in ODD_VALUES:
        spoilt = [with_value({**one, "id": f"{n:08}"}, path, odd) for n, (one, path) in enumerate(fields)]
        stdin = "".join(json.dumps(record) + "\n" for record in spoilt)
        demos = "".join(json.dumps(record) + "\n" for record in spoilt if record.get("demo") and not record.get("host"))
        cases += [case(verb, stdin=stdin) for verb in ("fmt", "state")]
        cases.append(case("show", stdin=demos))
    done = run_all(cases)
    assert all(re.search(r"line \d+: ", one["said"]) for one in done if one["argv"] == ["fleet-fmt"])


def test_a_fault_of_fleets_own_is_one_message_and_a_logged_traceback(bare, capsys, monkeypatch):
    monkeypatch.setattr(errors, "status", 0)
    errors.report(KeyError("x"))
    assert (
        "a fault of its own: KeyError('x')\nTry: tail -n 40 ~/.local/state/fleet/sweep.log" in capsys.readouterr().err
    )
    assert (errors.status, "KeyError: 'x'" in (bare.home / ".local/state/fleet/sweep.log").read_text()) == (1, True)


def test_an_interrupt_during_the_imports_gives_no_traceback(bare):
    (bare.tmp / "click.py").write_text("import signal\nsignal.raise_signal(signal.SIGINT)\n")
    assert bare.run("fleet-doctor", env={"PYTHONPATH": str(bare.tmp)}, status=-2).stderr == ""
