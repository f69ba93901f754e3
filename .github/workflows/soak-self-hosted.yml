# For soaks longer than a hosted runner allows. Once you have a runner with Docker or Podman, add a `schedule` here.
name: Soak (self-hosted)

on:
  workflow_dispatch:
    inputs:
      args:
        description: Flags for soak. GitHub ends a job on a self-hosted runner after five days.
        default: --duration 4d12h

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}

jobs:
  soak:
    runs-on: [self-hosted, linux]
    timeout-minutes: 7200
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: actions/setup-node@49933ea5288caeca8642d1e84afbd3f7d6820020 # v4.4.0
        with:
          node-version: 20
      - uses: ./
        with:
          args: soak ${{ inputs.args }}
          artifact-name: soak
