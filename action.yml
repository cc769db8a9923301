name: hubfn plan
description: Previews what a pull request does to an Open Cluster Management fleet, in one comment that it keeps up to date.

inputs:
  paths:
    description: The files and folders that hold the fleet's manifests, one on each line.
    required: true
  base:
    description: The git revision to compare with. By default, the branch that the pull request would be merged into.
  fail-on:
    description: Fails the check if the change causes any of delete, detach, deny and unplace. Separate them by commas.
  args:
    description: More arguments for hubfn plan, separated by spaces, such as --preset acm.
  name:
    description: Tells this comment from others, where one repository has several hubs.
    default: fleet
  token:
    description: Posts the comment, and is given to no other step. It needs the right to write to pull requests.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 22

    # From the action's own checkout, where no file is the pull request's.
    - name: Build hubfn
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --no-audit --no-fund

    - name: Plan
      id: plan
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/infra/action/plan.sh"
      env:
        PLAN_PATHS: ${{ inputs.paths }}
        PLAN_BASE: ${{ inputs.base }}
        PLAN_FAIL_ON: ${{ inputs.fail-on }}
        PLAN_ARGS: ${{ inputs.args }}

    - name: Comment
      if: ${{ !cancelled() && steps.plan.outputs.comment && github.event.pull_request.number }}
      shell: bash
      run: node "$GITHUB_ACTION_PATH/infra/action/comment.js"
      env:
        COMMENT_FILE: ${{ steps.plan.outputs.comment }}
        COMMENT_NAME: ${{ inputs.name }}
        COMMENT_ISSUE: ${{ github.event.pull_request.number }}
        COMMENT_TOKEN: ${{ inputs.token }}
