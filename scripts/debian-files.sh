#!/bin/sh
# usage: debian-files.sh DIRECTORY ARCHITECTURE PACKAGE...
# Unpacks Debian's packages for another architecture into DIRECTORY/root. apt works on lists of its
# own there, so the machine gains no architecture and no package.
set -eu

mkdir -p "$1/lists/partial" "$1/cache"
cd "$1"
architecture=$2
shift 2
[ ! -d root ] || exit 0
: >status

apt() {
  apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
    -o Acquire::Retries=3 -o Acquire::Languages=none -o APT::Sandbox::User=root \
    -o Dir::State::Lists="$PWD/lists" -o Dir::State::Status="$PWD/status" \
    -o Dir::Cache="$PWD/cache" "$@"
}

apt update || true # an unrelated source may fail
apt download "$@"
for package in ./*.deb; do
  dpkg-deb --extract "$package" root.part
done
mv root.part root
rm -rf lists cache status ./*.deb
