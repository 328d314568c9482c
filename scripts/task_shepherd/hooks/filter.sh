#!/bin/sh
# Task Shepherd's hook for an agent host: filter.sh EVENT SHEPHERD...
# It runs before every tool call, so it starts SHEPHERD only where a plan may be involved.

event=$1
shift
payload=$(cat)

field() {
    printf '%s\n' "$payload" |
        LC_ALL=C sed -n 's/.*[{,[:space:]]"'"$1"'": *"\([^"]*\)".*/\1/p'
}

# Only the call itself counts: a folder's name or a file's content may well say "shepherd".
names_shepherd_or_a_journal() {
    text='([^"\\]|\\.)*'
    program="($text([^.-]|\\\\.))?shepherd([^[:alnum:]_./-]|/__main__)"
    journal="$text(journal\\.jsonl|task-shepherd/recovery)"
    printf '%s\n' "$payload" | LC_ALL=C grep -Eq \
        -e "\"command\": *\"$program" -e "\"(command|(file_|notebook_)?path)\": *\"$journal"
}

took_a_step_around() (
    cd -- "$1" 2>/dev/null || exit 1
    root=$(git rev-parse --show-toplevel 2>/dev/null) || root=.
    git_dir=$(git rev-parse --git-common-dir 2>/dev/null) || git_dir=.git
    grep -qsF -e "$session" "$root"/.shepherd/plans/*/journal.jsonl \
        "$root"/shepherds/*/journal.jsonl ./journal.jsonl ./*/journal.jsonl ||
        grep -rqsF -e "$session" "$git_dir/task-shepherd/recovery"
)

took_a_step() {
    session=$(field session_id)
    [ -n "$session" ] || return 1
    for folder in "$(field cwd)" "${CLAUDE_PROJECT_DIR:-.}"; do
        took_a_step_around "$folder" && return
    done
}

case $event in
    pre-tool-use) names_shepherd_or_a_journal || exit 0 ;;
    *) took_a_step || exit 0 ;;
esac
# Exit 2 would block the tool call or the stop, which a broken installation must never do.
printf '%s\n' "$payload" | "$@" hook "$event" || exit 1
