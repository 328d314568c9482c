# The hooks use the checkout's own environment, so they run the same tools as .ci/run.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: sh -c '"$(sh tools/environment dev)/bin/ruff" check --force-exclude "$@"' --
        language: system
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: sh -c '"$(sh tools/environment dev)/bin/ruff" format --force-exclude "$@"' --
        language: system
        types: [python]
        require_serial: true
      - id: mypy
        name: mypy
        entry: sh -c '"$(sh tools/environment dev)/bin/mypy"'
        language: system
        files: ^(scripts/.*\.py|pyproject\.toml)$
        pass_filenames: false
      - id: lint-imports
        name: lint-imports
        entry: sh -c '"$(sh tools/environment dev)/bin/lint-imports"'
        language: system
        files: ^(scripts/.*\.py|pyproject\.toml)$
        pass_filenames: false
