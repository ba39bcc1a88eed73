# shellcheck shell=bash
# Swift's toolchain. Debian 12 has none, so scripts/get-swift makes a Debian 13 root under build/,
# whose programs run without chroot, on that root's own C library. Source setup.sh first.

SWIFT_ROOT=$BUILD_DIR/swift
# shellcheck disable=SC2034 # for the caller
SWIFT_TOOLS=$SWIFT_ROOT/usr/libexec/swift
SWIFT_ROOT_LIBRARIES=$SWIFT_ROOT/usr/lib/$HOSTTYPE-linux-gnu

# This launcher is written last.
has_swift_root() {
    [[ -x $SWIFT_ROOT/isa/swift-frontend ]]
}

swift_root_loader() {
    echo "$SWIFT_ROOT_LIBRARIES"/ld-linux-*.so.?
}

lacking_for_swift_root() {
    unless_program debootstrap
}
