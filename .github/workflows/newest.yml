# The newest release of Kubernetes and the newest build of master, which no pinned image has.
name: Newest Kubernetes

on:
  schedule:
    - cron: '47 4 * * 1,4'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  newest:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: stable, channel: release }
          - { name: latest, channel: ci }
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 20
          cache: npm
      - name: Build a node image
        env:
          CHANNEL: https://dl.k8s.io/${{ matrix.channel }}
          MARKER: ${{ matrix.name }}.txt
        run: |
          version=$(curl --fail --silent --show-error --location "$CHANNEL/$MARKER")
          go run sigs.k8s.io/kind@v0.33.0 build node-image --image localhost/newest:local \
            --type url "$CHANNEL/$version/kubernetes-server-linux-amd64.tar.gz"
      - uses: ./
        env:
          KUBE_TEARDOWN_ENGINE: docker
        with:
          args: run --image localhost/newest:local
          artifact-name: newest-${{ matrix.name }}
