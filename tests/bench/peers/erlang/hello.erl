%% One process asks another, and prints the answer.
-module(hello).
-export([run/1]).

run(_) ->
    Upper = spawn(fun() -> receive {From, Text} -> From ! string:uppercase(Text) end end),
    Upper ! {self(), "hello mosesaic"},
    receive Answer -> io:format("~s~n", [Answer]) end.
