"""fleet-helper: the insides of fleet, fleet-pick, fleet-sweep and the shell completions. Not for scripts."""

import gc
import os
import sys

from fleet.setup import config
from fleet.system import errors, records

NOTHING = 3  # as an exit status: there was nothing to show


def pick(verb: str, *arguments: str) -> None:
    from fleet.views.picker import Picker  # noqa: PLC0415 - 24 ms

    picker = Picker(os.environ["FLEET_PICK"])
    if verb == "feed":
        from fleet.cmds import picker_feed  # noqa: PLC0415 - 20 ms

        picker_feed.run(picker, list(arguments))
    elif verb == "mark":
        picker.mark("".join(arguments))
    elif verb == "print":
        records.emit_all([*picker.chosen(arguments[0]), *picker.chosen_tasks(arguments[0])])
    elif verb == "key" and picker.takes_key(row := "".join(arguments[1:])):
        from fleet.cmds import picker_keys  # noqa: PLC0415 - 29 ms, for subprocess

        picker_keys.press(picker, key=arguments[0], row=row)


def complete(words: list[str]) -> None:
    from fleet.setup import completion  # noqa: PLC0415 - 28 ms, for click

    records.show(completion.offers(words))


def table(everything: bool) -> None:
    """The sessions and the backlog. In one process, which takes half the time of a pipe."""
    gc.disable()  # records have no cycles
    from fleet.backlog import overview  # noqa: PLC0415 - 12 ms together
    from fleet.sessions import everywhere  # noqa: PLC0415
    from fleet.views import formats  # noqa: PLC0415

    settings = config.load()
    sessions = list(everywhere.recent(settings, everything))
    tasks = overview.recent_tasks(settings, with_finished=False)
    if sessions or tasks:
        formats.show_fleet(settings, sessions, tasks, unfolded=everything)
    elif not errors.status:
        errors.fail(NOTHING)


def show_help() -> None:
    from fleet.cmds import manual  # noqa: PLC0415 - 20 ms

    records.show([manual.help_text()])


def refuse_verb(word: str) -> None:
    from fleet.cmds import manual  # noqa: PLC0415 - 20 ms

    raise manual.no_such_verb(word)


def judge() -> None:
    from fleet.cmds import step  # noqa: PLC0415 - 10 ms

    step.judge()


def main() -> None:
    sys.argv[0] = sys.argv[0].removesuffix("-helper")  # messages name the command that the person knows
    arguments = sys.argv[1:]
    if arguments[:2] == ["complete", "--"]:
        errors.run(lambda: complete(arguments[2:]))
    if arguments[:1] == ["table"]:
        errors.run(lambda: table(everything="--all" in arguments))
    if arguments == ["help"]:
        errors.run(show_help)
    if len(arguments) == 2 and arguments[0] == "no-such-verb":
        errors.run(lambda: refuse_verb(arguments[1]))
    if arguments == ["judge"]:
        errors.run(judge)
    if arguments and "FLEET_PICK" in os.environ:
        errors.run(lambda: pick(*arguments))
    errors.run(lambda: print(f"Usage: none. {__doc__}"))
