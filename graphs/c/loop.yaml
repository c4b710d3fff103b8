# yaml-language-server: $schema=../schema.json
# A C program, built with depfiles: `ousast build graphs/c/loop.yaml`.
version: 1
vars:
  cc: cc
  cflags: [-O2, -Wall]
targets:
  objects:
    each: src/*.c
    inputs: ["${{ item }}"]
    outputs: ["build/${{ item.stem }}.o"]
    depfile: build/${{ item.stem }}.d # the compiler lists the headers
    run: ${{ vars.cc }} ${{ vars.cflags }} -MD -c ${{ item }} -o ${{ outputs }}
  program:
    needs: [objects]
    outputs: [build/words]
    run: ${{ vars.cc }} ${{ needs.objects }} -o ${{ outputs }}
  test:
    needs: [program]
    run: echo one two three | ${{ needs.program }} | grep '^3 words$'
