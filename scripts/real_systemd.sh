#!/bin/sh
# fleet under a real `systemd --user`, in a guest of Debian's user-mode-linux: install, a firing of the timer, the
# doctor's probe, a sweep that cannot start, a removed package, and uninstall.
# The guest sees this machine's files read-only, but for one scratch folder, and has no network.
set -eu

say() { printf 'ok: %s\n' "$*"; }
fail() { printf 'FAILED: %s\n' "$*"; exit 1; }
eventually() {
  deadline=$(($(date +%s) + 150))
  until "$@" >/dev/null 2>&1; do
    [ "$(date +%s)" -lt "$deadline" ] || fail "timed out: $*"
    sleep 1
  done
}
doctor() { fleet-doctor >"$HOME/../doctor" || :; cat "$HOME/../doctor"; }
has() { grep -q -- "$1" "$HOME/../doctor" || fail "the doctor did not say: $1"; }
property() { systemctl --user show fleet-sweep.service --value -p "$1"; }
has_fired() { [ "$(property ExecMainExitTimestampMonotonic)" != 0 ]; }

host() {
  command -v linux.uml >/dev/null || { echo "This needs Debian's user-mode-linux." >&2; exit 2; }
  root=$(cd "$(dirname "$0")/.." && pwd)
  scratch=$(mktemp -d /tmp/fleet-systemd.XXXXXX)
  trap 'rm -rf "$scratch"' EXIT
  printf '#!/bin/sh\nexec sh "%s" guest "%s" "%s"\n' "$root/scripts/real_systemd.sh" "$root" "$scratch" >"$scratch/init"
  chmod +x "$scratch/init"
  env -i PATH="$PATH" HOME="$scratch" TMPDIR=/dev/shm setsid -w timeout -k 5 900 linux.uml mem=768M rootfstype=hostfs \
    rootflags=/ ro init="$scratch/init" con=null con0=null,fd:1 </dev/null >"$scratch/console" 2>&1 || :
  cat "$scratch/result" || tail -n 30 "$scratch/console"
  [ "$(tail -n 1 "$scratch/result")" = "All passed." ]
}

# As process 1 of the guest.
guest() {
  export PATH=/usr/sbin:/usr/bin:/sbin:/bin
  mount -t proc proc /proc && mount -t sysfs sysfs /sys && mount -t cgroup2 none /sys/fs/cgroup
  mount -t tmpfs none /run && mkdir -p /run/systemd/system /run/user/0 /run/scratch /run/guest
  mount -t hostfs none /run/scratch -o "$2"
  env -i PATH="$PATH" sh "$1/scripts/real_systemd.sh" checks "$1" >/run/scratch/result 2>&1 || :
  sync
  poweroff -ff
}

checks() {
  export HOME="/run/guest/it's 100% \$home" TMPDIR=/run/guest XDG_RUNTIME_DIR=/run/user/0 LANG=C.UTF-8
  bin=$HOME/.local/bin units=$HOME/.config/systemd/user
  mkdir -p "$bin" "$HOME/.claude" "$HOME/.config/fleet"
  ln -s "$1"/.venv/bin/fleet* "$1"/.venv/lib/python*/site-packages/claude_agent_sdk/_bundled/claude "$bin"
  cat >"$bin/notified" <<'SCRIPT'
#!/bin/sh
cat /proc/self/cgroup - >>"$HOME/../notified"
SCRIPT
  chmod +x "$bin/notified"
  ln -s /bin/false "$bin/crontab" # the guest can see the real one
  printf 'sweep.every = "1m"\nnotify.command = "notified"\n' >"$HOME/.config/fleet/config.toml"
  echo '{"claudeAiOauth": {"accessToken": "made-up", "expiresAt": 4000000000000, "scopes": ["user:inference"]}}' \
    >"$HOME/.claude/.credentials.json"
  cd "$HOME"
  /usr/lib/systemd/systemd --user >/run/guest/systemd.log 2>&1 &
  eventually systemctl --user show-environment
  systemctl --version | head -n 1
  PATH=$bin:$PATH

  fleet-install
  eventually has_fired
  [ "$(property Result)" = success ] || fail "the sweep failed: $(cat "$HOME"/.local/state/fleet*/sweep.log)"
  say "the timer fired"

  doctor
  has '✓ sweep *the last ran'
  has '✓ probe *systemd ran one'
  has '✓ tools *claude is'
  has '✓ login'
  grep -q fleet-sweep.service "$HOME/../notified" || fail "the probe did not run in the service"
  say "the probe ran in the service"

  mkdir "$units/fleet-sweep.service.d"
  printf '[Service]\nEnvironment=PATH=/usr/bin:/bin\n' >"$units/fleet-sweep.service.d/path.conf"
  systemctl --user daemon-reload
  doctor | grep -A1 '✗'
  has '✗ tools *claude is not'
  rm -r "$units/fleet-sweep.service.d"
  systemctl --user daemon-reload
  say "the probe sees what only systemd knows"

  mv "$bin/fleet-sweep" "$bin/sweep"
  systemctl --user start fleet-sweep.service || fail "the service fails without its package"
  [ "$(property ConditionResult)" = no ] || fail "the service was not skipped"
  mv "$bin/sweep" "$bin/fleet-sweep"
  say "without its package the service is skipped"

  rm "$HOME/.local/state/fleet/sweep.log"
  mkdir "$HOME/.local/state/fleet/sweep.log"
  doctor | grep -A1 '✗'
  has 'systemd cannot start a sweep: .*Is a directory'
  say "a sweep that cannot start leaves a trace"

  [ -e "$HOME/.local/share/systemd/timers/stamp-fleet-sweep.timer" ] || fail "there is no stamp to remove"
  fleet-uninstall
  left=$(find "$HOME" -name '*fleet*' ! -type d ! -path '*/.local/bin/*' ! -path '*/fleet/*')
  [ -z "$left" ] || fail "left behind: $left"
  listed=$(systemctl --user list-units --all --no-legend 'fleet*')
  [ -z "$listed" ] || fail "still listed: $listed"
  say "uninstall leaves no file and no unit"
  echo "All passed."
}

case ${1:-} in
  guest) guest "$2" "$3" ;;
  checks) checks "$2" ;;
  *) host ;;
esac
