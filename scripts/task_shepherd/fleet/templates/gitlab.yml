# Runs the plans that `shepherd push` sends. Written by `shepherd ci init`, and yours to edit.
# A schedule starts shepherd-list, which writes a child pipeline with one job for each plan.

.shepherd:
  image: node:22-trixie
  inherit:
    default: false
    variables: false
  needs: []
  variables:
    # The runner's own clone signs in with the job's token, which cannot push.
    GIT_STRATEGY: none
    SHEPHERD_SOURCE: %SOURCE%
  before_script:
    - |
      if ! command -v shepherd; then
        apt-get update && apt-get install --yes bubblewrap glab pipx
        PIPX_BIN_DIR=/usr/local/bin pipx install "$SHEPHERD_SOURCE"
      fi
    # Git takes the token from the environment, so that no file holds it.
    - |
      export GITLAB_HOST="${CI_SERVER_URL#*://}"
      export GITLAB_TOKEN="${SHEPHERD_GITLAB_TOKEN:?is not set, or this branch is not protected}"
      helper='!f() { echo username=oauth2; echo "password=$GITLAB_TOKEN"; }; f'
      rm -rf shepherd-clone shepherd-report.md
      git clone --quiet --config "credential.$CI_SERVER_URL.helper=" \
        --config "credential.$CI_SERVER_URL.helper=$helper" \
        --config user.name="Task Shepherd" --config user.email=task-shepherd@ci.invalid \
        "$CI_SERVER_URL/$CI_PROJECT_PATH.git" shepherd-clone
      cd shepherd-clone

shepherd-list:
  extends: .shepherd
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: shepherd-list
  script:
    - shepherd ci list --limit %LIMIT% --pipeline ../shepherd-jobs.yml
  artifacts:
    paths: [shepherd-jobs.yml]
    expire_in: 1 day

shepherd-start:
  inherit:
    default: false
    variables: false
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  needs: [shepherd-list]
  trigger:
    include:
      - artifact: shepherd-jobs.yml
        job: shepherd-list

.shepherd-run:
  extends: .shepherd
  # Keep this 20 minutes above --time, and within your runner's own limit.
  timeout: 3h
  script:
    # Add here what your plans' `setup` and checks need. They cannot install outside the worktree.
    - |
      %INSTALL_AGENT%
      shepherd ci run "$PLAN" --accept-pushed --time 160m --summary ../shepherd-report.md \
        -- %AGENT_FLAG% %AGENT_WORD%
  artifacts:
    when: always
    paths: [shepherd-report.md]
