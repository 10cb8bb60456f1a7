name: ebfuzz
description: Fuzz a pull request, and fail for a crash that its base does not have
inputs:
  program:
    description: The program, relative to the top of the repository
    required: true
  build:
    description: The shell command that builds it, with $CC and $CFLAGS
    default: make
  config:
    description: The config with its command, seeds and time
    default: fuzz.ini
  output:
    description: The output folder that the config names
    default: out
runs:
  using: composite
  steps:
    - name: Install ebfuzz
      shell: bash
      run: |
        make -C "$GITHUB_ACTION_PATH" -j"$(nproc)" setup install PREFIX="$RUNNER_TEMP/ebfuzz"
        echo "$RUNNER_TEMP/ebfuzz/bin" >>"$GITHUB_PATH"
    - name: Restore the corpus
      uses: actions/cache/restore@v4
      with:
        path: ${{ inputs.output }}/default/queue
        key: ebfuzz-${{ inputs.program }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ebfuzz-${{ inputs.program }}-
    - name: Fuzz the change
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        PROGRAM: ${{ inputs.program }}
        BUILD: ${{ inputs.build }}
      run: |
        "$GITHUB_ACTION_PATH/docs/examples/gate.sh" "origin/$GITHUB_BASE_REF" "$CONFIG" "$PROGRAM" "$BUILD"
    - name: Keep the corpus
      if: always()
      uses: actions/cache/save@v4
      with:
        path: ${{ inputs.output }}/default/queue
        key: ebfuzz-${{ inputs.program }}-${{ github.run_id }}-${{ github.run_attempt }}
