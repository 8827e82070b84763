#!/bin/sh
# need.sh PROGRAM...: install each one that is missing, with Homebrew or apt. It says so first, and on a terminal asks.
set -eu
PATH=$PATH:/usr/sbin:/sbin
manager=apt-get
[ "$(uname)" != Darwin ] || manager=brew

package() {
  case $manager:$1 in
    brew:bats) echo bats-core ;;
    brew:npm) echo node ;;
    *:ssh) echo openssh-client ;;
    *:kitty) echo kitty libfontconfig1 ;;
    *:Xvfb) echo xvfb libgl1 libgl1-mesa-dri libegl1 ;;
    *:ps) echo procps ;;
    *:man) echo man-db ;;
    *:systemd-analyze) echo systemd ;;
    *) echo "$1" ;;
  esac
}

missing=
for program; do
  command -v "$program" >/dev/null || { [ "$program" = tzdata ] && [ -d /usr/share/zoneinfo/Europe ]; } ||
    missing="$missing $(package "$program")"
done
[ -n "$missing" ] || exit 0
command -v "$manager" >/dev/null || { echo "Install these first:$missing" >&2; exit 1; }

echo "This needs programs that are missing. About to install on this machine, with $manager:$missing" >&2
if [ -t 0 ] && [ -z "${CI:-}" ]; then
  printf 'Go on? [y/N] ' >&2
  read -r answer || answer=
  case $answer in [yY]*) ;; *) echo 'Nothing was installed.' >&2; exit 1 ;; esac
fi

# shellcheck disable=SC2086 # the lists split on purpose
if [ "$manager" = brew ]; then
  brew install $missing
else
  sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq
  # With SYSTEMD_OFFLINE, no package's set-up can have systemd start anything, such as man-db's timer.
  $sudo env DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1 apt-get install -qq -y --no-install-recommends $missing >/dev/null
fi
