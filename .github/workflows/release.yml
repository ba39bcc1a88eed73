name: release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  build:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Build, and load the result in Xcode's LLDB
        run: scripts/install
      # Apple's linker signs only the arm64 slice.
      - name: Sign both slices
        run: |
          cp build/plugin-only/libisa.dylib .
          lipo libisa.dylib -verify_arch arm64 x86_64
          codesign --force --sign - libisa.dylib
      - uses: actions/upload-artifact@v4
        with:
          name: dylib
          path: libisa.dylib

  install:
    needs: build
    strategy:
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dylib
      - name: Install a quarantined copy, with no Homebrew on the PATH
        run: |
          xattr -w com.apple.quarantine '0081;00000000;Safari;' libisa.dylib
          export PATH=/usr/bin:/bin:/usr/sbin:/sbin
          scripts/install --plugin libisa.dylib
          lldb --batch -o 'help isa'

  publish:
    needs: install
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dylib
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum libisa.dylib >libisa.dylib.sha256
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes \
            libisa.dylib libisa.dylib.sha256
