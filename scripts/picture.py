"""Print docs/picker.svg: the real picker on the demo fleet, as tmux shows it."""

from html import escape
from itertools import groupby

import pyte
from lab import Lab

COLUMNS, ROWS, WIDE, HIGH = 114, 34, 8.4, 18
COLOURS = {"default": "#d8dee9", "red": "#f07178", "green": "#a3be8c", "brown": "#ebcb8b", "blue": "#82aaff"}
COLOURS |= {"magenta": "#c792ea", "cyan": "#88c0d0"}

with Lab() as lab:
    pane = lab.pane("fleet-pick", "--demo", size=(COLUMNS, ROWS))
    pane.sees("Last prompt")
    captured = lab.tmux("capture-pane", "-e", "-p", "-t", pane.id)
screen = pyte.Screen(COLUMNS, ROWS)
pyte.Stream(screen).feed(captured.rstrip("\n").replace("\n", "\r\n"))

size = f'width="{COLUMNS * WIDE + 24:.0f}" height="{ROWS * HIGH + 20}"'
print(
    f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="Menlo, DejaVu Sans Mono, monospace" font-size="14">'
)
print(f'<rect {size} rx="8" fill="#1e2128"/>')
for row in range(ROWS):
    cells = [(column, screen.buffer[row][column]) for column in range(COLUMNS)]
    for (colour, bold, blank), run in groupby(cells, lambda cell: (cell[1].fg, cell[1].bold, cell[1].data == " ")):
        columns, characters = zip(*run, strict=True)
        if not blank:
            places = " ".join(f"{12 + column * WIDE:.0f}" for column in columns)
            style = f'fill="{COLOURS.get(colour, "#" + colour)}"' + ' font-weight="bold"' * bold
            text = escape("".join(character.data for character in characters))
            print(f'<text x="{places}" y="{24 + row * HIGH}" {style}>{text}</text>')
print("</svg>")
