name: mnema
description: Fail unless the files that AI agents load from this repository are what its members signed
branding:
  icon: shield
  color: green

inputs:
  project:
    description: The project id, as `mnema project id` prints it
    required: true
  folder:
    description: The folder that holds .mnema
    default: .
  submodules:
    description: As for actions/checkout. With `recursive`, files that agents load from any submodule are checked too
    default: "false"

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 22

    # It is built in the action's own folder, so that nothing in the repository has a say in what runs.
    - name: Build mnema
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        npm ci --ignore-scripts --no-audit --no-fund
        node tools/build.mjs

    - uses: actions/checkout@v4
      with:
        fetch-depth: 0 # only the whole history shows what was removed
        persist-credentials: false
        submodules: ${{ inputs.submodules }}

    - name: Verify
      shell: bash
      env:
        PROJECT: ${{ inputs.project }}
        FOLDER: ${{ inputs.folder }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        QUEUE_BRANCH: ${{ github.event.merge_group.base_ref }}
      run: |
        if [ -z "$PROJECT" ]; then
          echo "::error::The input 'project' is empty. Write the output of 'mnema project id' into the workflow"
          exit 4
        fi
        # The base is the branch that the change is to join. The default branch has none.
        base=
        case $GITHUB_EVENT_NAME in
          pull_request) base=$GITHUB_BASE_REF ;;
          merge_group) base=${QUEUE_BRANCH#refs/heads/} ;;
          push) [ "$GITHUB_REF" = "refs/heads/$DEFAULT_BRANCH" ] || base=$DEFAULT_BRANCH ;;
          pull_request_target)
            echo "::error::On pull_request_target the checkout lacks the change. Run this on pull_request"
            exit 4
            ;;
        esac
        node "$GITHUB_ACTION_PATH/dist/cli/mnema.cjs" verify --strict --format github --trust "$PROJECT" \
          --require history ${base:+"--base=refs/remotes/origin/$base"} -- "$FOLDER"
