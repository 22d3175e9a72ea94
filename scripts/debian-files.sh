#!/bin/sh
# usage: debian-files.sh DIRECTORY ARCHITECTURE [--with-dependencies] PACKAGE...
#        debian-files.sh DIRECTORY source PACKAGE
# Unpacks Debian's packages for another architecture, or one's upstream source, into DIRECTORY/root.
# apt works on lists of its own there, so the machine gains no architecture, source or package.
set -eu

mkdir -p "$1"
cd "$1"
architecture=$2
shift 2
[ ! -d root ] || exit 0
rm -rf fetched
mkdir -p fetched/lists/partial fetched/cache fetched/sources fetched/root
cd fetched
: >status

apt() {
  apt-get -qq -o Acquire::Retries=3 -o Acquire::Languages=none -o APT::Sandbox::User=root \
    -o Dir::State::Lists="$PWD/lists" -o Dir::State::Status="$PWD/status" \
    -o Dir::Cache="$PWD/cache" -c options "$@"
}

if [ "$architecture" = source ]; then
  # The mirror that the machine already uses, whether or not its lists have been fetched.
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  apt-get indextargets --no-release-info "Release: $release" --format \
    "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] \$(REPO_URI) $release main" |
    grep '/debian/ ' | sort -u >sources/debian.list
  echo "Dir::Etc::SourceList /dev/null; Dir::Etc::SourceParts \"$PWD/sources\";" >options
  apt update
  apt source --download-only "$1"
  tar -xf ./*.orig.tar.* --strip-components=1 -C root
else
  echo "APT::Architecture \"$architecture\"; APT::Architectures \"$architecture\";" >options
  apt update || true # an unrelated source may fail
  if [ "$1" = --with-dependencies ]; then
    shift
    apt install --download-only --no-install-recommends -o Dir::Cache::Archives="$PWD" "$@"
  else
    apt download "$@"
  fi
  for package in ./*.deb; do
    dpkg-deb --extract "$package" root
  done
fi
mv root ..
cd ..
rm -rf fetched
