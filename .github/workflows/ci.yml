name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    name: Linux (${{ matrix.part }})
    runs-on: ubuntu-24.04
    # The release that the linters' and Wine's versions are settled for.
    container: debian:12
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        part: [lint, unit, e2e, windows]
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test ${{ matrix.part }}

  windows:
    name: Windows (MSVC)
    runs-on: windows-2022
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install what the build needs
        run: |
          vcpkg install --triplet x64-windows-static yyjson opencl vulkan-headers 'glslang[tools]'
      - name: Build
        run: |
          packages=$(cygpath -m "$VCPKG_INSTALLATION_ROOT")/installed/x64-windows-static
          cmake -S . -B build -DCMAKE_PREFIX_PATH="$packages" \
            -DCMAKE_PROGRAM_PATH="$packages/tools/glslang"
          cmake --build build --config Release --parallel
      - name: Scan, and run a program
        shell: pwsh
        run: |
          $report = build/Release/gpuvet.exe scan --json | Out-String | ConvertFrom-Json
          if ($report.format -ne 1) { throw 'scan gave no report' }
          build/Release/gpuvet.exe env --shell powershell | ForEach-Object { Invoke-Expression $_ }
          build/Release/gpuvet.exe run '--' cmd /c exit 1000
          if ($LASTEXITCODE -ne 1000) { throw "run gave $LASTEXITCODE" }
          exit 0

  macos:
    name: macOS
    runs-on: macos-14
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Install what the build needs
        run: brew install yyjson glslang vulkan-headers opencl-headers
      - name: Build
        run: |
          cmake -S . -B build \
            -DCMAKE_PREFIX_PATH="$(brew --prefix);$(brew --prefix opencl-headers)"
          cmake --build build --parallel
      - name: Scan, and run a program
        run: |
          build/gpuvet scan
          test "$(build/gpuvet run -- echo started)" = started
