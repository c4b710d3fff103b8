# A tag such as v0.1.0 builds a binary for each platform, tries it, and drafts a release.
name: release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
permissions:
  contents: read
jobs:
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check the tag against the version and the changelog
        run: |
          version=$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[0].version')
          test "$GITHUB_REF_NAME" = "v$version"
          awk -v version="$version" '/^## / { is_it = $2 == version; next } is_it' CHANGELOG.md > notes.md
          test -s notes.md
      - run: rustup default 1.95
      - run: cargo test --locked
      - run: cargo package --locked
      - run: cp target/package/*.crate .
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: |
            *.crate
            notes.md

  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {runner: ubuntu-22.04, platform: x86_64-linux}
          - {runner: ubuntu-22.04-arm, platform: aarch64-linux}
          - {runner: macos-15, platform: aarch64-macos}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      NAME: ousast-${{ github.ref_name }}-${{ matrix.platform }}
      # Where the workflows that this binary writes will install it from.
      OUSAST_SOURCE: git+${{ github.server_url }}/${{ github.repository }}#${{ github.sha }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup default 1.95
      - run: cargo build --locked --release
      - run: .ci/try-binary target/release/ousast
      - name: Pack
        run: |
          mkdir "$NAME"
          cp -R target/release/ousast README.md CHANGELOG.md LICENSE-* docs "$NAME"
          tar -czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: "*.tar.gz"

  draft:
    needs: [package, binary]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz *.crate > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file notes.md ./*.tar.gz ./*.crate SHA256SUMS
