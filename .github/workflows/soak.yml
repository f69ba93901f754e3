name: Soak

on:
  schedule:
    - cron: '41 3 * * 6'
  workflow_dispatch:
    inputs:
      faults:
        description: Which faults to inject
        type: choice
        options: [safe, all, none]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}

jobs:
  soak:
    runs-on: ubuntu-24.04
    # A hosted runner's limit. What the soak leaves of it is for booting, winding down and uploading.
    timeout-minutes: 360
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
          args: soak --duration 5h15m --faults ${{ inputs.faults || 'safe' }} --max-disk 2G
          artifact-name: soak
