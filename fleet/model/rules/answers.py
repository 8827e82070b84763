"""What a person's answer to a question means: options by their numbers, or else its own text."""

from __future__ import annotations

import re

from fleet import TYPE_CHECKING

if TYPE_CHECKING:
    from fleet.model.gate import Question

NUMBERS = r"\d+(?:[, ]+\d+)*"
AS_OPTION, AS_TEXT = "#", "="  # before numbers, each says which of the two is meant


def numbered(question: Question) -> str:
    return " ".join(f"{number}) {option.label}" for number, option in enumerate(question.options, 1))


def labels_at(question: Question, numbers: list[int]) -> str:
    if len(numbers) > 1 and not question.several:
        raise ValueError("the question takes one option")
    if wrong := [number for number in numbers if not 1 <= number <= len(question.options)]:
        raise ValueError(f"the question has no option {wrong[0]}")
    return ", ".join(question.options[number - 1].label for number in sorted(set(numbers)))


def meaning(question: Question, typed: str) -> str:
    """The text that the agent gets. Raises ValueError where an answer could be misread."""
    as_listed = re.fullmatch(r"(\d)[.)]", typed.strip()) if question.options else None
    found = re.fullmatch(rf"([{AS_OPTION}{AS_TEXT}]?)({NUMBERS})", as_listed[1] if as_listed else typed.strip(), re.A)
    if not found:
        return typed
    sign, digits = found.groups()
    words, labels = re.findall(r"\d+", digits), [option.label for option in question.options]
    if sign == AS_TEXT or (not sign and (not labels or any(len(word) > 1 for word in words))):
        return digits  # such as a port or a year: no question has ten options
    try:
        picked = labels_at(question, [int(word[:9]) for word in words])
    except ValueError as error:
        if digits in labels and not sign:
            return digits
        raise ValueError(f"{error}; {AS_TEXT + digits!r} sends the text {digits!r}") from None
    if digits in labels and picked != digits and not sign:
        either = f"{AS_OPTION + digits!r} is {picked!r}, and {AS_TEXT + digits!r} is {digits!r}"
        raise ValueError(f"{digits!r} can mean two options: {either}")
    return picked


def first_option(question: Question) -> str:
    """An answer that can mean nothing else."""
    return f"{AS_OPTION}1" if any(option.label == "1" for option in question.options) else "1"
