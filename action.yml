name: agentlint
description: Lint the guidance that coding agents load, and annotate what is found.
branding:
  icon: scissors
  color: green

inputs:
  paths:
    description: Files or folders to check, one on each line. By default, the whole repository.
    default: ""
  since:
    description: Report only what changed, or went stale, since this revision. Check out with fetch-depth 0.
    default: ""
  sarif-file:
    description: Also write the findings here, for code scanning.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps the checked-out repository's modules from being imported.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/agentlint"
        "$RUNNER_TEMP/agentlint/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
    - name: Check
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        SINCE: ${{ inputs.since }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        arguments=(${SINCE:+"--since=$SINCE"} --)
        while IFS= read -r path; do
          if [[ -n $path ]]; then arguments+=("$path"); fi
        done <<<"$PATHS"
        if [[ -n $SARIF_FILE ]]; then
          "$RUNNER_TEMP/agentlint/bin/agentlint" check --format sarif "${arguments[@]}" >"$SARIF_FILE" || true
        fi
        "$RUNNER_TEMP/agentlint/bin/agentlint" check --format github "${arguments[@]}"
