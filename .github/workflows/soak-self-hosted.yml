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
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 20
      - uses: ./
        with:
          args: soak ${{ inputs.args }}
          artifact-name: soak
