#!/bin/sh
# need.sh PROGRAM...: install each one that is missing, with Homebrew or apt.
set -eu
PATH=$PATH:/usr/sbin:/sbin
manager=apt-get
[ "$(uname)" != Darwin ] || manager=brew

package() {
  case $manager:$1 in
    brew:bats) echo bats-core ;;
    brew:npm) echo node ;;
    *:ssh) echo openssh-client ;;
    *:sshd) echo openssh-server ;;
    *:kitty) echo kitty libfontconfig1 ;;
    *:Xvfb) echo xvfb libgl1 libgl1-mesa-dri libegl1 ;;
    *:ps) echo procps ;;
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
echo "Installing with $manager:$missing" >&2

# shellcheck disable=SC2086 # the lists split on purpose
if [ "$manager" = brew ]; then
  brew install $missing
else
  sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing >/dev/null
fi
