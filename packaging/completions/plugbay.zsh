#compdef plugbay
# The program itself says what may come next.
local program=${${(Q)words[1]}/#\~\//$HOME/}
local -a answer offers
answer=("${(@f)$($program --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
compset -P 1 '--*='
case $answer[1] in
  files) _files ;;
  folders) _files -/ ;;
  words)
    offers=("${(@)answer[2,-1]/$'\t'/:}")
    _describe plugbay offers
    ;;
esac
