# shellcheck shell=bash
# Completion for kiln. The program itself is asked for its commands, options and benchmarks.

_kiln() {
  local word=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} choices
  # Bash takes an equals sign for a word of its own.
  [[ $last != = ]] || last=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $word != = ]] || word=''
  [[ $command != -* ]] || command=check
  case $last in
    --format) choices='table jsonl csv markdown gbench html prometheus' ;;
    --device) choices='cpu cuda opencl sycl' ;;
    --inject) choices='flip stuck nan skip hang crash slow' ;;
    --suite) choices='light full' ;;
    --type) choices='f64 f32 tf32 f16 bf16 fp8' ;;
    -c | --cpu | -g | --gpu) choices='none all gemm stream memory link' ;;
    -o | --output | --expect | --save-arrays | --blas) choices='' ;;
    *)
      if [[ $word == -* ]]; then
        choices=$("$1" "$command" --help 2>/dev/null | grep -E '^ +-' | grep -oE -- '--[a-z-]+')
      elif ((COMP_CWORD == 1)); then
        choices='check burn bench devices compare fleet report'
      elif [[ $command == bench ]]; then
        choices=$("$1" bench --list | grep -oE '^[a-z._]+')
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$word")
}

complete -o default -F _kiln kiln
