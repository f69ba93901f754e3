name: kube-teardown
description: Check Kubernetes pod termination and volume safety on a kind cluster
inputs:
  args:
    description: A command and its arguments, such as "run volumes --k8s 1.33". Quotes group words; nothing is expanded.
    default: run
  driver:
    description: A CSI driver's file, as for --driver. Its path is from the workspace.
    default: ''
  runtime:
    description: containerd-1 or containerd-2, for nodes built from packages. The same as --runtime in args.
    default: ''
  artifact-name:
    description: The name of the uploaded report. It must be unique in the workflow run.
    default: kube-teardown-${{ github.job }}-${{ strategy.job-index }}
outputs:
  out:
    description: The folder that holds results.json, junit.xml and report.html
    value: ${{ steps.run.outputs.out }}
runs:
  using: composite
  steps:
    - name: Build kube-teardown
      shell: bash
      run: make --silent -C "$GITHUB_ACTION_PATH" build
    - name: Run kube-teardown
      id: run
      shell: bash
      env:
        KUBE_TEARDOWN_ARGS: ${{ inputs.args }}
        KUBE_TEARDOWN_DRIVER: ${{ inputs.driver }}
        KUBE_TEARDOWN_RUNTIME: ${{ inputs.runtime }}
      run: exec node "$GITHUB_ACTION_PATH/dist/harness/cli/action.js"
    - name: Upload the report
      if: always() && steps.run.outputs.out != ''
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ inputs.artifact-name }}
        # Named one by one, because the folder may also hold the kubeconfig.
        path: |
          ${{ steps.run.outputs.out }}/results.json
          ${{ steps.run.outputs.out }}/junit.xml
          ${{ steps.run.outputs.out }}/report.html
          ${{ steps.run.outputs.out }}/track-record.*
          ${{ steps.run.outputs.out }}/history
          ${{ steps.run.outputs.out }}/logs
          ${{ steps.run.outputs.out }}/evidence
