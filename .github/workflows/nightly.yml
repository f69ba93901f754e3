name: Nightly

on:
  schedule:
    - cron: '23 2 * * *'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  versions:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        k8s: ['1.36', '1.35', '1.34', '1.33', '1.32', '1.31']
        shard: [1, 2]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 20
          cache: npm
      - uses: ./
        with:
          args: run --slow --k8s ${{ matrix.k8s }} --shard ${{ matrix.shard }}/2
          artifact-name: versions-${{ matrix.k8s }}-${{ matrix.shard }}

  # Most of its releases have no official image, so its nodes are built from packages. That takes root and micromamba.
  track-record:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 20
          cache: npm
      - name: Install micromamba
        run: |
          "$CONDA/bin/conda" create --yes --quiet --prefix "$RUNNER_TEMP/mamba" --override-channels --channel conda-forge micromamba=2
          echo "$RUNNER_TEMP/mamba/bin" >> "$GITHUB_PATH"
      - run: make build
      - name: Prove each known issue
        env:
          SHARD: ${{ matrix.shard }}/4
        run: sudo env "PATH=$PATH" node dist/harness/cli/main.js track-record --shard "$SHARD" --out out
      - if: always()
        run: sudo chown -R "$USER" out
      - if: always()
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: track-record-${{ matrix.shard }}
          path: |
            out
            !out/kubeconfig

  # As root and with micromamba, so that there is an image build to interrupt.
  interruptions:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 20
          cache: npm
      - name: Install micromamba
        run: |
          "$CONDA/bin/conda" create --yes --quiet --prefix "$RUNNER_TEMP/mamba" --override-channels --channel conda-forge micromamba=2
          echo "$RUNNER_TEMP/mamba/bin" >> "$GITHUB_PATH"
      - run: make build
      - run: sudo env "PATH=$PATH" CI=true make test-interruptions
      - if: ${{ !cancelled() }}
        run: sudo env "PATH=$PATH" CI=true make test-existing

  report:
    needs: [versions, track-record]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        of: [versions, track-record]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 20
          cache: npm
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: ${{ matrix.of }}-*
          path: shards
      - run: make build
      - run: node dist/harness/cli/main.js report shards/* --github --out merged
      - if: always()
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: report-${{ matrix.of }}
          path: merged
