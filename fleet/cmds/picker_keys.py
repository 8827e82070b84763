"""What each key of the picker does. It asks on the terminal, and runs the same commands that a person would."""

import json
import os
import subprocess
from contextlib import suppress
from functools import cache

from fleet.agents.claude import tools
from fleet.model.event import Result
from fleet.model.gate import Question
from fleet.model.rules import answers
from fleet.system import paths, programs, records, text
from fleet.views import backlog, table
from fleet.views.picker import Picker

TERMINAL = "/dev/tty"
AT_ONCE = {"r": ["send", "--again", "--resume"], "p": ["stop"], "d": ["hide"]}
ABOUT_A_GOAL = {
    "Done when": "--done-when",
    "Rubric": "--rubric",
    "Check command": "--check",
    "Protected paths, as one pattern": "--protect",
    "Token budget": "--budget",
    "Most cycles": "--max-cycles",
}


@cache
def turn_page() -> None:
    """Once for each key, so that its question does not stand under an earlier request. That scrolls away."""
    with open(TERMINAL, "w") as screen:
        print("\n" * os.get_terminal_size(screen.fileno()).lines, end="\x1b[H", file=screen)


def ask(question: str) -> str:
    """Raises EOFError at Ctrl-D."""
    turn_page()
    with open(TERMINAL, "w") as screen, open(TERMINAL, errors="replace") as keyboard:
        print(question, end=" ", file=screen, flush=True)
        line = keyboard.readline()
    if not line.endswith("\n"):
        raise EOFError
    return line.removesuffix("\n")


def confirm(question: str) -> bool:
    return ask(f"{question} [y/N]").lower().startswith("y")


def ask_option(question: str, flag: str) -> list[str]:
    answer = ask(question)
    return [f"{flag}={answer}"] if answer else []


def ask_for_answer(question: Question, prompt: str) -> str:
    """Until it is one that cannot be misread, or none."""
    picks = "options' numbers, such as 1,3" if question.several else "an option's number"
    typed = ask(f"Type {picks}, or your own text.\n{prompt}").strip()
    while True:
        try:
            answers.meaning(question, typed)
        except ValueError as error:
            typed = ask(f"✗ {text.line(str(error))}\n{prompt}").strip()
        else:
            return typed


def page(content: bytes, less: str) -> bool:
    turn_page()
    with open(TERMINAL, "wb") as screen:
        pager, env = os.environ.get("PAGER") or "less", {**os.environ, "LESS": less}
        return subprocess.run(pager, shell=True, input=content, stdout=screen, env=env).returncode == 0


class Keys:
    def __init__(self, picker: Picker, row: str) -> None:
        self.picker, self.row = picker, row
        self.chosen, self.tasks = picker.chosen(row), picker.chosen_tasks(row)
        self.names = ", ".join([*map(table.name_of, self.chosen), *map(backlog.name_of, self.tasks)])
        self.piped = b"".join(map(records.encode, [*self.chosen, *self.tasks]))

    def run(self, verb: str, *arguments: str, messages: int | None = subprocess.STDOUT) -> bytes:
        argv = [programs.sibling(f"fleet-{verb}"), *arguments]
        return subprocess.run(argv, input=self.piped, stdout=subprocess.PIPE, stderr=messages).stdout

    def diff(self) -> None:
        """Its pager stays open on a short one, which fzf would cover at once."""
        argv, env = [programs.sibling("fleet-diff")], {**os.environ, "LESS": f"{os.environ.get('LESS', '')} -R -+F"}
        with open(TERMINAL, "wb") as screen:
            self.tell(subprocess.run(argv, input=self.piped, stdout=screen, stderr=subprocess.PIPE, env=env).stderr)

    def land(self) -> None:
        if confirm(f"Land {self.names}?"):
            with open(TERMINAL, "w") as screen:
                print("The checks are running.", file=screen)
            self.act("land")

    def tell(self, printed: bytes) -> None:
        """Results, and any message that a command wrote in place of one."""
        lines = [line for line in printed.decode(errors="replace").split("\n") if line.strip()]
        results: list[Result] = [json.loads(line) for line in lines if line.startswith("{")]
        if results:
            self.picker.tell(results)
        if messages := [line for line in lines if not line.startswith("{")]:
            self.picker.say(f"✗ {messages[-1]}", ok=False)

    def act(self, verb: str, *arguments: str) -> None:
        with self.picker.acting_on(self.row):
            self.tell(self.run(verb, *arguments))

    def prompt_file(self, prompt: str) -> str:
        """As an option. The picker's folder is private, which a process's arguments are not."""
        path = f"{os.environ['FLEET_PICK']}/prompt"
        paths.replace(path, prompt.encode(), durable=False)
        return f"--file={path}"

    def approve(self) -> None:
        """At once only what the preview has shown whole."""
        unseen = "".join(f"{line}\n" for line in self.picker.unseen(self.chosen))
        if not unseen:
            self.act("approve")
            return
        if not page(unseen.encode(errors="replace"), "-FRX"):
            return
        questions = next(filter(None, (tools.asked(one["gate"]) for one in self.chosen if one["gate"])), [])
        if questions and len(self.chosen) > 1:
            self.picker.say("✗ A question is answered by itself: mark only that session.", ok=False)
        elif questions:
            self.answer(questions)
        elif confirm("Approve?"):
            self.act("approve")

    def answer(self, questions: list[Question]) -> None:
        options = []
        for number, question in enumerate(questions, 1):
            typed = ask_for_answer(question, f"Answer {number} of {len(questions)}:")
            if not typed:
                return
            options.append(f"--answer={typed}")
        self.act("approve", *options)

    def deny(self) -> None:
        asked = "".join(f"{text.line(session['reason'])}\n" for session in self.chosen)
        question = f"{asked}Deny {self.names}. What should it do instead (optional):"
        self.act("deny", *ask_option(question, "--message"))

    def spawn(self) -> None:
        if self.picker.demo:
            self.picker.say("✗ The demo starts no sessions.", ok=False)
            return
        options = ask_option("Name (optional):", "--name")
        if task := ask("Task (optional):"):
            options.append(self.prompt_file(task))
        if goal := ask_option("Goal (optional):", "--goal"):
            options += goal
            for question, flag in ABOUT_A_GOAL.items():
                options += ask_option(f"{question} (optional):", flag)
            if confirm("Drive it?"):
                options.append("--drive")
        options += ask_option(f"Directory [{os.getcwd()}]:", "--dir")
        if confirm("In a new worktree?"):
            options.append("--worktree")
        self.act("spawn", *options)

    def press(self, key: str) -> None:
        if key == "n":
            self.spawn()
        elif not self.piped:
            return
        elif key == "v":
            self.diff()
        elif key == "L":
            self.land()
        elif key == "k" and not self.chosen:
            if confirm(f"Cancel {self.names}?"):
                self.act("queue", "--cancel")
        elif key == "r" and not self.chosen:
            self.act("queue", "--retry")
        elif key in AT_ONCE:
            self.act(*AT_ONCE[key])
        elif key == "enter":
            self.tell(self.run("attach", messages=None))  # its stderr is how it finds the terminal
        elif key == "a":
            self.approve()
        elif key == "D":
            self.deny()
        elif key == "i" and (message := ask(f"Prompt for {self.names}:")):
            self.act("send", "--resume", self.prompt_file(message))
        elif key == "k" and confirm(f"Kill {self.names}?"):
            self.act("kill")
        elif key == "x" and confirm(f"Forget {self.names}?"):
            self.act("hide", "--forget")
        elif key == "o":
            page(self.run("show", "--log"), os.environ.get("LESS") or "-R")


def press(picker: Picker, key: str, row: str) -> None:
    with suppress(EOFError):
        Keys(picker, row).press(key)
