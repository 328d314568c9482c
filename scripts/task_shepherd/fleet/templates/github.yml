# Runs the plans that `shepherd push` sends. Written by `shepherd ci init`, and yours to edit.
name: Task Shepherd

# An event only wakes the workflow. Labels and answers are read from the issue, where the access
# of their authors is checked. No text of an event is used, and no code of a pull request is run.
on: # zizmor: ignore[dangerous-triggers]
  schedule:
    - cron: "7,37 * * * *"
  workflow_dispatch:
  issues:
    types: [labeled]
  issue_comment:
    types: [created]

permissions: {}

env:
  SHEPHERD_SOURCE: %SOURCE%
  # Git takes the token from the environment, so that no file holds it.
  GIT_HELPER: '!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f'

jobs:
  list:
    name: List the plans that have work
    if: >-
      (github.event_name != 'issues' || github.event.label.name == 'shepherd') &&
      (github.event_name != 'issue_comment' || startsWith(github.event.comment.body, '/shepherd'))
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    concurrency:
      group: shepherd-list
    permissions:
      contents: write # To push the plan of a labelled issue.
      issues: write # To say so there.
      pull-requests: read # To read answers.
    outputs:
      plans: ${{ steps.list.outputs.plans }}
    steps:
      - name: Install
        run: command -v shepherd || pipx install "$SHEPHERD_SOURCE"
      - name: List
        id: list
        env:
          GH_TOKEN: ${{ secrets.SHEPHERD_GITHUB_TOKEN || github.token }}
        run: |
          export GH_HOST="${GITHUB_SERVER_URL#*://}" GH_ENTERPRISE_TOKEN="$GH_TOKEN"
          git clone --quiet --config "credential.$GITHUB_SERVER_URL.helper=" \
            --config "credential.$GITHUB_SERVER_URL.helper=$GIT_HELPER" \
            --config user.name="Task Shepherd" --config user.email=task-shepherd@ci.invalid \
            "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" "$RUNNER_TEMP/clone"
          cd "$RUNNER_TEMP/clone"
          shepherd ci list --limit %LIMIT% --label shepherd --matrix "$GITHUB_OUTPUT"

  run:
    name: ${{ matrix.plan }}
    needs: list
    if: ${{ !cancelled() && needs.list.outputs.plans && needs.list.outputs.plans != '[]' }}
    strategy:
      fail-fast: false
      matrix:
        plan: ${{ fromJSON(needs.list.outputs.plans) }}
    runs-on: ubuntu-24.04
    # Keep this 20 minutes above --time, for installing and for the last push.
    timeout-minutes: 360
    concurrency:
      group: shepherd-plan-${{ matrix.plan }}
    permissions:
      contents: write # To push the plan and its branch.
      issues: write # To post requests.
      pull-requests: write # To open a pull request, and to post there.
      checks: read # To follow one.
      statuses: read # To follow one.
      actions: read # To read the log of a check that failed.
    steps:
      # Add here what your plans' `setup` and checks need. They cannot install outside the worktree.
      # The agent has a fixed version, but no lock file.
      - name: Install
        run: | # zizmor: ignore[adhoc-packages]
          command -v shepherd || pipx install "$SHEPHERD_SOURCE"
          %INSTALL_AGENT%
          command -v bwrap || { sudo apt-get update && sudo apt-get install --yes bubblewrap; }
          bwrap --unshare-user --ro-bind / / true ||
            sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run
        env:
          GH_TOKEN: ${{ secrets.SHEPHERD_GITHUB_TOKEN || github.token }}
          %KEY%: ${{ secrets.%KEY% }}
          PLAN: ${{ matrix.plan }}
        run: |
          export GH_HOST="${GITHUB_SERVER_URL#*://}" GH_ENTERPRISE_TOKEN="$GH_TOKEN"
          git clone --quiet --config "credential.$GITHUB_SERVER_URL.helper=" \
            --config "credential.$GITHUB_SERVER_URL.helper=$GIT_HELPER" \
            --config user.name="Task Shepherd" --config user.email=task-shepherd@ci.invalid \
            "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" "$RUNNER_TEMP/clone"
          cd "$RUNNER_TEMP/clone"
          exec shepherd ci run "$PLAN" --accept-pushed --time 340m --summary "$GITHUB_STEP_SUMMARY" \
            -- %AGENT_FLAG% %AGENT_WORD%
