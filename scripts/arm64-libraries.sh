#!/bin/sh
# usage: arm64-libraries.sh DIRECTORY
# Unpacks Debian's arm64 builds of the libraries that the tests link into DIRECTORY/root. apt works
# on lists of its own there, so the machine gains no architecture and no package.
set -eu

mkdir -p "$1/lists/partial" "$1/cache"
cd "$1"
[ ! -d root ] || exit 0
: >status

apt() {
  apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Retries=3 \
    -o Acquire::Languages=none -o APT::Sandbox::User=root -o Dir::State::Lists="$PWD/lists" \
    -o Dir::State::Status="$PWD/status" -o Dir::Cache="$PWD/cache" "$@"
}

apt update || true # an unrelated source may fail
apt download libcmocka0 libcmocka-dev libsleef3 libsleef-dev libsqlite3-0 libsqlite3-dev \
  libxxhash-dev
for package in ./*.deb; do
  dpkg-deb --extract "$package" root.part
done
mv root.part root
rm -rf lists cache status ./*.deb
