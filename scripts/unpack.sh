#!/bin/sh
# unpack.sh: unpack sshd and cron in .venv/daemons, if this machine lacks them. Installed, they would start as services.
set -eu
cd "$(dirname "$0")/.."
folder=$PWD/.venv/daemons
missing=
for pair in sshd:openssh-server cron:cron; do
  [ -x "/usr/sbin/${pair%:*}" ] || [ -x "$folder/usr/sbin/${pair%:*}" ] || missing="$missing ${pair#*:}"
done
[ -n "$missing" ] || exit 0
command -v apt-get >/dev/null || { echo "Install these first:$missing" >&2; exit 1; }
echo "Unpacking in .venv/daemons, without installing:$missing" >&2

# apt gets lists and a cache of its own and none of the machine's hooks, so it needs no root and leaves no trace.
scratch=$(mktemp -d "$PWD/.venv/apt.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/lists/partial" "$scratch/archives/partial" "$folder"
cat >"$scratch/config" <<END
Dir::State::Lists "$scratch/lists";
Dir::Cache "$scratch";
Dir::Log "$scratch";
Debug::NoLocking "true";
APT::Sandbox::User "$(id -un)";
#clear APT::Update;
#clear DPkg;
END
apt-get -c "$scratch/config" -qq update
# This also fetches the libraries that they need and the machine lacks.
# shellcheck disable=SC2086 # the list splits on purpose
apt-get -c "$scratch/config" -qq install --download-only --reinstall --no-install-recommends $missing >/dev/null
for archive in "$scratch"/archives/*.deb; do
  dpkg-deb --extract "$archive" "$folder"
done
