name: mcpform check
description: Fail when the MCP clients' files, pins or policy disagree with mcpform.hcl. It starts no server.
branding:
  icon: check-circle
  color: green

inputs:
  directory:
    description: The folder to start in.
    default: .
  recursive:
    description: true checks every configuration in the folder and below it.
    default: "false"
  exclude:
    description: With recursive, folders to leave out, one pattern a line as in .gitignore.
    default: ""
  policy:
    description: A file of policy, as a path from the workspace.
    default: ""
  sarif-file:
    description: Where to write the findings as SARIF too, as a path from the workspace.
    default: ""

outputs:
  exit-code:
    description: 0 in sync, 1 error, 2 differences.
    value: ${{ steps.check.outputs.exit-code }}

runs:
  using: composite
  steps:
    # A Go that the job has already stays the one on PATH.
    - id: go
      name: Look for Go
      shell: bash
      run: command -v go || echo missing=true >>"$GITHUB_OUTPUT"

    - if: steps.go.outputs.missing == 'true'
      uses: actions/setup-go@v6
      with:
        go-version: stable
        cache: false

    - id: install
      name: Build mcpform
      shell: bash
      run: |
        unset GOOS GOARCH GOFLAGS
        export CGO_ENABLED=0 GOWORK=off GOTOOLCHAIN=auto
        cd "$GITHUB_ACTION_PATH"
        go build -buildvcs=false -o "$RUNNER_TEMP/mcpform-action/" ./cmd/mcpform
        echo "$RUNNER_TEMP/mcpform-action" >>"$GITHUB_PATH"

    - id: check
      name: Run mcpform check
      shell: bash
      env:
        INPUT_DIRECTORY: ${{ inputs.directory }}
        INPUT_RECURSIVE: ${{ inputs.recursive }}
        INPUT_EXCLUDE: ${{ inputs.exclude }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        where=("--chdir=$INPUT_DIRECTORY")
        case $INPUT_RECURSIVE in
          true) where+=(--recursive) ;;
          false) ;;
          *) echo "::error::The input recursive takes true or false."; exit 1 ;;
        esac
        while IFS= read -r pattern; do
          if [[ $pattern ]]; then where+=("--exclude=$pattern"); fi
        done <<<"$INPUT_EXCLUDE"
        check=(check "${where[@]}")
        case $INPUT_POLICY in
          "") ;;
          /* | [A-Za-z]:*) check+=("--policy=$INPUT_POLICY") ;;
          *) check+=("--policy=$GITHUB_WORKSPACE/$INPUT_POLICY") ;;
        esac

        # get prints text of the repository and of git, in which the runner must not look for commands.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        fetched=0
        echo "::stop-commands::$token"
        mcpform get "${where[@]}" 2>&1 || fetched=$?
        echo "::$token::"

        code=0
        mcpform "${check[@]}" --format=github || code=$?
        # These end as the first run did, unless they cannot write.
        again() { mcpform "${check[@]}" "--format=$1" 2>/dev/null || (($? == code)); }
        again markdown >>"$GITHUB_STEP_SUMMARY" || code=1
        if [[ $INPUT_SARIF_FILE ]]; then
          mkdir -p -- "$(dirname -- "$INPUT_SARIF_FILE")"
          again sarif >"$INPUT_SARIF_FILE" || code=1
        fi
        if ((fetched != 0 && code != 1)); then
          echo "::error::mcpform get failed. The log says why."
          code=1
        fi
        echo "exit-code=$code" >>"$GITHUB_OUTPUT"
        exit "$code"
