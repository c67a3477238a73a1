# shellcheck shell=bash
# Commands, options, keys and formats all come from the program's own help.

_aggprof() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices='' lead=''

    if [ "$COMP_CWORD" = 1 ]; then
        choices=$("$1" --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p')
    elif [ "$before" = --by ]; then
        choices=$("$1" help keys)
        lead=${word%"${word##*,}"}
    elif [ "$before" = -f ] || [ "$before" = --format ]; then
        choices=$("$1" help formats)
    elif [[ $word = -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -nE 's/^  (-., |    )(--[a-z-]*).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -P "$lead" -W "$choices" -- "${word#"$lead"}")
}

complete -o default -F _aggprof aggprof
