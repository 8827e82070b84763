BIN := $(CURDIR)/.venv/bin
SHIPPED := pyproject.toml $(wildcard bin/* hooks/* launchd/* systemd/* completions/*)
SHELL_CODE := bin/* scripts/*.sh .ci/run test/bats/*.bats test/bats/*.bash

ifeq ($(shell uname),Linux)
LINUX_TOOLS := ps tzdata systemd-analyze ssh kitty Xvfb
UNPACK := scripts/unpack.sh
endif

# pip would otherwise fill a cache outside the checkout.
export PIP_NO_CACHE_DIR := 1

.PHONY: run test quick lint tools bench bench-oracle bench-replay soak fuzz releases systemd docs picture

run: .venv/installed
	@if [ -n "$$("$(BIN)/fleet-scan")" ] || [ -n "$$("$(BIN)/fleet-scan" --all)" ]; then "$(BIN)/fleet"; \
	else echo "No Claude Code sessions found. This is what a fleet looks like:"; echo; \
	"$(BIN)/fleet-demo" | "$(BIN)/fleet-fmt"; fi

test: lint
	@echo "Each test works in a folder of its own under /tmp, and starts no service."
	bats test/bats
	"$(BIN)/pytest" -q -n 4

quick: .venv/installed-test
	"$(BIN)/pytest" -q test/rules

lint: tools
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	shellcheck $(SHELL_CODE)

tools: .venv/installed-test
	@scripts/need.sh tmux fzf bats shellcheck jq less zsh fish man $(LINUX_TOOLS)
	@$(UNPACK)

bench: tools
	@scripts/need.sh npm
	PYTHONPATH=test "$(BIN)/python" bench/run.py $(ONLY)

bench-oracle: tools .venv/installed-bench
	@scripts/need.sh npm
	PYTHONPATH=test "$(BIN)/python" bench/cheats.py $(ONLY); cheats=$$?; \
	PYTHONPATH=test "$(BIN)/python" bench/run.py verdicts && exit $$cheats

# The shell reads these from its environment, so that quotes in a command survive.
bench-replay: tools
	PYTHONPATH=test "$(BIN)/python" bench/replay.py "$$REPO" --check "$$CHECK" --setup "$$SETUP" \
	$(if $(LAST),--last $(LAST)) $(if $(AT),--at $(AT))

NIGHT_sessions := bench/soak.py
NIGHT_backlog := bench/soak_backlog.py
soak: tools
	@case "$(ONLY)" in "" | sessions | backlog) ;; *) echo "ONLY is sessions or backlog" >&2; exit 2 ;; esac
	failed=0; for night in $(if $(ONLY),$(NIGHT_$(ONLY)),$(NIGHT_sessions) $(NIGHT_backlog)); do \
	PYTHONPATH=test "$(BIN)/python" $$night $(SEEDS) || failed=1; done; exit $$failed

fuzz: tools
	PYTHONPATH=test "$(BIN)/python" test/fuzz.py $(SECONDS)

releases: tools
	scripts/releases.sh $(ONLY)

# fleet under a real systemd --user, in a guest. It needs Debian's user-mode-linux, and installs nothing.
systemd: .venv/installed-test
	scripts/real_systemd.sh

docs: .venv/installed
	"$(BIN)/python" scripts/command_docs.py > docs/commands.md

picture: tools
	PYTHONPATH=test "$(BIN)/python" scripts/picture.py > docs/picker.svg

.venv/bin/pip:
	@scripts/venv.sh .venv

.venv/installed: $(SHIPPED) | .venv/bin/pip
	@echo "Installing fleet into .venv" >&2
	@"$(BIN)/python" -m pip install -q --disable-pip-version-check -e .
	@touch $@

.venv/installed-test: $(SHIPPED) | .venv/bin/pip
	"$(BIN)/python" -m pip install -q --disable-pip-version-check -e '.[test]'
	@touch $@ .venv/installed

.venv/installed-bench: | .venv/bin/pip
	"$(BIN)/python" -m pip install -q --disable-pip-version-check 'PyYAML>=6'
	@touch $@
