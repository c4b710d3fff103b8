# Fails on findings that a change brings in, and sends all findings to code scanning.
name: ousast
on:
  pull_request:
  push:
    branches: [@BRANCH@]
permissions:
  contents: read
jobs:
  scan:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The merge base must be in the clone.
          persist-credentials: false

      - name: Restore the program
        id: program
        uses: actions/cache/restore@v4
        with:
          path: ~/.ousast
          key: ousast-program-${{ runner.os }}-${{ runner.arch }}-@PROGRAM@-${{ vars.OUSAST_REV }}
      - name: Install the program
        if: steps.program.outputs.cache-hit != 'true'
        env:
          INSTALL: @INSTALL@
          OUSAST_GIT: ${{ vars.OUSAST_GIT }}
          OUSAST_REV: ${{ vars.OUSAST_REV }}
        run: OUSAST_HOME="$HOME/.ousast" bash -ec "$INSTALL"
      - name: Save the program
        if: steps.program.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ~/.ousast
          key: ${{ steps.program.outputs.cache-primary-key }}

      - name: Restore the cache
        id: cache
        uses: actions/cache/restore@v4
        with:
          path: ~/.cache/ousast
          key: ousast-cache-${{ runner.os }}-${{ github.sha }}
          restore-keys: ousast-cache-${{ runner.os }}-

      - name: Scan
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
        run: |
          # A first or a forced push has nothing to compare with.
          git merge-base "$BASE" HEAD >/dev/null 2>&1 || BASE=HEAD
          ~/.ousast/bin/ousast scan --since "$BASE" --format sarif --output ousast.sarif

      - name: Upload the findings
        if: ${{ !cancelled() && hashFiles('ousast.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ousast.sarif
          category: ousast

      - name: Trim the cache
        id: trim
        if: ${{ !cancelled() && steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true' }}
        run: ~/.ousast/bin/ousast cache gc --max-size 500M
      - name: Save the cache
        if: ${{ !cancelled() && steps.trim.outcome == 'success' }}
        uses: actions/cache/save@v4
        with:
          path: ~/.cache/ousast
          key: ${{ steps.cache.outputs.cache-primary-key }}
