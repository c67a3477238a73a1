# shellcheck shell=sh
# Fetches Debian's packages with package lists of its own, in apt/ in the current directory. So it
# installs nothing, and works for any release and architecture on any Debian or Ubuntu.
PATH=$PATH:/usr/sbin:/sbin
mirror=${DEBIAN_MIRROR:-$(sed -n 's/^DEF_MIRROR="\(.*\)"/\1/p' "$(command -v debootstrap)")}

own_apt() {
    program=$1
    shift
    "$program" -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::State::Status=$PWD/apt/status" \
        -o "Dir::Cache=$PWD/apt" -o Acquire::Languages=none -o Acquire::Retries=3 \
        -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" \
        -o APT::Sandbox::User=root "$@"
}

# own_apt_begin SUITE ARCHITECTURE
own_apt_begin() {
    architecture=$2
    rm -rf apt
    mkdir -p apt/lists/partial apt/archives/partial
    : >apt/status
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >apt/sources.list
    own_apt apt-get update
}
