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
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - uses: actions/setup-node@49933ea5288caeca8642d1e84afbd3f7d6820020 # v4.4.0
        with:
          node-version: 20
          cache: npm
      - uses: ./
        with:
          args: soak --duration 5h15m --faults ${{ inputs.faults || 'safe' }} --max-disk 2G
          artifact-name: soak
