"""A stand-in for osascript. It runs the little of AppleScript that fleet uses, on models of three applications.

As in AppleScript, a loop's variable is a reference by place, such as "item 2 of every window", looked up at each use.
"""

import re
import shlex
from functools import partial

import stand_in_panes as behind


class ScriptError(Exception):
    pass


class Returned(Exception):
    pass


def window_of(pane, terminal):
    """As its application's dictionary has it. A property that is a function is read when it is asked for."""
    tty = behind.panes()[pane]
    if terminal == "terminal":
        processes = [] if behind.about(pane, "pane_dead") == "1" else ["login"]
        history = lambda: "old scrollback\n" * 50 + behind.read(pane, "-S", "-")  # noqa: E731
        return {"tabs": [{"pane": pane, "tty": tty, "processes": processes, "history": history}], "pane": pane}
    text = lambda: "old scrollback\n" * 50 + behind.unwrapped(pane) + "\n"  # noqa: E731
    session = {"pane": pane, "tty": tty, "id": f"GUID-{pane}", "rows": int(behind.about(pane, "pane_height"))}
    # The person's other tab and other split are selected, so that only the right three steps bring this one up.
    others = [{"pane": None, "tty": "/dev/ttys999"}, {"pane": None, "tty": "/dev/ttys998"}]
    tabs = [{"sessions": others[:1]}, {"sessions": [others[1], session | {"text": text}]}]
    for tab in tabs:
        tab["current session"] = tab["sessions"][0]
    return {"tabs": tabs, "current tab": tabs[0]}


def application(terminal):
    if terminal == "ghostty":
        tells_tty = behind.setting("ghostty") != "1.3.1"
        surfaces = [
            {"pane": pane, "id": pane, "name": partial(behind.about, pane, "pane_title")}
            | ({"tty": tty} if tells_tty else {})
            for pane, tty in behind.panes().items()
        ]
        return {"terminals": surfaces}
    windows = [window_of(pane, terminal) for pane in behind.panes()]
    if terminal == "terminal":  # before them: Settings, which has no tabs, and ended tabs whose ttys were reused
        ended = [{"pane": None, "tty": tty, "processes": [], "history": "logout"} for tty in behind.panes().values()]
        windows = [{}, *({"tabs": [tab], "pane": None} for tab in ended), *windows]
    return {"windows": windows, "current window": windows[0]}


class Script:
    def __init__(self, terminal, argv):
        self.terminal, self.app = terminal, application(terminal)
        self.variables = {"argv": lambda: list(argv), "linefeed": lambda: "\n", "true": lambda: True}

    def get(self, owner, name):
        if name not in owner:
            raise ScriptError(f"Can’t get {name}. (-1728)")
        return owner[name]() if callable(owner[name]) else owner[name]

    def value(self, words):
        for operator, apply in [
            (" and ", lambda one, other: one and other),
            (" is ", lambda one, other: one == other),
            (" contains ", lambda one, other: other in one),
            (" > ", lambda one, other: one > other),
            (" & ", lambda one, other: one + other),
        ]:
            for found in re.finditer(operator, words):
                left, right = words[: found.start()], words[found.end() :]
                if left.count("(") == left.count(")") and left.count('"') % 2 == 0:
                    return apply(self.value(left), self.value(right))
        for pattern, apply in [
            (r'"([^"]*)"', str),
            (r"(\d+)", int),
            (r"(.*) as text", lambda inner: str(self.value(inner))),
            (r"\((.*)\)", self.value),
            (r"get (.*)", self.value),
            (r"new surface configuration", dict),
            (r"create tab with default profile", lambda: {"current session": {"pane": "new"}}),
            (r"count of (.*)", lambda inner: len(self.value(inner))),
            (r"item (\w+) of (.*)", lambda place, inner: self.value(inner)[self.value(place) - 1]),
            (r"tab (\w+) of (.*)", lambda place, inner: self.value(f"tabs of {inner}")[self.value(place) - 1]),
            (r"([a-z ]+?) of (.*)", lambda name, inner: self.get(self.value(inner), name)),
        ]:
            if found := re.fullmatch(pattern, words):
                return apply(*found.groups())
        return self.variables[words]() if words in self.variables else self.get(self.app, words)

    def assign(self, name, words):
        value = self.value(words)
        if " of " not in name:
            self.variables[name] = lambda: value
            return
        field, owner = name.split(" of ")
        self.value(owner)[field] = value

    def select(self, name):
        """iTerm2 selects a thing within its parent alone, and lists its windows from the front."""
        chosen, windows = self.value(name), self.app["windows"]
        for window in list(windows):
            if window is chosen:
                windows.sort(key=lambda one: one is not chosen)
            for tab in window["tabs"]:
                if tab is chosen:
                    window["current tab"] = tab
                if any(session is chosen for session in tab["sessions"]):
                    tab["current session"] = chosen

    def activate(self):
        if self.terminal == "iterm2":
            behind.focus(self.app["windows"][0]["current tab"]["current session"]["pane"])
        else:
            (front,) = (window for window in self.app["windows"] if window.get("frontmost"))
            behind.focus(next(tab["pane"] for tab in front["tabs"] if tab.get("selected")))

    def write(self, name, words, no_newline):
        pane, text = self.value(name)["pane"], self.value(words)
        if pane == "new":
            assert not no_newline
            behind.new("iterm2", text)
        else:
            behind.write(pane, text if no_newline else text + "\r")

    def new_window(self, name):
        configuration = self.value(name)
        login = ["bash", "--noprofile", "--norc", "-c", f"exec -l {configuration['command']}"]
        behind.new("ghostty", f"exec {shlex.join(login)}", configuration["initial working directory"])

    def finish(self, words):
        raise Returned(self.value(words))

    def do(self, line):
        for pattern, apply in [
            (r"(?:tell current window to )?set (.*?) to (.*)", self.assign),
            (r"return (.*)", self.finish),
            (r"get (.*)", self.value),
            (r"select (\w+)", self.select),
            (r"activate", self.activate),
            (r"focus (\w+)", lambda name: behind.focus(self.value(name)["pane"])),
            (r"close (\w+)", lambda name: behind.close(self.value(name)["pane"])),
            (r"write (\w+) text (\(.*\))( newline no)?", self.write),
            (r"do script (.*)", lambda words: behind.new("terminal", self.value(words))),
            (r"new window with configuration (\w+)", self.new_window),
        ]:
            if found := re.fullmatch(pattern, line):
                return apply(*found.groups())
        raise SystemExit(f"syntax error: {line} (-2741)")

    def run(self, block):
        for line, body, otherwise in block:
            if found := re.fullmatch(r"repeat with (\w+) in (.*)", line):
                for place in range(1, len(self.value(found[2])) + 1):
                    self.variables[found[1]] = partial(self.value, f"item {place} of {found[2]}")
                    self.run(body)
            elif found := re.fullmatch(r"repeat with (\w+) from 1 to (.*)", line):
                for number in range(1, self.value(found[2]) + 1):
                    self.assign(found[1], str(number))
                    self.run(body)
            elif found := re.fullmatch(r"if (.*) then", line):
                self.run(body if self.value(found[1]) else otherwise)
            elif line == "try":
                try:
                    self.run(body)
                except ScriptError:
                    self.run(otherwise)
            else:
                self.do(line)


def parse(lines, end=None):
    """Each statement with its two inner blocks. Returns those up to the `end` line, and those after an else."""
    parts = [[]]
    while (line := lines.pop(0) if lines else None) != end:
        if line in ("else", "on error"):
            parts.append([])
        elif opening := re.match(r"(repeat|if|try)\b", line):
            parts[-1].append((line, *parse(lines, f"end {opening[1]}")))
        else:
            parts[-1].append((line, [], []))
    return parts[0], parts[1] if len(parts) > 1 else []


def osascript(*arguments):
    end = arguments.index("--")
    lines, argv = list(arguments[1:end:2]), arguments[end + 1 :]
    assert not any(item in line for line in lines for item in argv if len(item) > 5), "data comes as arguments"
    frame = r'on run argv\nif application id "(.*)" is running then\ntell application id "\1"\n'
    frame += r'((?s:.*))\nend tell\nend if\nreturn "(\w+)"\nend run'
    bundle, body, fallback = re.fullmatch(frame, "\n".join(lines)).groups()
    bundles = {"com.googlecode.iterm2": "iterm2", "com.apple.Terminal": "terminal", "com.mitchellh.ghostty": "ghostty"}
    try:
        Script(bundles[bundle], argv).run(parse(body.split("\n"))[0])
    except Returned as answer:
        return answer.args[0]
    except ScriptError as error:
        raise SystemExit(f"execution error: {error}") from None
    return fallback
