%% A token goes round a ring of processes.
-module(ring).
-export([run/1]).

run(#{agents := Agents, count := Count}) ->
    Next = lists:foldl(fun(_, To) -> spawn_link(fun() -> relay(To) end) end,
                       self(), lists:seq(2, Agents)),
    Start = report:now_ns(),
    report:print(Start, [head(Next, 0, Count, 0, 0)], []).

head(_, _, Count, Count, Sum) ->
    {Count, Sum, 0};
head(Next, Last, Count, Laps, Sum) ->
    Next ! Last + 1,
    receive Token -> head(Next, Token, Count, Laps + 1, Sum + Token) end.

relay(Next) ->
    receive Token -> Next ! Token + 1 end,
    relay(Next).
