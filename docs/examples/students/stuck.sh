# GentleBots: prints the starts for ever, as a solution with a bug in its loop would.
read -r a b c _
read -r d e f _
exec yes "($a $b $c) ($d $e $f)"
